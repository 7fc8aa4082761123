"""Does a status describe the current spec, or an earlier one?"""

from ciwait.model.kinds import WORKLOADS
from ciwait.model.objects import Condition, Obj
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_number

# Their controllers always write observedGeneration, so without one they have not looked yet.
_ALWAYS_OBSERVED = WORKLOADS | {("policy", "PodDisruptionBudget")}


def staleness(obj: Obj, condition: Condition | None = None) -> str | None:
    """Why the condition, or without one the whole status, is out of date. None if it is not.

    Only a lower number is stale: older Argo Rollouts write a hash here, which can be all digits.
    """
    observed: int | None
    if condition is not None and condition.generation is not None:
        subject, observed = condition.type, condition.generation
    else:
        subject, observed = "status", _observed_by_status(obj)
    if obj.generation is None or observed is None or observed >= obj.generation:
        return None
    why = f"{subject} is stale: observed generation {observed}, current generation {obj.generation}"
    # The kubelet never looks at a finished pod again. A failure is final, whatever was edited;
    # a success is not one of the new spec, which never ran.
    phase = obj.phase if isinstance(obj, Pod) else ""
    if phase == "Failed":
        return None
    return f"{why}; the pod had already finished" if phase == "Succeeded" else why


def sync_failure(obj: Obj) -> Condition | None:
    """A budget's controller that cannot count its pods says so, and records no generation."""
    allowed = obj.condition("DisruptionAllowed") if obj.group == "policy" else None
    return allowed if allowed and allowed.reason == "SyncFailed" else None


def has_failed_at_this_generation(obj: Obj) -> bool:
    """Flux moves the status's own number only on success, so a failure is dated by itself."""
    summary = obj.condition("Ready")
    return bool(summary and summary.false and summary.generation == (obj.generation or -1))


def _observed_by_status(obj: Obj) -> int | None:
    if sync_failure(obj):
        return None
    observed = as_number(obj.status.get("observedGeneration"))
    if observed is not None:
        return obj.generation if has_failed_at_this_generation(obj) else observed
    if isinstance(obj, Pod):
        # A pod may be kept without its JSON. The kubelet writes the same number on Ready.
        ready = obj.condition("Ready")
        return ready.generation if ready else None
    return 0 if (obj.group, obj.kind) in _ALWAYS_OBSERVED else None
