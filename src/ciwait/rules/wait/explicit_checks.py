"""Does an explicit check ask for health? Only then can a fault keep it out of reach."""

import re

from ciwait.expr.checks import split_condition
from ciwait.model.objects import Obj
from ciwait.model.plan import Check
from ciwait.rules.kinds.table import is_custom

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


def number_asked_for(check: Check) -> int | None:
    """The 2 of `status.readyReplicas >= 2`."""
    numbers = re.findall(r"""[=>]\s*["']?(\d{1,9})\b""", check.text)
    return min(map(int, numbers), default=None)
