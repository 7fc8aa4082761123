"""A Service only has to exist, unless it asks for a load balancer."""

from collections.abc import Mapping

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Finding, Verdict, ready, waiting
from ciwait.model.kinds import POD, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_map, as_maps, as_text, dig
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return has_address(obj, wait, scene) if is_load_balancer(obj) else ready("exists")


def is_load_balancer(service: Obj) -> bool:
    return service.spec.get("type") == "LoadBalancer"


def selector_of(service: Obj) -> dict[str, str]:
    return {key: as_text(value) for key, value in as_map(service.spec.get("selector")).items()}


def selects(selector: Mapping[str, str], labels: Mapping[str, str]) -> bool:
    return bool(selector) and selector.items() <= labels.items()


def selects_pods_of(service: Obj, other: Finding) -> bool:
    selector = selector_of(service)
    return any(selects(selector, pod.labels) for pod in other.pods)


def pods_behind(service: Obj, scene: Scene) -> list[Pod] | None:
    """None when pods may not be read."""
    if not (selector := selector_of(service)):
        return []
    labels = str(selector_from_spec({"matchLabels": selector}))
    found = scene.snapshot.find(Query(POD, service.namespace, labels=labels))
    return None if found is None else [pod for pod in found if isinstance(pod, Pod)]


def _depends_on(service: Obj, other: Finding) -> bool:
    """An address comes without pods, and a broker that advertises it cannot start before."""
    awaits_address = is_load_balancer(service) and not address_of(service)
    return not awaits_address and selects_pods_of(service, other)


def address_of(obj: Obj) -> str:
    entries = as_maps(dig(obj.status, "loadBalancer", "ingress"))
    return next(filter(None, (as_text(e.get("ip") or e.get("hostname")) for e in entries)), "")


def has_address(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if address := address_of(obj):
        return ready(f"has address {address}")
    if wait.from_manifest:
        return ready("exists")
    return waiting("no address yet (`state: exists` passes without one)")


RULES = KindRules(status=_status, existence_is_enough=True, depends_on=_depends_on)
# An Ingress is ready once it has an address, as a load balancer is.
INGRESS = KindRules(status=has_address, existence_is_enough=True)
