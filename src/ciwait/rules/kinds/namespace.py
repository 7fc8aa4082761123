"""A Namespace is ready while it is active."""

import re

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_text
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene

# The controller's words: "configmaps. has 1 resource instances".
_REMAINING = re.compile(r"([\w.-]+?)\.? has \d+ resource instances")


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    phase = as_text(obj.status.get("phase"))
    return ready(phase) if phase == "Active" else waiting(phase or "no status yet")


def what_remains(obj: Obj) -> list[str]:
    """What keeps it from going, if `obj` is a terminating Namespace."""
    if obj.kind != "Namespace":
        return []
    return [condition.message for condition in obj.conditions if condition.true]


def kinds_that_remain(obj: Obj) -> list[str]:
    """Such as `widgets.example.com`."""
    return _REMAINING.findall(" ".join(what_remains(obj)))


RULES = KindRules(status=_status, existence_is_enough=True)
