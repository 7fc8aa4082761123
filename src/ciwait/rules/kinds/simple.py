"""Kinds whose readiness is one condition or one phase."""

from ciwait.model.assessment import Finding, Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_map, as_text
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene


def by_condition(obj: Obj, type_: str) -> Verdict:
    condition = obj.condition(type_)
    if condition is None:
        return waiting(f"no {type_} condition yet")
    return ready(type_) if condition.true else waiting(str(condition))


def _definition(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    names = obj.condition("NamesAccepted")
    if names and names.false:
        return failed(str(names), Cause.NAME_CONFLICT)
    return by_condition(obj, "Established")


def _api_service(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return by_condition(obj, "Available")


def _node(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return by_condition(obj, "Ready")


def _volume(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    phase = as_text(obj.status.get("phase"))
    return ready(phase) if phase in ("Available", "Bound") else waiting(phase or "no status yet")


DEFINITION = KindRules(status=_definition)
API_SERVICE = KindRules(status=_api_service)
NODE = KindRules(status=_node)
VOLUME = KindRules(status=_volume)


def _autoscaler_status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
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


AUTOSCALER = KindRules(status=_autoscaler_status, existence_is_enough=True, depends_on=_scales)
