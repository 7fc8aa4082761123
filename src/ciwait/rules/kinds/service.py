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


def has_address(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    for entry in as_maps(dig(obj.status, "loadBalancer", "ingress")):
        if address := as_text(entry.get("ip") or entry.get("hostname")):
            return ready(f"has address {address}")
    if wait.from_manifest:
        return ready("exists", warning="has no address yet")
    return waiting("no address yet (`state: exists` passes without one)")


RULES = KindRules(status=_status, existence_is_enough=True)
