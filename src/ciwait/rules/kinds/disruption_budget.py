"""A PodDisruptionBudget is ready once its controller has seen it."""

from ciwait.expr.generation import sync_failure
from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Finding, Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    """The generation guard has already held it until its controller saw it."""
    if failure := sync_failure(obj):
        warning = f"it allows no eviction, since its pods cannot be counted: {failure.message}"
        return ready("observed by its controller", warning=warning)
    return (
        ready("observed by its controller")
        if obj.status
        else waiting("no status yet", Cause.NO_STATUS)
    )


def _protects(obj: Obj, other: Finding) -> bool:
    selector = selector_from_spec(obj.spec.get("selector"))
    return any(selector.matches(pod.labels) for pod in other.pods)


RULES = KindRules(status=_status, depends_on=_protects)
