"""Container image references."""

from typing import NamedTuple


class Image(NamedTuple):
    host: str
    path: str
    tag: str
    digest: str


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
