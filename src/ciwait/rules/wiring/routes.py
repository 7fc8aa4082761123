"""An Ingress or a Gateway API route, and what it names."""

from collections.abc import Iterator

from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import INGRESS_CLASS, SECRET, SERVICE
from ciwait.model.objects import Obj
from ciwait.model.query import Query
from ciwait.model.shapes import Json, as_maps, as_text
from ciwait.model.words import some
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.backends import Backend, backends_of
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity, is_known_missing, other_names

_MOST_PORTS = 8
_CLASS = "kubernetes.io/ingress.class"


def to_services(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    for backend in backends_of(finding.obj):
        found = scene.snapshot.find(Query(SERVICE, backend.namespace, backend.name))
        if found is None or scene.snapshot.loading:
            continue
        breakage = _missing_port(backend, found[0]) if found else _missing_service(backend, scene)
        if breakage:
            may_work = not backend.takes_traffic or (found and _nginx_finds(backend, found[0]))
            yield Oddity(breakage.both_sides) if may_work else breakage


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


def _nginx_finds(backend: Backend, service: Obj) -> bool:
    """ingress-nginx, unlike others, also takes the port that a Service forwards to."""
    route, ports = backend.route, as_maps(service.spec.get("ports"))
    class_ = as_text(route.spec.get("ingressClassName")) or route.annotations.get(_CLASS, "")
    targets = (as_text(port.get("targetPort")) for port in ports)
    return "nginx" in class_ and backend.port in targets


def _described(port: Json) -> str:
    name, number = as_text(port.get("name")), as_text(port.get("port"))
    return f"{name} ({number})" if name else number
