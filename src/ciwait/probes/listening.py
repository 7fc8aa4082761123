"""Finds out whether a pod accepts connections on a port, without sending its app a request."""

import re
import time
from contextlib import suppress

from websocket import WebSocketTimeoutException

from ciwait.kube.http.failures import NETWORK_ERRORS
from ciwait.kube.http.transport import Transport
from ciwait.kube.watch.client import Client
from ciwait.model.errors import ClusterError
from ciwait.model.questions import PortQuestion, PortState, Route
from ciwait.probes.port_forward import open_tunnel
from ciwait.probes.service_proxy import NotRelayed, Obstacle, send_by_proxy

_TO_CONNECT, _TO_BE_REFUSED, _BY_PROXY = 5, 0.4, 2
# What the proxy says once it has connected, and has met something that does not speak TLS.
_CONNECTED = re.compile(r"tls|handshake|HTTP response|EOF|reset by peer|malformed", re.IGNORECASE)


def try_port(question: PortQuestion, client: Client) -> PortState:
    at, route = client.now(), question.route
    on_loopback, problem = _by_port_forward(route, client.transport)
    on_its_address = _by_proxy(route, client.transport)
    return PortState(at, on_loopback, on_its_address, problem)


def _by_port_forward(route: Route, transport: Transport) -> tuple[bool | None, str]:
    """It reaches 127.0.0.1. Only a refusal is reported, so silence means a connection."""
    try:
        with (
            open_tunnel(transport, route, _TO_CONNECT) as tunnel,
            suppress(WebSocketTimeoutException),
        ):
            tunnel.deadline = time.monotonic() + _TO_BE_REFUSED
            tunnel.recv(1)
    except NotRelayed as error:
        is_denied = error.obstacle is Obstacle.DENIED
        return None, "it needs `get` and `create` on pods/portforward" if is_denied else str(error)
    except (ClusterError, *NETWORK_ERRORS) as error:
        return (False, "") if str(error) == "connection refused" else (None, "no port-forward")
    return True, ""


def _by_proxy(route: Route, transport: Transport) -> bool | None:
    """It reaches the pod's own address. As TLS, so that it runs none of a plain app's code."""
    url = f"https://{route.pod}:{route.pod_port}/ciwait"
    try:
        with send_by_proxy(transport, route, url, {}, _BY_PROXY):
            return True
    except NotRelayed as error:
        if error.obstacle is Obstacle.REFUSED:
            return False
        return (
            True if error.obstacle is Obstacle.BLOCKED and _CONNECTED.search(str(error)) else None
        )
    except (ClusterError, *NETWORK_ERRORS):
        return None
