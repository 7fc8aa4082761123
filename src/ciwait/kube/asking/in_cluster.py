"""Asks an app in the cluster: through the proxy, or by a port-forward where that cannot work."""

import time
from dataclasses import replace
from functools import partial

from ciwait.kube.asking.exchange import PATIENCE, exchange
from ciwait.kube.asking.service_proxy import NotRelayed, Obstacle, send_by_proxy
from ciwait.kube.client import Client
from ciwait.kube.failures import NETWORK_ERRORS, reason_for
from ciwait.model.errors import ClusterError
from ciwait.model.questions import Answer, Get, Route

_FIRST_PATIENCE = 5  # behind a firewall, the proxy hangs for minutes
_AFTER_AN_OUTAGE = 15  # a restarted API server denies everyone for a while
# The API server would take these as meant for itself.
_SERVERS_HEADERS = ("authorization", "host", "impersonate-", "proxy-", "x-remote-", "sec-")
_FOR_THE_HEADERS = "the proxy would not pass on its headers"


def ask_in_cluster(get: Get, route: Route, before: Answer | None, client: Client) -> Answer:
    at = client.now()
    if before and before.forwarded and before.status:
        return _instead(get, route, client, at, before.forwarded)
    needs_tunnel = any(name.lower().startswith(_SERVERS_HEADERS) for name, _ in get.headers)
    # Even then the proxy is asked, since only it can tell that the app is closed to other pods.
    plain = replace(get, headers=(), whole_body=False) if needs_tunnel else get
    answer = _by_proxy(plain, route, client, at, PATIENCE if before else _FIRST_PATIENCE)
    if isinstance(answer, Answer):
        return _instead(get, route, client, at, _FOR_THE_HEADERS) if needs_tunnel else answer
    if answer.obstacle is Obstacle.NO_TARGET:
        return Answer(at, problem=str(answer))
    if answer.obstacle is Obstacle.REFUSED:
        hidden = _is_only_on_loopback(plain, route, client)
        return Answer(at, problem="connection refused", only_on_loopback=hidden)
    if answer.obstacle is Obstacle.BLOCKED:
        return _instead(get, route, client, at, f"the proxy did not get through ({answer})")
    return _without_the_right(get, route, before, client, at)


def _without_the_right(
    get: Get, route: Route, before: Answer | None, client: Client, at: float
) -> Answer:
    why = "the proxy may not be used"
    answer = _by_port_forward(get, route, client, at)
    if isinstance(answer, Answer):
        return replace(answer, forwarded=why)
    # What has been allowed, or follows an outage, may be allowed again.
    is_lasting = before is None and time.monotonic() - client.last_outage > _AFTER_AN_OUTAGE
    denied = answer.obstacle is Obstacle.DENIED and is_lasting
    return Answer(at, problem=f"{why}, and a port-forward failed: {answer}", denied=denied)


def _instead(get: Get, route: Route, client: Client, at: float, why: str) -> Answer:
    answer = _by_port_forward(get, route, client, at)
    if isinstance(answer, Answer):
        return replace(answer, forwarded=why)
    denied = answer.obstacle is Obstacle.DENIED and why == _FOR_THE_HEADERS
    return Answer(at, problem=f"{why}, and a port-forward failed: {answer}", denied=denied)


def _is_only_on_loopback(get: Get, route: Route, client: Client) -> bool:
    """The proxy is asked again, since the app may have begun to listen in between."""
    if not isinstance(_by_port_forward(get, route, client, 0), Answer):
        return False
    again = _by_proxy(get, route, client, 0, _FIRST_PATIENCE)
    return isinstance(again, NotRelayed) and again.obstacle is Obstacle.REFUSED


def _by_proxy(
    get: Get, route: Route, client: Client, at: float, patience: float
) -> Answer | NotRelayed:
    try:
        return exchange(get, partial(send_by_proxy, client.transport, route), at, patience)
    except (NotRelayed, ClusterError, *NETWORK_ERRORS) as error:
        return _as_obstacle(error, patience)


def _by_port_forward(get: Get, route: Route, client: Client, at: float) -> Answer | NotRelayed:
    from ciwait.kube.asking.port_forward import send_by_port_forward

    if not route.pod:
        return NotRelayed(Obstacle.NO_TARGET, "no ready pod is known to be behind that port")
    try:
        return exchange(get, partial(send_by_port_forward, client.transport, route), at, PATIENCE)
    except (NotRelayed, ClusterError, *NETWORK_ERRORS) as error:
        return _as_obstacle(error, PATIENCE)


def _as_obstacle(error: Exception, patience: float) -> NotRelayed:
    if isinstance(error, NotRelayed):
        return error
    reason = str(error) if isinstance(error, ClusterError) else reason_for(error, patience)
    return NotRelayed(Obstacle.BLOCKED, reason)
