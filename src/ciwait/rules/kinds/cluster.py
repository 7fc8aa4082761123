"""Kinds whose readiness is one condition or one phase."""

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_text
from ciwait.model.verdict import Verdict, failed, ready, waiting
from ciwait.rules.scene import Scene


def _condition(obj: Obj, type_: str) -> Verdict:
    condition = obj.condition(type_)
    if condition is None:
        return waiting(f"no {type_} condition yet")
    return ready(type_) if condition.true else waiting(str(condition))


def definition(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    names = obj.condition("NamesAccepted")
    if names and names.false:
        return failed(str(names), Cause.NAME_CONFLICT)
    return _condition(obj, "Established")


def api_service(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return _condition(obj, "Available")


def node(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return _condition(obj, "Ready")


def namespace(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    phase = as_text(obj.status.get("phase"))
    return ready(phase) if phase == "Active" else waiting(phase or "no status yet")


def disruption_budget(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    """The generation guard has already held it until its controller saw it."""
    return (
        ready("observed by its controller")
        if obj.status
        else waiting("no status yet", Cause.NO_STATUS)
    )


def autoscaler(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if wait.from_manifest:
        return ready("exists")
    active = obj.condition("ScalingActive")
    if active and active.reason == "ScalingDisabled":
        return ready("scaling disabled", note="its target is scaled to zero")
    able = obj.condition("AbleToScale")
    if active is None and able and able.false:
        return waiting(str(able))
    return _condition(obj, "ScalingActive")
