"""The runner action's download. `make clients` runs the whole action."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.kube.kubeconfigs import MARKER
from tests.kube.servers import Scripted

pytest.importorskip("pip")

FETCH = Path(__file__).parents[1] / "runner/fetch.py"
WANTED = f"shop-1.0-py3{sys.version_info.minor}-none-any.whl"
PINNED = ("shop-1.0.tar.gz", "shop-1.0-py3-none-any.whl", WANTED, "shop-1.0-cp27-none-win32.whl")


def digest(name):
    return hashlib.sha256(name.encode()).hexdigest()


def fetch(folder, content=str.encode, login="", **variables):
    """From an index where each file holds its own name. Gives the outcome and the files saved."""

    def index(request):
        names = (*PINNED, WANTED.replace("1.0", "0.9"))
        files = [{"filename": n, "url": f"../{n}", "hashes": {"sha256": digest(n)}} for n in names]
        request.answer(
            200, {"files": files} if request.path == "/shop/" else content(request.path[1:])
        )

    hashes = "".join(f" \\\n    --hash=sha256:{digest(name)}" for name in PINNED)
    pins = f"# Pins\nelsewhere==1 ; sys_platform == 'none'{hashes}\nshop==1.0{hashes}\n"
    (folder / "pins.txt").write_text(pins)
    with Scripted(index) as server:
        variables |= {"PIP_CONFIG_FILE": os.devnull}
        variables |= {"PIP_INDEX_URL": f"http://{login}{server.address}"}
        command = [sys.executable, "-I", FETCH, "pins.txt", "wheels"]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    return done, [path.name for path in folder.glob("wheels/*")]


def test_the_pinned_wheel_that_fits_best_is_saved(tmp_path):
    done, saved = fetch(tmp_path)
    assert (done.returncode, saved) == (0, [WANTED]), done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"content": lambda _: b"changed"}, "the wheel of shop does not match its hash"),
        ({"PIP_NO_INDEX": "1"}, "pip has no-index or proxy set"),
        ({"login": f"ci:{MARKER}@"}, "the index needs a login"),
    ],
)
def test_anything_unusual_is_left_to_pip(tmp_path, options, reason):
    done, saved = fetch(tmp_path, **options)
    assert (done.returncode, saved) == (1, [])
    assert done.stdout + done.stderr == f"Leaving the download to pip: {reason}\n"
