"""The runner action's install follows pip's settings. `make clients` runs the whole action."""

import base64
import hashlib
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.kube.servers import Proxy, Scripted
from tests.support.servers.pki import Authority

pytest.importorskip("pip")

INSTALL = Path(__file__).parents[1] / "runner/install_pins.py"


def pin_wheel(folder, project, path, content):
    """Writes a wheel of one file to `wheels/`, and its pin to PROJECT.txt."""
    wheel, info = folder / f"wheels/{project}-1-py3-none-any.whl", f"{project}-1.dist-info"
    wheel.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        member = zipfile.ZipInfo(path)
        member.external_attr = 0o100755 << 16
        archive.writestr(member, content)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {project}\nVersion: 1")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr(f"{info}/RECORD", "")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    (folder / f"{project}.txt").write_text(f"{project}==1 --hash=sha256:{digest}\n")


@pytest.fixture
def install(tmp_path):
    """Installs `shop` with these variables. Gives the errors, or None if `shop` is there."""
    pin_wheel(tmp_path, "uv", "uv-1.data/scripts/uv", f'#!/bin/sh\nexec "{find_uv_bin()}" "$@"\n')
    pin_wheel(tmp_path, "shop", "shop.py", "")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)

    def run(**variables):
        command = [sys.executable, "-I", INSTALL, "uv.txt", "shop.txt", "venv/bin/python"]
        # A request for the public index ends here.
        with Scripted(lambda request: request.answer(404)) as outside:
            environ = {"HTTPS_PROXY": outside.url, "NO_PROXY": "127.0.0.1", "HOME": tmp_path}
            environ |= {"PATH": os.defpath, "PIP_CONFIG_FILE": os.devnull, **variables}
            done = subprocess.run(
                command, cwd=tmp_path, env=environ, capture_output=True, text=True, timeout=120
            )
        assert not outside.connections
        assert any(tmp_path.glob("venv/lib/*/site-packages/shop.py")) == (done.returncode == 0)
        return done.stderr if done.returncode else None

    return run


@pytest.fixture
def index(tmp_path):
    """A script for a server. `/simple` has the wheels, and `/private` does after a login."""

    def answer(request):
        _, root, name, *_ = request.path.split("/")
        login = "Basic " + base64.b64encode(b"ci:p@ss").decode()
        if root == "private" and request.headers["Authorization"] != login:
            request.answer(401)
        elif root == "empty":
            request.answer(404)
        elif name.endswith(".whl"):
            request.answer(200, (tmp_path / "wheels" / name).read_bytes())
        else:
            link = f'<!DOCTYPE html><a href="../{name}-1-py3-none-any.whl">wheel</a>'
            request.answer(200, link.encode(), {"Content-Type": "text/html"})

    return answer


def test_a_folder_of_wheels_is_enough(install, tmp_path):
    assert not install(PIP_NO_INDEX="yes", PIP_FIND_LINKS=f"/absent {tmp_path}/wheels")


def test_a_mirror_with_a_login_and_its_own_authority_comes_from_pips_file(install, index, tmp_path):
    authority, file = Authority(tmp_path), tmp_path / "pip.conf"
    tls = authority.issue(tmp_path / "index", "index").server_context()
    with Scripted(index, tls) as mirror:
        file.write_text(
            f"[global]\nquiet = 1\ncert = {authority.certificate}\nindex-url = {mirror.url}/empty\n"
            f"[install]\nindex-url = https://ci:p%40ss@{mirror.address}/private\n"
        )
        assert not install(PIP_CONFIG_FILE=file)


def test_extra_indexes_and_trusted_hosts_count(install, index, tmp_path):
    tls = Authority(tmp_path).issue(tmp_path / "index", "index").server_context()
    with Scripted(index, tls) as mirror:
        assert not install(
            PIP_INDEX_URL=f"{mirror.url}/empty",
            PIP_EXTRA_INDEX_URL=f"file:///absent\n{mirror.url}/private {mirror.url}/simple",
            PIP_TRUSTED_HOST=f"localhost\n{mirror.address}",
            PIP_NO_INPUT="1",
        )


def test_pips_proxy_is_used(install, index, tmp_path):
    authority = Authority(tmp_path)
    tls = authority.issue(tmp_path / "index", "index").server_context()
    with Scripted(index, tls) as mirror, Proxy(mirror.url) as proxy:
        assert not install(
            PIP_INDEX_URL=f"{mirror.url.replace('127.0.0.1', 'localhost')}/simple",
            PIP_PROXY=proxy.url,
            REQUESTS_CA_BUNDLE=authority.certificate,
            HTTPS_PROXY="",
        )
    assert len(proxy.targets) == mirror.connections


def test_settings_for_the_jobs_own_packages_do_no_harm(install, index, tmp_path):
    with Scripted(index) as mirror:
        assert not install(
            PIP_INDEX_URL=f"{mirror.url}/simple",
            PIP_USER="1",
            PIP_PREFIX=tmp_path / "elsewhere",
            PIP_DEFAULT_TIMEOUT="60.5",
            UV_OFFLINE="1",
        )


@pytest.mark.parametrize("project", ["uv", "shop"])
def test_a_changed_wheel_is_refused(project, install, tmp_path):
    with zipfile.ZipFile(tmp_path / f"wheels/{project}-1-py3-none-any.whl", "a") as wheel:
        wheel.writestr("added.py", "")
    errors = install(PIP_NO_INDEX="1", PIP_FIND_LINKS=tmp_path / "wheels")
    assert "hash" in errors.lower()
    assert "Traceback" not in errors
