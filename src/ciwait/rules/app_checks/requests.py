"""From an `http` check to the request that it means for a URL, a Service or a pod."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ciwait.masking.shapes import private_parameters, without_query_values
from ciwait.model.assessment import Assessment, Fault
from ciwait.model.causes import Cause
from ciwait.model.kinds import SERVICE
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.plan import HttpCheck, Url, Wait
from ciwait.model.pods import Pod, Port
from ciwait.model.questions import Answer, Get, LogScan, Question, Route
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_text
from ciwait.model.text import some
from ciwait.rules.scene import Scene, Stretch

_WEB_NAMES = ("http", "https", "web", "http-web")
_WEB_NUMBERS = (80, 443, 8080, 8443)
_TLS_NUMBERS = (443, 8443)
_OTHER_NAMES = re.compile(
    r"sql|postgres|maria|mongo|redis|valkey|memcache|amqp|kafka|nats|mqtt|grpc|smtp|ssh|ldap|dns"
    r"|metrics|^(db|tcp)\b"
)
_OTHER_NUMBERS = (
    22,
    25,
    53,
    1433,
    1883,
    2181,
    3306,
    4222,
    5432,
    5672,
    6379,
    9042,
    9092,
    11211,
    27017,
    50051,
)


class NoPort(Exception):
    """The check does not say which port to ask, or names one that is not there."""


class AppRequest(NamedTuple):
    check: HttpCheck
    get: Get
    target: str  # `Service/api` or `Pod/api-x2k4q`; empty for a URL
    secrets: tuple[str, ...]  # which an app may echo

    @property
    def url(self) -> str:
        return without_query_values(self.get.url)

    @property
    def brief(self) -> str:
        parts = urlsplit(self.url)
        return f"GET {parts.path or '/'}" + (f"?{parts.query}" if parts.query else "")


def for_url(check: HttpCheck, url: Url) -> AppRequest:
    parts = urlsplit(url.address)
    address = f"{parts.scheme}://{parts.netloc}{check.path}" if check.path else url.address
    headers = check.headers
    if url.login and not any(name.lower() == "authorization" for name, _ in headers):
        login = base64.b64encode(":".join(url.login).encode()).decode()
        headers += (("Authorization", f"Basic {login}"),)
    request = _request(check, address, headers, None, "")
    secret = [url.login[1] or url.login[0]] if url.login else []
    return request._replace(secrets=(*request.secrets, *secret))


def for_pod(check: HttpCheck, pod: Pod) -> AppRequest:
    ports = _declared(pod)
    if check.port is None:
        port = _usual_port(pod)
    elif isinstance(check.port, int):
        port = _chosen(check.port, ports)
    else:
        port = _exactly(check.port, ports, pod.ref)
    route = Route(pod.namespace, "", pod.name, port.number, (pod.uid, pod.restarts))
    return _in_cluster(check, pod, port.number, _speaks_tls(port), route)


def for_service(check: HttpCheck, service: Obj, ready_pods: Sequence[Pod]) -> AppRequest:
    if service.spec.get("type") == "ExternalName":
        raise NoPort(f"{service.ref} is only a name for another host: wait for its URL")
    entries = {
        Port(as_text(entry.get("name")), as_count(entry.get("port")), "TCP"): entry
        for entry in as_maps(service.spec.get("ports"))
        if entry.get("protocol", "TCP") == "TCP"
    }
    ports = list(entries)
    if check.port is None:
        port = _named_for_the_web(ports) or _likeliest(ports, service.ref)
    else:
        port = _exactly(check.port, ports, service.ref)
    route = Route(service.namespace, service.name, "", 0, ("", 0))
    for pod in ready_pods:
        if number := _target_port(entries[port], pod):
            route = route._replace(pod=pod.name, pod_port=number, pod_run=(pod.uid, pod.restarts))
            break
    is_tls = _speaks_tls(port) or as_text(entries[port].get("appProtocol")).lower() == "https"
    return _in_cluster(check, service, port.number, is_tls, route)


def serves_http(obj: Obj) -> bool:
    """As far as its probes and ports tell. A port that tells nothing may."""
    if obj.kind == SERVICE.name:
        entries = [e for e in as_maps(obj.spec.get("ports")) if e.get("protocol", "TCP") == "TCP"]
        named = [(e.get("appProtocol") or e.get("name"), e.get("port")) for e in entries]
        return any(_may_be_http(as_text(name), as_count(number)) for name, number in named)
    template = {"apiVersion": "v1", "kind": "Pod", **as_map(obj.spec.get("template"))}
    pod = obj if isinstance(obj, Pod) else parse_object(template)
    assert isinstance(pod, Pod)
    main = next((each.spec for each in pod.containers if each.spec.role == "main"), None)
    probes = (main.readiness, main.liveness) if main else ()
    return any(probe and probe.request.action == "httpGet" for probe in probes) or any(
        _may_be_http(port.name, port.number) for port in _declared(pod)
    )


def _may_be_http(name: str, number: int) -> bool:
    return "http" in name or not (_OTHER_NAMES.search(name) or number in _OTHER_NUMBERS)


def pointing_to_a_log(assessment: Assessment, pod: Pod, container: str, what: str) -> Assessment:
    """So that the diagnosis quotes it."""
    summary = f"container {container} {what}"
    cause = assessment.cause or Cause.NOT_READY
    fault = Fault(cause, pod, summary, what, container, quiet=True, log="current", blameless=True)
    findings = list(assessment.findings)
    owner = next((each for each in findings if pod in each.pods), findings[0])
    findings[findings.index(owner)] = replace(owner, faults=(*owner.faults, fault))
    return replace(assessment, findings=findings)


def _in_cluster(check: HttpCheck, obj: Obj, port: int, is_tls: bool, route: Route) -> AppRequest:
    scheme = check.scheme or ("https" if is_tls else "http")
    address = f"{scheme}://{obj.name}:{port}{check.path or '/'}"
    return _request(check, address, check.headers, route, obj.ref)


def _request(
    check: HttpCheck,
    address: str,
    headers: tuple[tuple[str, str], ...],
    route: Route | None,
    target: str,
) -> AppRequest:
    reads_body = bool(check.contains or check.jsonpath)
    get = Get(address, headers, check.status, reads_body, check.insecure, route)
    # A token may be echoed without the word before it.
    secrets = [part for _, value in headers for part in (value, value.rpartition(" ")[2])]
    return AppRequest(check, get, target, (*secrets, *private_parameters(address)))


def _declared(pod: Pod) -> list[Port]:
    running = (container for container in pod.containers if container.spec.role != "init")
    return [port for each in running for port in each.spec.ports if port.protocol == "TCP"]


def _usual_port(pod: Pod) -> Port:
    """Of the first container that has any, since the rest are usually sidecars."""
    for spec in (each.spec for each in pod.containers if each.spec.role == "main"):
        ports = [port for port in spec.ports if port.protocol == "TCP"]
        probes = [probe.request for probe in (spec.readiness, spec.liveness) if probe]
        probed = [p.port for p in probes if p.action == "httpGet" and isinstance(p.port, int)]
        if named := _named_for_the_web(ports):
            return named
        # A mesh rewrites probes to a port that the container does not declare.
        if probed and (not ports or probed[0] in (port.number for port in ports)):
            return _chosen(probed[0], ports)
        if ports:
            return _likeliest(ports, pod.ref)
    return _likeliest([], pod.ref)


def _target_port(entry: Json, pod: Pod) -> int | None:
    target = entry.get("targetPort") or entry.get("port")
    named = (port.number for port in _declared(pod) if port.name == target)
    return next(named, None) if isinstance(target, str) else as_count(target)


def _named_for_the_web(ports: Sequence[Port]) -> Port | None:
    return next((port for name in _WEB_NAMES for port in ports if port.name == name), None)


def _likeliest(ports: Sequence[Port], owner: str) -> Port:
    if len(ports) == 1:
        return ports[0]
    if usual := [port for number in _WEB_NUMBERS for port in ports if port.number == number]:
        return usual[0]
    raise NoPort(f"{owner} has {_listed(ports)}: say which to ask, as in http: {{port: 8080}}")


def _exactly(wanted: int | str, ports: Sequence[Port], owner: str) -> Port:
    if found := [port for port in ports if wanted in (port.name, port.number)]:
        return found[0]
    raise NoPort(f"{owner} has no port {wanted}; it has {_listed(ports)}")


def _chosen(number: int, ports: Sequence[Port]) -> Port:
    """A pod need not declare a port that it listens on."""
    return next((port for port in ports if port.number == number), Port("", number, "TCP"))


def _listed(ports: Sequence[Port]) -> str:
    texts = [f"{port.number} ({port.name})" if port.name else str(port.number) for port in ports]
    return some(texts, 8) or "no TCP ports"


def _speaks_tls(port: Port) -> bool:
    words = port.name.split("-")
    return "https" in words or (port.number in _TLS_NUMBERS and "http" not in words)


INTERVAL = 1
_ROUNDING = 1e-4  # of a Unix time's fraction
_TO_RENEW = 15  # as long as any other read bears with a refusal
_REJECTED = Stretch()


def is_since(at: float | None, moment: float, scene: Scene) -> bool:
    """`at` is in seconds since the run's start, and `moment` is on the scene's clock."""
    return at is not None and scene.started + at >= moment - _ROUNDING


def ask_again(question: Question[Any], due: float, scene: Scene, *, linger: bool = False) -> None:
    """`due` is in seconds since the run's start."""
    if scene.now >= scene.started + due - _ROUNDING:
        scene.snapshot.ask(question, linger=linger)
    else:  # not `reached`, since no verdict rests on this moment
        scene.wake_at = min(scene.wake_at, scene.started + due)


def rejected_for_good(
    answers: Iterable[Answer | LogScan], wait: Wait, scene: Scene
) -> Assessment | None:
    refused = [answer for answer in answers if answer.credentials_rejected]
    if not refused:
        return None
    latest = max(refused, key=lambda answer: answer.at)
    end = scene.since(_REJECTED, type(latest).__name__) + _TO_RENEW
    if is_since(latest.at, end, scene) or scene.reached(scene.deadline(wait)):
        return Assessment("denied", latest.problem, Cause.CREDENTIALS)
    return None
