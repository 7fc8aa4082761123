"""`make clients`: other projects' programs and libraries, with loopback as the only network."""

import subprocess

import pytest

from tests.clients.tools import search_path
from tests.kube.kubeconfigs import data, document, save
from tests.support.loopback_only import is_loopback_only
from tests.support.servers.clouds import Clouds
from tests.support.servers.control_plane import ControlPlane
from tests.support.servers.pki import Authority


@pytest.fixture(scope="session", autouse=True)
def _only_loopback():
    if not is_loopback_only():
        pytest.exit("Run these with `make clients`.", 2)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def clouds(authority):
    with Clouds(authority, authority.certificate.parent) as started:
        yield started


@pytest.fixture(scope="session")
def cluster(clouds, authority, tmp_path_factory):
    """A real API server that asks the clouds' stand-in about each token."""
    hook = {
        "server": f"{clouds.url}/review",
        "certificate-authority-data": data(authority.certificate),
    }
    config = save(tmp_path_factory.mktemp("webhook") / "config", document(hook, {}))
    flags = (
        f"--authentication-token-webhook-config-file={config}",
        "--authentication-token-webhook-cache-ttl=0s",
    )
    with ControlPlane(controllers=False, apiserver_flags=flags) as plane:
        yield plane.cluster


@pytest.fixture
def run_client(tmp_path):
    """Runs a CI system's stand-in in a new repository with these files. Gives its code and log."""

    def run(files, command, variables):
        repository = tmp_path / "shop"
        for name, content in files.items():
            save(repository / name, content)
        environ = {"PATH": search_path(), "HOME": str(tmp_path), "EMAIL": "ci@example.com"}
        environ |= {"GIT_AUTHOR_NAME": "CI", "GIT_COMMITTER_NAME": "CI", **variables}
        options = {"cwd": repository, "env": environ, "text": True, "timeout": 900}
        for step in ("init --quiet", "add .", "commit --quiet -m Start"):
            subprocess.run(["git", *step.split()], check=True, **options)
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        print(done.stdout)
        return done.returncode, done.stdout

    return run
