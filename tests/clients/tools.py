"""What `make clients` needs. Run as a module, this fetches it while there is a network."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import binaries

ROOT = Path(__file__).parents[2]
WHEELS = binaries.cache_folder() / "runner-wheels"
_GITLAB_VERSION = "4.75.1"
_GITLAB_FOLDER = binaries.cache_folder() / f"gitlab-ci-local-{_GITLAB_VERSION}"
GITLAB_CI_LOCAL = _GITLAB_FOLDER / "node_modules/.bin/gitlab-ci-local"


def search_path(*first):
    """With node and rsync, which both clients need."""
    return os.pathsep.join(map(str, [*first, binaries.find("act").parent, "/usr/bin", "/bin"]))


def main():
    for program in ("kube-apiserver", "kubectl", "act", "aws"):
        binaries.find(program)
    if not GITLAB_CI_LOCAL.exists():
        npm = [binaries.find("npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund"]
        npm += ["--prefix", _GITLAB_FOLDER, f"gitlab-ci-local@{_GITLAB_VERSION}"]
        subprocess.run(npm, env=os.environ | {"PATH": search_path()}, check=True)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", WHEELS]
    for pins in ("uv.txt", "runtime.txt"):
        subprocess.run([*pip, "--requirement", ROOT / "requirements" / pins], check=True)


if __name__ == "__main__":
    try:
        main()
    except binaries.Unavailable as error:
        sys.exit(str(error))
