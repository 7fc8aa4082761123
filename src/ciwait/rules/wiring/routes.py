"""An Ingress or a route and what it names, and the controller that is to give it an address."""

import re
from collections.abc import Iterator, Set
from math import inf

from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import INGRESS, INGRESS_CLASS, SECRET, SERVICE, Query
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_maps, as_text
from ciwait.model.text import is_typo, some
from ciwait.rules.kinds.service import address_of, is_load_balancer
from ciwait.rules.scene import FirstValue, Scene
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
_IS_DEFAULT = "ingressclass.kubernetes.io/is-default-class"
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
_STILL_COMING = re.compile("currently being created|not yet active|is not ready|still provisioning")
_TO_REPORT, _TO_TAKE_UP = 10, 3
_HAD_AN_ADDRESS = FirstValue[bool]()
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
            or (service and _nginx_finds(backend, service, scene))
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


def _nginx_finds(backend: Backend, service: Obj, scene: Scene) -> bool:
    """ingress-nginx, unlike others, also takes the port that a Service forwards to."""
    route, ports = backend.route, as_maps(service.spec.get("ports"))
    if route.kind != INGRESS.name or backend.port not in (
        as_text(p.get("targetPort")) for p in ports
    ):
        return False
    name = as_text(route.spec.get("ingressClassName")) or route.annotations.get(_CLASS, "")
    classes = scene.snapshot.find_if_allowed(Query(INGRESS_CLASS)) or ()
    defaults = [each for each in classes if each.annotations.get(_IS_DEFAULT) == "true"]
    meant = [each for each in classes if each.name == name] if name else defaults or classes
    controllers = [as_text(each.spec.get("controller")) for each in meant]
    return any("ingress-nginx" in each for each in controllers) if meant else "nginx" in name


def _described(port: Json) -> str:
    name, number = as_text(port.get("name")), as_text(port.get("port"))
    return f"{name} ({number})" if name else number


def to_address(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    obj, address = finding.obj, address_of(finding.obj)
    if obj.kind == SERVICE.name and not is_load_balancer(obj):
        return
    if not scene.first(_HAD_AN_ADDRESS, obj.uid, bool(address)) and address:
        return
    # With an address, only what its controller says of the latest change counts.
    changed = max([obj.created or 0, *(w.time for w in obj.writers if not w.writes_status)])
    events = [event for event in scene.events(obj) or () if event.last >= changed or not address]
    outcomes = [event for event in events if event.reason in _FAILURES | _SUCCESSES]
    last = max(outcomes, key=lambda event: (event.last, event.reason in _SUCCESSES), default=None)
    attempts = (event.last for event in events if event.reason in _NEW_ATTEMPTS)
    is_trying = max(attempts, default=-inf) > (last.last if last else -inf)
    state = "its load balancer does not have the latest change" if address else "no address"
    if last and last.reason in _FAILURES:
        if is_trying or _STILL_COMING.search(last.message):  # which takes minutes at some clouds
            text = f"{state}; trying again after {last.reason}: {last.message}"
            yield Shortfall(text, Cause.LOAD_BALANCER_FAILED)
        else:
            headline = "was refused a change" if address else "has no address"
            headline += ", and its controller reports a failure"
            both_sides = f"{state}: {last.reason}"
            yield Breakage(Cause.LOAD_BALANCER_FAILED, headline, both_sides, (last.message,))
    elif not address and (is_trying or last) and finding.verdict.state == "ready":
        yield Shortfall("its load balancer is being set up", Cause.NOT_READY)
    elif not last and finding.verdict.state == "ready":
        is_new = is_load_balancer(obj) and not address
        patience = _TO_REPORT if _is_taken_up(obj) else _TO_TAKE_UP if is_new else -inf
        if not scene.reached(min(changed + patience, scene.deadline(finding.wait))):
            yield Shortfall("waiting for its controller to take the change", Cause.NOT_READY)
        elif not address:
            yield Oddity("has no address yet", may_be_mended=False)


def _is_taken_up(obj: Obj) -> bool:
    """By a controller that reports in events."""
    return any("k8s.aws/" in each or "load-balancer-cleanup" in each for each in obj.finalizers)
