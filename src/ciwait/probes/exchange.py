"""One GET and its redirects, bounded in number, size and time, by whatever way it is sent."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from email.message import Message
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from ciwait import __version__
from ciwait.kube.http.endpoint import on_the_wire
from ciwait.model.questions import Answer, Get

PATIENCE = 10  # seconds for a request, with its redirects and its body
MOST_BYTES = 1 << 20
MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
ABOUT_AN_ANSWER = ("Location", "Content-Type")
_CHUNK = 1 << 16
_DEFAULT_HEADERS = {"User-Agent": f"ciwait/{__version__}", "Accept": "*/*"}


class AppResponse(NamedTuple):
    status: int
    location: str
    content_type: str
    read: Callable[[int], bytes]  # what has arrived, up to that size; nothing at the end


# Takes a URL, headers and the longest silence.
Send = Callable[[str, Mapping[str, str], float], AbstractContextManager[AppResponse]]


def exchange(get: Get, send: Send, at: float, patience: float) -> Answer:
    """Raises what `send` does."""
    deadline, url = time.monotonic() + patience, get.url
    hops_left = MOST_REDIRECTS
    while True:
        with send(url, _headers(get, url), time_left(deadline)) as response:
            target = _redirect(get, url, response) if hops_left else None
            if target is None:
                body, is_cut = _body(response, deadline, whole=get.whole_body)
                location = response.location if response.status in _REDIRECTS else ""
                return Answer(at, response.status, _text(body, response), is_cut, location)
        url, hops_left = target, hops_left - 1


def time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def path_and_query(url: str) -> str:
    parts = urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return quote(target, safe="%/?:@!$&'()*+,;=")


def _headers(get: Get, url: str) -> dict[str, str]:
    """The user's go only where the first request did, or to its https counterpart."""
    first, now = urlsplit(get.url), urlsplit(url)
    is_trusted = now.netloc == first.netloc and now.scheme in (first.scheme, "https")
    own = {name: on_the_wire(value) for name, value in get.headers} if is_trusted else {}
    taken = {name.lower() for name in own}
    return {name: v for name, v in _DEFAULT_HEADERS.items() if name.lower() not in taken} | own


def _redirect(get: Get, url: str, response: AppResponse) -> str | None:
    """Never to another host or page: a login page's 200 is not the answer that was asked for."""
    if response.status not in _REDIRECTS or response.status in get.accepted:
        return None
    try:
        now, target = urlsplit(url), urlsplit(urljoin(url, response.location))
        stays = target.hostname == now.hostname and target.port != 0 and not target.username
    except ValueError:
        return None
    stays = stays and target.path.rstrip("/") == now.path.rstrip("/")
    if get.route:  # it leads to one port, which the app may know by another number
        stays = stays and target.scheme == now.scheme
        target = target._replace(netloc=now.netloc)
    is_usable = response.location and stays and target.scheme in ("http", "https")
    return target.geturl() if is_usable else None


def _body(response: AppResponse, deadline: float, *, whole: bool) -> tuple[bytes, bool]:
    """Where only the status counts, a body that is slow or endless is not waited for."""
    body = bytearray()
    while chunk := response.read(_CHUNK):
        body += chunk
        if not whole or len(body) > MOST_BYTES:
            return bytes(body[:MOST_BYTES]), whole
        time_left(deadline)
    return bytes(body), False


def _text(body: bytes, response: AppResponse) -> str:
    headers = Message()
    headers["Content-Type"] = response.content_type
    try:
        return body.decode(headers.get_content_charset("utf-8"), errors="replace")
    except (LookupError, ValueError):  # no such encoding
        return body.decode(errors="replace")
