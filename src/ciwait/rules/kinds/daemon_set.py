"""A DaemonSet wants a pod on each node that matches."""

from collections.abc import Sequence

from ciwait.model.assessment import Verdict, ready
from ciwait.model.kinds import CONTROLLER_REVISION
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_count
from ciwait.rules.kinds.record import POD_EVIDENCE, KindRules, WorkloadRules
from ciwait.rules.kinds.replicas import Replicas, status_by_replicas
from ciwait.rules.pods.revisions import (
    REVISION_HASH,
    OwnedPods,
    children,
    own_pods,
    sort_by_revision,
)
from ciwait.rules.scene import Scene

_RUNS_NOWHERE = ready("no pods wanted", warning="no node matches, so it runs nowhere")


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return status_by_replicas(obj, _replicas(obj), wait, _RUNS_NOWHERE)


def _replicas(obj: Obj) -> Replicas:
    desired = as_count(obj.status.get("desiredNumberScheduled"))
    updated = as_count(obj.status.get("updatedNumberScheduled"))
    available = as_count(obj.status.get("numberAvailable"))
    return Replicas(desired, desired, updated, available, desired)


def _pods(obj: Obj, scene: Scene, among: Sequence[Pod] | None) -> OwnedPods | None:
    pods = own_pods(obj, scene, among)
    if pods is None:
        return None
    hashes = _current_hashes(obj, [pod for pod in pods if not pod.finished], scene)
    return sort_by_revision(pods, obj, lambda pod: pod.labels.get(REVISION_HASH) in hashes)


def _current_hashes(daemon_set: Obj, pods: Sequence[Pod], scene: Scene) -> set[str | None]:
    generation = daemon_set.annotations.get("deprecated.daemonset.template.generation")
    newest = [pod for pod in pods if pod.labels.get("pod-template-generation") == generation]
    updated = _replicas(daemon_set).updated
    if newest or not updated:
        return {pod.labels.get(REVISION_HASH) for pod in newest}
    # After a rollback, pods of an earlier generation are current again.
    if history := children(CONTROLLER_REVISION, daemon_set, scene):
        latest = max(history, key=lambda revision: as_count(revision.raw.get("revision")))
        return {latest.labels.get(REVISION_HASH)}
    live = [pod for pod in pods if not pod.deleting]
    return {pod.labels.get(REVISION_HASH) for pod in live} if updated >= len(live) else set()


RULES = KindRules(
    status=_status, workload=WorkloadRules(replicas=_replicas, pods=_pods), also_reads=POD_EVIDENCE
)
