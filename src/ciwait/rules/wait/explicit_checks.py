"""What an explicit check asks for. A fault keeps it out of reach only if that is health."""

import re
from dataclasses import replace

from ciwait.expr.checks import split_condition
from ciwait.expr.evaluation import evaluate
from ciwait.model.objects import Obj
from ciwait.model.plan import Check
from ciwait.rules.kinds.table import is_custom, replicas_of

_NEEDS_RUNNING_PODS = frozenset(
    {
        "available",
        "complete",
        "containersready",
        "initialized",
        "podreadytostartcontainers",
        "ready",
        "successcriteriamet",
    }
)
_BAD_NEWS = re.compile(
    r"fail|error|degraded|stalled|suspend|paus|disrupt|terminat|delet|lost|pending"
    r"|un(ready|healthy|available)|not_?ready",
    re.I,
)
_GOOD_NEWS = re.compile(r"ready|available|running|succe|complete|healthy|bound", re.I)
_NEGATED = re.compile(r"""false|!|<|=\s*["']?0""", re.I)

_MOST_NUMBERS = 3
_READY_COUNTS = ("readyReplicas", "availableReplicas", "numberReady", "numberAvailable")
_UPDATED_COUNTS = ("updatedReplicas", "updatedNumberScheduled")

_EASILY_MISPLACED = frozenset(
    {"available", "bound", "complete", "completed", "established", "progressing", "ready"}
    | {"running", "succeeded"}
)
# Which of those each kind has.
_CONDITIONS: dict[str, set[str]] = {
    "APIService": {"available"},
    "CronJob": set(),
    "CustomResourceDefinition": {"established"},
    "DaemonSet": set(),
    "Deployment": {"available", "progressing"},
    "HorizontalPodAutoscaler": set(),
    "Ingress": set(),
    "Job": {"complete"},
    "Namespace": set(),
    "Node": {"ready"},
    "PersistentVolume": set(),
    "PersistentVolumeClaim": set(),
    "Pod": {"ready"},
    "PodDisruptionBudget": set(),
    "ReplicaSet": set(),
    "ReplicationController": set(),
    "Service": set(),
    "StatefulSet": set(),
}


def seeks_health(check: Check, obj: Obj) -> bool:
    if check.language == "condition":
        type_, value = split_condition(check)
        if value.lower() != "true" or _BAD_NEWS.search(type_):
            return False
        return is_custom(obj.group) or type_.lower() in {*_NEEDS_RUNNING_PODS, "established"}
    doubtful = _BAD_NEWS.search(check.text) or _NEGATED.search(check.text)
    return reads_status(check) and bool(_GOOD_NEWS.search(check.text)) and not doubtful


def reads_status(check: Check) -> bool:
    return check.language == "condition" or "status" in check.text


def pods_asked_for(check: Check, workload: Obj) -> int:
    """The fewest ready pods with which the check would hold, found by trying likely numbers."""
    desired = replicas_of(workload).desired
    numbers = [int(number) for number in re.findall(r"\b\d{1,9}\b", check.text)[:_MOST_NUMBERS]]
    shares = (desired * percent // 100 for percent in (50, *numbers))
    near = (desired - number for number in numbers)
    likely = {base + more for base in (0, *numbers, *shares, *near) for more in (0, 1)}
    for count in sorted(count for count in likely if 0 < count < desired):
        status = dict.fromkeys(_READY_COUNTS, count) | dict.fromkeys(_UPDATED_COUNTS, desired)
        imagined = replace(workload, raw=workload.raw | {"status": workload.status | status})
        if evaluate(check, imagined, check_generation=False).holds:
            return count
    return desired


def lacking_condition(check: Check, obj: Obj) -> str | None:
    """For a condition of another built-in kind. One with any other name may be an add-on's."""
    own = _CONDITIONS.get(obj.kind)
    if check.language != "condition" or own is None or is_custom(obj.group):
        return None
    type_, _ = split_condition(check)
    if obj.condition(type_) or type_.lower() not in _EASILY_MISPLACED - own:
        return None
    return f"this kind has no {type_} condition; use `state: ready` in its place"
