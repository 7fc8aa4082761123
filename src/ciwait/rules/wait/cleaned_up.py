"""A Job that was cleaned up before the first read. Only its events tell how it ended."""

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import EVENT, JOB
from ciwait.model.pods import Event
from ciwait.model.query import Query
from ciwait.rules.scene import Scene

# Events stay for an hour, well into a release that does not run this Job.
_OF_THIS_RELEASE = 600
# The Job controller's reasons for giving up.
_FAILED = frozenset(
    {
        "BackoffLimitExceeded",
        "DeadlineExceeded",
        "FailedIndexes",
        "MaxFailedIndexesExceeded",
        "PodFailurePolicy",
    }
)


def assess_cleaned_up(query: Query, scene: Scene) -> Assessment:
    if query.kind == JOB and (failure := _last_failure(query, scene)):
        message = f"it has been cleaned up, but its events say {failure.reason}: {failure.message}"
        return Assessment("failed", message, Cause.JOB_FAILED)
    warning = "result unknown: it is gone, and is set to be cleaned up"
    return Assessment("skipped", "gone; result unknown", warnings=(warning,))


def _last_failure(job: Query, scene: Scene) -> Event | None:
    """Of the latest Job that had this name."""
    fields = f"involvedObject.kind={JOB.name},involvedObject.name={job.name}"
    query = Query(EVENT, job.namespace, fields=fields)
    if scene.snapshot.is_overdue(query):
        return None
    events = [event for event in scene.snapshot.find(query) or () if isinstance(event, Event)]
    latest = max(events, key=lambda event: (event.last, event.reason not in _FAILED), default=None)
    if not latest or latest.last < scene.started - _OF_THIS_RELEASE:
        return None
    return next((e for e in events if e.about == latest.about and e.reason in _FAILED), None)
