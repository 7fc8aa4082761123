"""`fetch.py PINS FOLDER`: downloads the pinned wheels from pip's index, and checks their hashes.

pip parses every file name that a project has ever published, which takes it seconds for one with
many wheels. This picks by hash instead. If anything is unusual it fails, and pip does the work.
"""

import hashlib
import json
import re
import ssl
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import Request, urlopen

from pip._internal.configuration import Configuration
from pip._internal.exceptions import ConfigurationError
from pip._internal.models.index import PyPI
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.tags import sys_tags
from pip._vendor.packaging.utils import parse_wheel_filename

_JSON = "application/vnd.pypi.simple.v1+json"
_TIMEOUT = 15


class LeftToPip(Exception):
    """Its text is safe to print. That of any other error may hold the index's password."""


class Index:
    def __init__(self) -> None:
        self._settings = Configuration(isolated=False)
        self._settings.load()
        if self._setting("no-index") or self._setting("proxy"):
            raise LeftToPip("pip has no-index or proxy set")
        self._url = (self._setting("index-url") or PyPI.simple_url).rstrip("/")
        if "@" in self._url:
            raise LeftToPip("the index needs a login")
        self._tls = ssl.create_default_context(cafile=self._setting("cert") or None)
        self._ranks = {tag: rank for rank, tag in reversed(list(enumerate(sys_tags())))}

    def download(self, project: str, hashes: set[str], folder: Path) -> None:
        page = f"{self._url}/{project}/"
        candidates = [
            (self._ranks[tag], file["filename"], file["url"])
            for file in json.loads(self._get(page, _JSON))["files"]
            if file["hashes"].get("sha256") in hashes and file["filename"].endswith(".whl")
            for tag in parse_wheel_filename(file["filename"])[3] & self._ranks.keys()
        ]
        if not candidates:
            raise LeftToPip(f"the index has no pinned wheel of {project} for this Python")
        _, name, url = min(candidates)
        wheel = self._get(urljoin(page, url), "*/*")
        if hashlib.sha256(wheel).hexdigest() not in hashes:
            raise LeftToPip(f"the wheel of {project} does not match its hash")
        (folder / Path(name).name).write_bytes(wheel)

    def _get(self, url: str, accept: str) -> bytes:
        request = Request(url, headers={"Accept": accept})
        with urlopen(request, timeout=_TIMEOUT, context=self._tls) as response:
            return bytes(response.read())

    def _setting(self, name: str) -> str:
        for section in (":env:", "download", "install", "global"):
            try:
                return str(self._settings.get_value(f"{section}.{name}"))
            except ConfigurationError:
                continue
        return ""


def _pins(text: str) -> Iterator[tuple[str, set[str]]]:
    for line in re.findall(r"^\w.*", text.replace("\\\n", ""), re.MULTILINE):
        requirement, *hashes = line.split("--hash=sha256:")
        pin = Requirement(requirement.strip())
        if not pin.marker or pin.marker.evaluate():
            yield pin.name, {each.strip() for each in hashes}


def fetch(pins: Path, folder: Path) -> None:
    index = Index()
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor(8) as pool:
        downloads = [pool.submit(index.download, *pin, folder) for pin in _pins(pins.read_text())]
    for download in downloads:
        download.result()


if __name__ == "__main__":
    try:
        fetch(*map(Path, sys.argv[1:]))
    except Exception as error:
        reason = error if isinstance(error, LeftToPip) else type(error).__name__
        print(f"Leaving the download to pip: {reason}")
        sys.exit(1)
