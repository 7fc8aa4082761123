"""`state: deleted`."""

from collections.abc import Sequence

from ciwait.model.assessment import Assessment, Finding
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.verdict import waiting
from ciwait.model.words import some
from ciwait.rules.kinds import namespace
from ciwait.rules.memory import FirstValue
from ciwait.rules.scene import Scene

_ORIGINALS = FirstValue[set[str]]()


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
    return ", ".join(["terminating", *reasons, *namespace.what_remains(obj)])
