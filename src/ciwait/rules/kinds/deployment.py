"""A Deployment makes its pods through ReplicaSets. It can give up, or be paused."""

import re
from collections.abc import Sequence

from ciwait.expr.checks import asks_for
from ciwait.model.assessment import Verdict, failed, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import DEPLOYMENT, REPLICA_SET
from ciwait.model.objects import Condition, Obj
from ciwait.model.plan import Check, Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import Json, as_count, as_map, as_text, dig
from ciwait.rules.kinds.record import POD_EVIDENCE, KindRules, WorkloadRules
from ciwait.rules.kinds.replicas import count_replicas, status_by_replicas
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.pods.revisions import (
    REVISION,
    TEMPLATE_HASH,
    OwnedPods,
    children,
    deployment_name,
    selected_pods,
    sort_by_revision,
)
from ciwait.rules.scene import FirstValue, Scene, Stretch

# The controller's words, in the Progressing condition.
_NAMED_REPLICA_SET = re.compile(r'replica ?set "([^"]+)"', re.I)

_GENERATION_SEEN = FirstValue[float]()
_PROGRESSING = FirstValue[Condition | None]()
_PAUSED = Stretch()


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    seen = scene.started if scene.first_look else scene.now
    began = scene.first(_GENERATION_SEEN, (obj.uid, obj.generation), seen)
    verdict = status_by_replicas(obj, count_replicas(obj), wait)
    progressing = obj.condition("Progressing")
    exceeded = progressing and progressing.reason == "ProgressDeadlineExceeded"
    at_first = scene.first(_PROGRESSING, (obj.uid, obj.generation), progressing)
    if verdict.state == "ready":
        return verdict
    if obj.spec.get("paused") is True and not count_replicas(obj).rolled_out:
        message = f"paused mid-rollout (`kubectl rollout resume` ends that), {verdict.message}"
        return _after_grace(message, Cause.PAUSED, scene.since(_PAUSED, obj.uid), wait, scene)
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
    current, named = _current_replica_set(obj, scene), _replica_set_in_progress(obj)
    return bool(current and named and current.name != named)


def _pods_needed(obj: Obj, check: Check) -> int | None:
    """How many pods the Available condition asks for."""
    if not asks_for(check, "Available"):
        return None
    desired = count_replicas(obj).desired
    allowed = dig(obj.spec, "strategy", "rollingUpdate", "maxUnavailable")
    if percent := re.fullmatch(r"(\d{1,3})%", as_text(allowed)):
        return desired - desired * int(percent[1]) // 100
    return desired - as_count(allowed)


def _current_replica_set(deployment: Obj, scene: Scene) -> Obj | None:
    """Found by its template, as the controller does: the revision number lags with Recreate."""
    owned = children(REPLICA_SET, deployment, scene)
    owned.sort(key=lambda replica_set: (replica_set.created or 0, replica_set.name))
    template = template_of(deployment.spec)
    for replica_set in owned:
        if template_of(replica_set.spec) == template:
            return replica_set
    revision = deployment.annotations.get(REVISION)
    if revision and count_replicas(deployment).updated:
        return next((rs for rs in owned if rs.annotations.get(REVISION) == revision), None)
    return None


def _replica_set_in_progress(deployment: Obj) -> str:
    progressing = deployment.condition("Progressing")
    named = _NAMED_REPLICA_SET.search(progressing.message) if progressing else None
    return named[1] if named else ""


def template_of(spec: Json) -> tuple[object, ...]:
    """Equal for a workload and for its controller's record of that revision."""
    template = as_map(spec.get("template"))
    labels = dict(as_map(dig(template, "metadata", "labels")))
    labels.pop(TEMPLATE_HASH, None)
    return (labels, dig(template, "metadata", "annotations"), template.get("spec"))


def _pods(obj: Obj, scene: Scene, among: Sequence[Pod] | None) -> OwnedPods | None:
    current = _current_replica_set(obj, scene)
    selected = selected_pods(obj, scene, among)
    if selected is None:
        return None
    owners = {replica_set.uid for replica_set in children(REPLICA_SET, obj, scene)}
    # Also by name, since an old ReplicaSet can be gone before its pods, or may not be read.
    pods = [
        pod
        for pod in selected
        if pod.owner and (pod.owner.uid in owners or deployment_name(pod) == obj.name)
    ]
    if current:
        uid = current.uid
        return sort_by_revision(pods, current, lambda p: p.owner is not None and p.owner.uid == uid)
    name = _replica_set_in_progress(obj) if count_replicas(obj).updated else ""
    return sort_by_revision(pods, obj, lambda p: p.owner is not None and p.owner.name == name)


def named_by(pod: Pod, scene: Scene) -> Obj | None:
    """A pod's Deployment, when the ReplicaSet between them is gone or may not be read."""
    name = deployment_name(pod)
    return scene.get(DEPLOYMENT, pod.namespace, name) if name else None


def speaks_for(workload: Obj) -> bool:
    return workload.owner is not None and workload.owner.kind == DEPLOYMENT.name


RULES = KindRules(
    status=_status,
    workload=WorkloadRules(replicas=count_replicas, pods=_pods, pods_needed=_pods_needed),
    also_reads=(REPLICA_SET, *POD_EVIDENCE),
)
