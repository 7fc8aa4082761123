"""Faults that may heal.

Kubernetes backs off between attempts, so a status can show a fault long after it was mended.
Only an attempt that fails during the run, and after the grace, proves that it is still there.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Event
from ciwait.rules.scene import Recurrence, Scene, Stretch

# The kubelet tries to create a container again every 10 to 15 seconds, without backing off.
# The scheduler backs off for 10 at most.
RETRY = 20

_FAILING = Stretch()
_ATTEMPTS = Recurrence()


class Attempts(NamedTuple):
    first: float
    last: float


def attempts_in(events: Sequence[Event]) -> Attempts | None:
    if not events:
        return None
    return Attempts(min(event.first for event in events), max(event.last for event in events))


def spanning(*sources: Attempts | None) -> Attempts | None:
    known = [attempts for attempts in sources if attempts]
    return Attempts(min(a.first for a in known), max(a.last for a in known)) if known else None


def grace_for(cause: Cause, wait: Wait) -> float:
    return cause.grace if wait.grace is None else wait.grace


def weighed(fault: Fault, attempts: Attempts | None, wait: Wait, scene: Scene) -> Fault:
    if attempts is None:
        return fault
    key = (fault.obj.uid, fault.container, fault.cause)
    during_run = scene.during_run(_ATTEMPTS, key, attempts.last, attempts.last)
    after_grace = attempts.last - attempts.first >= grace_for(fault.cause, wait)
    return replace(fault, due=during_run and after_grace, attempt_began=attempts.last)


def by_status(
    fault: Fault, attempts: Attempts | None, silence: float, wait: Wait, scene: Scene
) -> Attempts | None:
    """With no event to tell, a status that outlives a retry shows a failed attempt."""
    seen = scene.since(_FAILING, (fault.obj.uid, fault.group))
    first = min(seen, attempts.first) if attempts else seen
    if scene.reached(max(seen, first + grace_for(fault.cause, wait)) + silence):
        scene.reached(scene.now + RETRY)  # to look again, should the verdict be put off
        return spanning(attempts, Attempts(first, scene.now - silence))
    return attempts
