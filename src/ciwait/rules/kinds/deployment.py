"""A Deployment is a workload that can also give up, or be paused."""

import re

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_count, as_text, dig
from ciwait.model.verdict import Verdict, failed, waiting
from ciwait.rules.kinds.workloads import replicas_of, workload
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.pods.revisions import current_replica_set, replica_set_in_progress
from ciwait.rules.scene import Scene


def deployment(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    seen = scene.started if scene.first_look else scene.now
    began = scene.first(("generation", obj.uid, obj.generation), seen)
    verdict = workload(obj, wait, scene)
    progressing = obj.condition("Progressing")
    exceeded = progressing and progressing.reason == "ProgressDeadlineExceeded"
    at_first = scene.first(("progressing", obj.uid, obj.generation), progressing)
    if verdict.state == "ready":
        return verdict
    if obj.spec.get("paused") is True and not replicas_of(obj).rolled_out:
        message = f"paused mid-rollout (`kubectl rollout resume` ends that), {verdict.message}"
        return _after_grace(message, Cause.PAUSED, scene.since(("paused", obj.uid)), wait, scene)
    if not progressing or not exceeded or _about_another_revision(obj, scene):
        return verdict
    if progressing != at_first:
        return failed(f"progress deadline exceeded, {verdict.message}", Cause.PROGRESS_DEADLINE)
    message = f"progress deadline exceeded earlier, {verdict.message}"
    return _after_grace(message, Cause.PROGRESS_DEADLINE, began, wait, scene)


def _after_grace(message: str, cause: Cause, since: float, wait: Wait, scene: Scene) -> Verdict:
    is_over = scene.reached(since + grace_for(cause, wait))
    return failed(message, cause) if is_over else waiting(message, cause)


def _about_another_revision(obj: Obj, scene: Scene) -> bool:
    current, named = current_replica_set(obj, scene), replica_set_in_progress(obj)
    return bool(current and named and current.name != named)


def fewest_available(obj: Obj) -> int:
    """How many pods the Available condition asks for."""
    desired = replicas_of(obj).desired
    allowed = dig(obj.spec, "strategy", "rollingUpdate", "maxUnavailable")
    if percent := re.fullmatch(r"(\d{1,3})%", as_text(allowed)):
        return desired - desired * int(percent[1]) // 100
    return desired - as_count(allowed)
