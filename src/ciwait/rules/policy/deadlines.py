"""Whether a wait ends now, and how. Times are seconds since the run's start."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from ciwait.expr.duration import format_duration
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.records import Result, Status
from ciwait.rules.policy.patience import Decision

DEFAULT_WINDOW = 60
# Past the deadline, an app still gets to answer what it has been asked for the first time.
_ANSWER_PATIENCE = 20


class Ending(NamedTuple):
    status: Status
    timer: float = -inf  # a timer brought it about, so it needs a read at least this recent
    how: str = ""
    cause: Cause | None = None


class Limits(NamedTuple):
    deadline: float
    appear_by: float
    active_by: float


class Presence(NamedTuple):
    """Whether a wait's objects have been there."""

    has_appeared: bool = False
    gone_at: float | None = None

    def after(self, assessment: Assessment, now: float) -> "Presence":
        if assessment.state == "absent":
            return Presence(self.has_appeared, self.gone_at or now)
        return Presence(self.has_appeared or assessment.cause != Cause.KIND_NOT_FOUND)


def limits_of(
    assessment: Assessment,
    wait: Wait,
    presence: Presence,
    *,
    deadline: float,
    active_at: float,
    default_window_closes: float,
    deployed_at: float = 0,
) -> Limits:
    appear_by, active_by, window = inf, inf, creation_window(wait)
    if assessment.cause == Cause.RESULT_UNKNOWN:
        appear_by = (presence.gone_at or 0) + (DEFAULT_WINDOW if window is None else window)
    elif assessment.state == "absent" and not presence.has_appeared:
        appear_by = default_window_closes if window is None else deployed_at + window
    # A stability period asks for just that: nothing happening.
    if wait.no_activity_timeout and presence.has_appeared and assessment.cause != Cause.NOT_STABLE:
        active_by = active_at + wait.no_activity_timeout
    if assessment.awaits_answer:
        deadline += _ANSWER_PATIENCE
    return Limits(deadline, appear_by, active_by)


def creation_window(wait: Wait) -> float | None:
    """None: the default window, which stands still while other waits are starting."""
    if wait.creation_timeout is not None:
        return wait.creation_timeout
    if wait.optional:
        return 0
    names_a_version = wait.image or wait.revision or wait.generation is not None
    return wait.timeout if wait.state == "exists" or names_a_version else None


def conclude(
    assessment: Assessment, wait: Wait, decision: Decision, limits: Limits, now: float
) -> Ending | None:
    at_once: dict[str, Status] = {
        "ready": "passed",
        "failed": "failed",
        "skipped": "skipped",
        "denied": "error",
    }
    if assessment.state in at_once:
        return Ending(at_once[assessment.state])
    if decision == Decision.FAILS:
        return Ending("failed")
    if assessment.is_past_hope:
        return Ending("timed-out", how="can no longer pass")
    limit = min(limits)
    if now < limit:
        return None
    if decision == Decision.PUT_OFF:
        return Ending("failed", limit)
    if assessment.state == "absent" and wait.optional and assessment.cause != Cause.RESULT_UNKNOWN:
        return Ending("skipped", limit)
    if limit == limits.active_by and limit < limits.deadline:
        idle = format_duration(wait.no_activity_timeout or 0)
        return Ending("timed-out", limit, f"showed no activity for {idle}", Cause.NO_ACTIVITY)
    waited = format_duration(round(limit, 1 if limit < 10 else 0))
    return Ending("timed-out", limit, f"timed out after {waited}" if limit else "timed out at once")


def result_of(statuses: Iterable[Status]) -> Result:
    """Of the blocking waits."""
    seen = set(statuses)
    in_order: tuple[Result, ...] = ("failed", "error", "timed-out")
    return next((result for result in in_order if result in seen), "passed")
