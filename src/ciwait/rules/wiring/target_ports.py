"""A Service's target ports, and the ports that its pods declare."""

from collections.abc import Collection, Iterator, Sequence

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.pods import Pod, Port
from ciwait.model.shapes import Json, as_maps, as_number, as_text
from ciwait.model.text import some
from ciwait.rules.kinds.service import selector_of, selects
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.backends import routes_to
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity
from ciwait.rules.wiring.pod_templates import PodTemplate, all_templates, operator_may_act

_MOST_PORTS = 8


def has_its_target_ports(service: Obj, template: PodTemplate) -> bool:
    return not _astray(as_maps(service.spec.get("ports")), _of_template(template))


def to_container_ports(service: Obj, pods: Sequence[Pod], scene: Scene) -> Iterator[Flaw]:
    """Only pods can tell, since a webhook may add a container to what the template has."""
    declared, ports = _of_pods(pods), as_maps(service.spec.get("ports"))
    for port in _astray(ports, declared):
        target = _target(port)
        sends = (
            f"port {as_text(port.get('port'))} has targetPort {target}{_suffix(_protocol(port))}"
        )
        both_sides = f"{sends}; {_declare(declared)}"
        if as_number(target) is not None:
            yield Oddity(both_sides)
            continue
        templates = all_templates(service.namespace, scene)
        selected = [each for each in templates.found if selects(selector_of(service), each.labels)]
        if any(_reaches(port, each) for t in selected for each in _of_template(t)):
            continue  # the pods of a rollout that is under way will have it
        uses = ["it is the Service's only port"] if len(ports) == 1 else _uses(service, port, scene)
        if uses and templates.complete:
            headline = f"sends traffic to a port {target} that its pods do not have"
            may_be_an_operators = not selected or any(each.owner.owner for each in selected)
            grace = None if may_be_an_operators and operator_may_act(scene) else 0
            yield Breakage(Cause.TARGET_PORT_NOT_FOUND, headline, both_sides, tuple(uses), grace)
        else:
            yield Oddity(both_sides)


def _uses(service: Obj, port: Json, scene: Scene) -> list[str]:
    routed = (backend for backend in routes_to(service, scene) if backend.is_to(port))
    return sorted({f"{backend.route.ref} routes to that port" for backend in routed})


def _target(port: Json) -> str:
    return as_text(port.get("targetPort") or port.get("port"))


def _protocol(port: Json) -> str:
    return as_text(port.get("protocol")) or "TCP"


def _astray(ports: Sequence[Json], declared: Collection[Port]) -> list[Json]:
    """A number needs no declaration, so it is in doubt only beside a port that goes unused."""
    any_unused = any(not any(_reaches(port, each) for port in ports) for each in declared)
    unmatched = (port for port in ports if not any(_reaches(port, each) for each in declared))
    return [port for port in unmatched if any_unused or as_number(_target(port)) is None]


def _reaches(port: Json, declared: Port) -> bool:
    target = _target(port)
    by_name = (declared.name, declared.protocol) == (target, _protocol(port))
    return by_name or declared.number == as_number(target)


def _of_pods(pods: Sequence[Obj]) -> set[Port]:
    specs = {each.spec for pod in pods if isinstance(pod, Pod) for each in pod.containers}
    return {port for spec in specs if spec.role != "init" for port in spec.ports}


def _of_template(template: PodTemplate) -> set[Port]:
    return _of_pods([parse_object({"apiVersion": "v1", "kind": "Pod", "spec": template.spec})])


def _declare(declared: Collection[Port]) -> str:
    if not declared:
        return "its pods declare no port"
    ports = [
        (f"{name} ({number}{_suffix(protocol)})" if name else f"{number}{_suffix(protocol)}")
        for name, number, protocol in sorted(declared)
    ]
    return f"its pods have {some(ports, _MOST_PORTS)}"


def _suffix(protocol: str) -> str:
    return "" if protocol == "TCP" else f"/{protocol}"
