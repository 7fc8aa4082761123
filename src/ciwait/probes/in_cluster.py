"""Asks an app in the cluster: through the proxy, or by a port-forward where that cannot work."""

from dataclasses import replace
from functools import partial

from ciwait.kube.http.failures import NETWORK_ERRORS, reason_for
from ciwait.kube.watch.client import Client, is_lasting, why_rejected
from ciwait.model.errors import ClusterError, rejects_credentials
from ciwait.model.questions import Answer, Get, Route
from ciwait.probes.exchange import PATIENCE, exchange
from ciwait.probes.port_forward import send_by_port_forward
from ciwait.probes.service_proxy import NotRelayed, Obstacle, send_by_proxy

_FIRST_PATIENCE = 5  # behind a firewall, the proxy hangs for minutes
# The API server would take these as meant for itself.
_SERVERS_HEADERS = ("authorization", "host", "impersonate-", "proxy-", "x-remote-", "sec-")


def ask_in_cluster(get: Get, route: Route, before: Answer | None, client: Client) -> Answer:
    at, has_just_worked = client.now(), bool(before and before.status)

    def forwarded(why: str, *, is_the_only_way: bool) -> Answer:
        answer = _by_port_forward(get, route, client, at)
        if isinstance(answer, Answer):
            return replace(answer, forwarded=why)
        if problem := _why_rejected(answer, client):
            return Answer(at, problem=problem, credentials_rejected=True)
        denied = is_the_only_way and answer.obstacle is Obstacle.DENIED
        denied = denied and is_lasting(client, has_just_worked=has_just_worked)
        return Answer(at, problem=f"{why}, and a port-forward failed: {answer}", denied=denied)

    if before and before.forwarded:
        return forwarded(before.forwarded, is_the_only_way=False)
    needs_tunnel = any(name.lower().startswith(_SERVERS_HEADERS) for name, _ in get.headers)
    # Even then the proxy is asked, since only it can tell that the app is closed to other pods.
    plain = replace(get, headers=(), whole_body=False) if needs_tunnel else get
    answer = _by_proxy(plain, route, client, at, PATIENCE if before else _FIRST_PATIENCE)
    if isinstance(answer, Answer):
        why = "the proxy would not pass on its headers"
        return forwarded(why, is_the_only_way=True) if needs_tunnel else answer
    if problem := _why_rejected(answer, client):
        return Answer(at, problem=problem, credentials_rejected=True)
    match answer.obstacle:
        case Obstacle.NO_TARGET:
            return Answer(at, problem=str(answer))
        case Obstacle.REFUSED:
            hidden = _is_only_on_loopback(plain, route, client)
            return Answer(at, problem="connection refused", only_on_loopback=hidden)
        case Obstacle.BLOCKED | Obstacle.UNAUTHORIZED:
            why = f"the proxy did not get through ({answer})"
            return forwarded(why, is_the_only_way=needs_tunnel)
        case Obstacle.DENIED:
            return forwarded("the proxy may not be used", is_the_only_way=True)


def _why_rejected(failure: NotRelayed, client: Client) -> str:
    return why_rejected(client) if failure.obstacle is Obstacle.UNAUTHORIZED else ""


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
    obstacle = Obstacle.UNAUTHORIZED if rejects_credentials(error) else Obstacle.BLOCKED
    return NotRelayed(obstacle, reason)
