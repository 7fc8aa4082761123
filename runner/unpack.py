"""`unpack.py WHEELS SOURCE`: makes checked wheels and ciwait's source importable by this Python.

pip would take twice as long, mostly on files that ciwait never loads.
"""

import sys
import sysconfig
from pathlib import Path
from zipfile import ZipFile

NEVER_LOADED = ("kubernetes/aio/", "kubernetes/client/api/", "kubernetes/client/models/")


def unpack(wheels: Path, source: Path) -> None:
    packages = Path(sysconfig.get_path("purelib"))
    for path in wheels.glob("*.whl"):
        with ZipFile(path) as wheel:
            needed = [name for name in wheel.namelist() if not name.startswith(NEVER_LOADED)]
            wheel.extractall(packages, needed)
    # Building a wheel of it would gain nothing: the checkout stays until the job ends.
    (packages / "ciwait.pth").write_text(str(source.resolve()), encoding="locale")


if __name__ == "__main__":
    unpack(*map(Path, sys.argv[1:]))
