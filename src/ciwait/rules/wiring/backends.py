"""The Services that an Ingress or a Gateway API route names."""

from collections.abc import Iterator
from typing import NamedTuple

from ciwait.model.kinds import INGRESS, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_map, as_maps, as_number, as_text, dig
from ciwait.rules.scene import Scene

GATEWAY_API = "gateway.networking.k8s.io"

_AWS_ACTION = "use-annotation"  # as a port's name: the backend is an action, and no Service
_NGINX = "nginx.ingress.kubernetes.io/"


class Backend(NamedTuple):
    route: Obj
    namespace: str
    name: str
    port: str  # a name, a number, or empty
    takes_traffic: bool

    def is_to(self, service_port: Json) -> bool:
        return self.port in (as_text(service_port.get("port")), service_port.get("name"))


def backends_of(route: Obj) -> list[Backend]:
    found = _of_gateway_route(route) if route.group == GATEWAY_API else _of_ingress(route)
    return [backend for backend in dict.fromkeys(found) if backend.name]


def routes_to(service: Obj, scene: Scene) -> list[Backend]:
    """Lists the namespace's routes, so it is only for when something looks wrong."""
    snapshot, namespace = scene.snapshot, service.namespace
    routes = [*snapshot.at_hand(is_route, ""), *(snapshot.find(Query(INGRESS, namespace)) or ())]
    if http_route := snapshot.kind_of(GATEWAY_API, "HTTPRoute"):
        routes += snapshot.find_if_allowed(Query(http_route, namespace)) or ()  # `view` may not
    return [
        backend
        for route in routes
        for backend in backends_of(route)
        if (backend.namespace, backend.name) == (namespace, service.name) and backend.takes_traffic
    ]


def is_route(kind: Kind) -> bool:
    return kind.group == GATEWAY_API and kind.name.endswith("Route")


def _of_ingress(ingress: Obj) -> Iterator[Backend]:
    rules = as_maps(ingress.spec.get("rules"))
    paths = (path for rule in rules for path in as_maps(dig(rule, "http", "paths")))
    for backend in (ingress.spec.get("defaultBackend"), *(path.get("backend") for path in paths)):
        service = as_map(dig(backend, "service"))
        port = as_text(dig(service, "port", "name") or dig(service, "port", "number"))
        if port != _AWS_ACTION:
            name = as_text(service.get("name"))
            yield Backend(ingress, ingress.namespace, name, port, _passes_traffic_on(ingress))


def _passes_traffic_on(ingress: Obj) -> bool:
    """An Ingress must name a backend, even one that only redirects or is an idle canary."""

    def setting(name: str) -> str:
        return ingress.annotations.get(_NGINX + name, "")

    if setting("permanent-redirect") or setting("temporal-redirect"):
        return False
    return setting("canary") != "true" or bool(as_number(setting("canary-weight")))


def _of_gateway_route(route: Obj) -> Iterator[Backend]:
    for rule in as_maps(route.spec.get("rules")):
        for ref in as_maps(rule.get("backendRefs")):
            if not ref.get("group") and ref.get("kind", "Service") == "Service":
                namespace = as_text(ref.get("namespace")) or route.namespace
                name, port = as_text(ref.get("name")), as_text(ref.get("port"))
                yield Backend(route, namespace, name, port, ref.get("weight") != 0)
