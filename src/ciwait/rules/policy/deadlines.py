"""Whether a wait ends now, and how. Times are seconds since the run's start."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from ciwait.expr.duration import format_duration
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.records import Result, Status
from ciwait.rules.policy.patience import Standing

DEFAULT_WINDOW = 60


class Ending(NamedTuple):
    status: Status
    timer: float = -inf  # a timer brought it about, so it needs a read at least this recent
    how: str = ""
    cause: Cause | None = None


class Limits(NamedTuple):
    deadline: float
    appear_by: float
    active_by: float


def creation_window(wait: Wait) -> float | None:
    """None: the default window, which stands still while other waits are starting."""
    if wait.creation_timeout is not None:
        return wait.creation_timeout
    if wait.optional:
        return 0
    names_a_version = wait.image or wait.revision or wait.generation is not None
    return wait.timeout if wait.state == "exists" or names_a_version else None


def conclude(
    assessment: Assessment, wait: Wait, standing: Standing, limits: Limits, now: float
) -> Ending | None:
    at_once: dict[str, Status] = {
        "ready": "passed",
        "failed": "failed",
        "skipped": "skipped",
        "denied": "error",
    }
    if assessment.state in at_once:
        return Ending(at_once[assessment.state])
    if standing == "fails":
        return Ending("failed")
    limit = min(limits)
    if now < limit:
        return None
    if standing == "put off":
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
