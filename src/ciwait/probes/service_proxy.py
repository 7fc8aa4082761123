"""Sends a GET through the API server's proxy, and tells the server's own answers from the app's."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from enum import Enum, auto
from urllib.parse import quote, urlsplit

from urllib3 import HTTPResponse

from ciwait.kube.http.transport import Transport
from ciwait.model.questions import Route
from ciwait.model.shapes import Json, as_map, as_text, dig
from ciwait.probes.exchange import ABOUT_AN_ANSWER, AppResponse, path_and_query

_LARGEST_STATUS = 1 << 14


class Obstacle(Enum):
    DENIED = auto()
    UNAUTHORIZED = auto()  # by the server, or by an app that is an API server itself
    REFUSED = auto()  # nothing listens on the pod's address
    NO_TARGET = auto()  # a Service with no endpoint, or a pod that has gone
    BLOCKED = auto()  # a firewall or a mesh, so a port-forward may do better


class NotRelayed(Exception):
    """The API server answered in the app's place."""

    def __init__(self, obstacle: Obstacle, message: str) -> None:
        super().__init__(message)
        self.obstacle = obstacle


# The API server's words in a 5xx. Any others mean that the way is blocked.
_OBSTACLES = {
    "connection refused": Obstacle.REFUSED,
    "no endpoints available": Obstacle.NO_TARGET,
    "no service port": Obstacle.NO_TARGET,
}


@contextmanager
def send_by_proxy(
    transport: Transport, route: Route, url: str, headers: Mapping[str, str], timeout: float
) -> Iterator[AppResponse]:
    parts = urlsplit(url)
    scheme = "https:" if parts.scheme == "https" else ""
    plural, name = ("services", route.service) if route.service else ("pods", route.pod)
    target = f"{plural}/{scheme}{quote(name)}:{parts.port}"
    prefix = f"/api/v1/namespaces/{route.namespace}/{target}/proxy"
    with closing(transport.relay(prefix + path_and_query(url), headers, timeout)) as response:
        unread = [_start_unless_the_servers(response)]

        def read(size: int) -> bytes:
            return (unread.pop() if unread else b"") or response.read1(size, decode_content=True)

        # The server rewrites the app's redirects to go through it again.
        location, type_ = (response.headers.get(name, "") for name in ABOUT_AN_ANSWER)
        yield AppResponse(response.status, location.partition(prefix)[2] or location, type_, read)


def _start_unless_the_servers(response: HTTPResponse) -> bytes:
    """Whatever of the body had to be read to tell."""
    if response.status < 400 or "application/json" not in response.headers.get("Content-Type", ""):
        return b""
    start = response.read(_LARGEST_STATUS, decode_content=True)
    status = status_object(start)
    message = as_text(status.get("message"))
    kind = dig(status, "details", "kind")
    about_the_way = kind in ("services", "pods", "endpoints") or "/proxy" in message
    # An app may be an API server itself.
    if not status or (response.status in (403, 404) and not about_the_way):
        return start
    if response.status == 401:
        raise NotRelayed(Obstacle.UNAUTHORIZED, message)
    if response.status == 403:
        raise NotRelayed(Obstacle.DENIED, message)
    if response.status in (400, 404, 429):
        raise NotRelayed(Obstacle.NO_TARGET, message)
    found = (obstacle for words, obstacle in _OBSTACLES.items() if words in message)
    brief = message.removeprefix("error trying to reach service: ")
    raise NotRelayed(next(found, Obstacle.BLOCKED), brief)


def status_object(body: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        found = as_map(json.loads(body))
        if (found.get("kind"), found.get("apiVersion")) == ("Status", "v1"):
            return found
    return {}
