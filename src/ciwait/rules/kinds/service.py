"""A Service only has to exist, unless it asks for a load balancer."""

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_maps, as_text, dig
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return (
        has_address(obj, wait, scene) if obj.spec.get("type") == "LoadBalancer" else ready("exists")
    )


def address_of(obj: Obj) -> str:
    entries = as_maps(dig(obj.status, "loadBalancer", "ingress"))
    return next(filter(None, (as_text(e.get("ip") or e.get("hostname")) for e in entries)), "")


def has_address(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if address := address_of(obj):
        return ready(f"has address {address}")
    if wait.from_manifest:
        return ready("exists", warning="has no address yet")
    return waiting("no address yet (`state: exists` passes without one)")


RULES = KindRules(status=_status, existence_is_enough=True)
