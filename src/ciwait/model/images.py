"""Container image references."""

import re
from typing import NamedTuple

from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_maps, as_text

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*+"
_REFERENCE = re.compile(
    rf"(?:(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?/)?{_PART}(?:/{_PART})*+"
    r"(?::\w[\w.-]{0,127})?(?:@[A-Za-z][\w+.-]*:[\da-fA-F]{32,})?"
)


class Image(NamedTuple):
    host: str
    path: str
    tag: str
    digest: str

    @property
    def name(self) -> str:
        """The last part of its path, which stays the same across registries."""
        return self.path.rpartition("/")[2]


def parse_image(image: str) -> Image:
    name, _, digest = image.partition("@")
    host, slash, path = name.partition("/")
    if not slash or not ("." in host or ":" in host or host == "localhost"):
        host, path = "", name
    path, _, tag = path.partition(":")
    host = "docker.io" if host == "index.docker.io" else host
    return Image(host, path.removeprefix("library/"), tag, digest)


def image_matches(wanted: str, actual: str) -> bool:
    want, have = parse_image(wanted), parse_image(actual)
    if want.path and (want.path != have.path or want.host not in ("", have.host or "docker.io")):
        return False
    if want.digest:
        return want.digest == have.digest
    return (want.tag or "latest") == (have.tag or ("" if have.digest else "latest"))


def images_of(obj: Obj) -> list[tuple[str, str]]:
    if isinstance(obj, Pod):
        return [(container.spec.name, container.spec.image) for container in obj.containers]
    found = [("", image)] if (image := as_text(obj.spec.get("image"))) else []
    unvisited = [obj.spec]
    while unvisited:  # a pod template lies at any depth in a CronJob or a custom resource
        for key, value in unvisited.pop().items():
            if key in ("containers", "initContainers"):
                found += [(as_text(c.get("name")), as_text(c.get("image"))) for c in as_maps(value)]
            else:
                unvisited += [value] if isinstance(value, dict) else as_maps(value)
    return found


def is_valid_image(image: str) -> bool:
    """By the grammar that container runtimes use."""
    return _REFERENCE.fullmatch(image) is not None
