"""Objects that have gone: `state: deleted`, and a Job that was cleaned up before the first read."""

from collections.abc import Sequence

from ciwait.model.assessment import Assessment, Finding, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import EVENT, JOB, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Event
from ciwait.model.text import some
from ciwait.rules.kinds import simple
from ciwait.rules.scene import FirstValue, Scene

_ORIGINALS = FirstValue[set[str]]()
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


def assess_deletion(matched: Sequence[Obj], wait: Wait, scene: Scene) -> Assessment:
    remaining = list(matched)
    if wait.resource.name:
        # A StatefulSet gives a deleted pod's name to the next one at once.
        originals = scene.first(_ORIGINALS, None, {obj.uid for obj in matched})
        remaining = [obj for obj in matched if obj.uid in originals]
    if not remaining:
        notes = ("a new object has taken its name",) if matched else ()
        return Assessment("ready", "deleted", notes=notes)
    findings = [Finding(obj, wait, waiting(_state(obj), Cause.NOT_DELETED)) for obj in remaining]
    message = findings[0].verdict.message
    if not wait.resource.name:
        listed = [f"{finding.obj.name} ({finding.verdict.message})" for finding in findings]
        message = f"{len(remaining)} left: {some(listed)}"
    return Assessment("waiting", message, Cause.NOT_DELETED, findings=findings)


def _state(obj: Obj) -> str:
    if not obj.deleting:
        return "still exists, and is not being deleted"
    reasons = [f"held by finalizer {', '.join(obj.finalizers)}"] if obj.finalizers else []
    return ", ".join(["terminating", *reasons, *simple.what_remains(obj)])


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
