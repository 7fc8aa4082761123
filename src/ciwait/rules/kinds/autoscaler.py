"""A HorizontalPodAutoscaler is ready once it can compute a size."""

from ciwait.model.assessment import Finding
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_map
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.kinds.simple import by_condition
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if wait.from_manifest:
        return ready("exists")
    active = obj.condition("ScalingActive")
    if active and active.reason == "ScalingDisabled":
        return ready("scaling disabled", note="its target is scaled to zero")
    able = obj.condition("AbleToScale")
    if active is None and able and able.false:
        return waiting(str(able))
    return by_condition(obj, "ScalingActive")


def _scales(obj: Obj, other: Finding) -> bool:
    target = as_map(obj.spec.get("scaleTargetRef"))
    return (target.get("kind"), target.get("name")) == (other.obj.kind, other.obj.name)


RULES = KindRules(status=_status, existence_is_enough=True, depends_on=_scales)
