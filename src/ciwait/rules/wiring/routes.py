"""An Ingress or a route and what it names, and the controller that is to give it an address."""

from collections.abc import Iterator, Set

from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import INGRESS_CLASS, SECRET, SERVICE, Query
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_maps, as_text
from ciwait.model.text import is_typo, some
from ciwait.rules.kinds.service import address_of, is_load_balancer
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.backends import Backend, backends_of
from ciwait.rules.wiring.flaws import (
    Breakage,
    Flaw,
    Oddity,
    Shortfall,
    is_known_missing,
    other_names,
)

_MOST_PORTS = 8
_MANY_PARTS = 3
_MANAGED_BY = "app.kubernetes.io/managed-by"
_CLASS = "kubernetes.io/ingress.class"
# The reasons of events, as the controllers give them.
_FAILURES = frozenset(
    {
        "SyncLoadBalancerFailed",  # Kubernetes' cloud controllers
        "CreatingLoadBalancerFailed",
        "AllocationFailed",  # MetalLB
        "FailedBuildModel",  # the AWS Load Balancer Controller
        "FailedDeployModel",
    }
)
_NEW_ATTEMPTS = frozenset({"EnsuringLoadBalancer"})
_SUCCESSES = frozenset({"EnsuredLoadBalancer", "IPAllocated", "SuccessfullyReconciled"})


def to_services(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    answers = {
        backend: scene.snapshot.find(Query(SERVICE, backend.namespace, backend.name))
        for backend in backends_of(finding.obj)
    }
    if scene.snapshot.loading:
        return
    services = {b: next(iter(found), None) for b, found in answers.items() if found is not None}
    breakages = {
        backend: _missing_port(backend, service) if service else _missing_service(backend, scene)
        for backend, service in services.items()
    }
    working = {backend.name for backend, breakage in breakages.items() if not breakage}
    for backend, breakage in breakages.items():
        if not breakage:
            continue
        service = services[backend]
        is_harmless = (
            not backend.takes_traffic
            or (service and _nginx_finds(backend, service))
            or _is_an_optional_part(backend, service, working, scene)
        )
        yield Oddity(breakage.both_sides) if is_harmless else breakage


def to_class_and_certificates(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    ingress = finding.obj
    wanted = as_text(ingress.spec.get("ingressClassName"))
    if wanted and is_known_missing(INGRESS_CLASS, "", wanted, scene) and not scene.snapshot.loading:
        others = other_names(INGRESS_CLASS, "", wanted, scene)
        yield Oddity("; ".join((f"its IngressClass {wanted} does not exist", *others)))
    secrets = {as_text(each.get("secretName")) for each in as_maps(ingress.spec.get("tls"))}
    for name in sorted(secrets - {""}):
        if is_known_missing(SECRET, ingress.namespace, name, scene):
            yield Oddity(f"its TLS Secret {name} does not exist")


def _missing_service(backend: Backend, scene: Scene) -> Breakage:
    place = "" if backend.namespace == backend.route.namespace else f" in {backend.namespace}"
    return Breakage(
        Cause.BACKEND_NOT_FOUND,
        "routes to a Service that does not exist",
        f"routes to Service/{backend.name}{place}, which does not exist",
        tuple(other_names(SERVICE, backend.namespace, backend.name, scene)),
    )


def _missing_port(backend: Backend, service: Obj) -> Breakage | None:
    ports = as_maps(service.spec.get("ports"))
    any_will_do = not ports or not backend.port or service.spec.get("type") == "ExternalName"
    if any_will_do or any(map(backend.is_to, ports)):
        return None
    offered = some([_described(port) for port in ports], _MOST_PORTS)
    return Breakage(
        Cause.BACKEND_NOT_FOUND,
        "routes to a port that its Service does not have",
        f"routes to port {backend.port}; {service.ref} has {offered}",
    )


def _is_an_optional_part(
    backend: Backend, service: Obj | None, working: Set[str], scene: Scene
) -> bool:
    """A chart of many parts, such as Loki's, has a path for each, even those that are off."""
    if backend.route.labels.get(_MANAGED_BY) != "Helm" or len(working) < _MANY_PARTS:
        return False
    if service:
        return service.name in working
    others = scene.snapshot.find_if_allowed(Query(SERVICE, backend.namespace)) or ()
    unrouted = (other.name for other in others if other.name not in working)
    return not any(
        is_typo(backend.name, name) or _one_extends(backend.name, name) for name in unrouted
    )


def _one_extends(name: str, other: str) -> bool:
    return any(
        b.startswith(f"{a}-") or b.endswith(f"-{a}") for a, b in ((name, other), (other, name))
    )


def _nginx_finds(backend: Backend, service: Obj) -> bool:
    """ingress-nginx, unlike others, also takes the port that a Service forwards to."""
    route, ports = backend.route, as_maps(service.spec.get("ports"))
    class_ = as_text(route.spec.get("ingressClassName")) or route.annotations.get(_CLASS, "")
    targets = (as_text(port.get("targetPort")) for port in ports)
    return "nginx" in class_ and backend.port in targets


def _described(port: Json) -> str:
    name, number = as_text(port.get("name")), as_text(port.get("port"))
    return f"{name} ({number})" if name else number


def to_address(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    obj = finding.obj
    if address_of(obj) or (obj.kind == "Service" and not is_load_balancer(obj)):
        return
    events = scene.events(obj) or ()
    failures = [event for event in events if event.reason in _FAILURES]
    if not failures:
        return
    failure = max(failures, key=lambda event: event.last)
    since_then = {event.reason for event in events if event.last > failure.last}
    if since_then & _SUCCESSES:
        return
    if since_then & _NEW_ATTEMPTS:  # which takes minutes at some clouds
        text = f"no address; trying again after {failure.reason}: {failure.message}"
        yield Shortfall(text, Cause.LOAD_BALANCER_FAILED)
        return
    yield Breakage(
        Cause.LOAD_BALANCER_FAILED,
        "has no address, and its controller reports a failure",
        f"no address: {failure.reason}",
        (failure.message,),
    )
