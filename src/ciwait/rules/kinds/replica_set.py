"""ReplicaSets and ReplicationControllers have no revisions: every pod is current."""

from collections.abc import Sequence

from ciwait.model.assessment import Verdict
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.rules.kinds.record import POD_EVIDENCE, KindRules, WorkloadRules
from ciwait.rules.kinds.replicas import Replicas, count_replicas, status_by_replicas
from ciwait.rules.pods.revisions import OwnedPods, own_pods, sort_by_revision
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return status_by_replicas(obj, _replicas(obj), wait)


def _replicas(obj: Obj) -> Replicas:
    return count_replicas(obj, updated_field="replicas")


def _pods(obj: Obj, scene: Scene, among: Sequence[Pod] | None) -> OwnedPods | None:
    pods = own_pods(obj, scene, among)
    return None if pods is None else sort_by_revision(pods, obj, lambda pod: True)


RULES = KindRules(
    status=_status,
    workload=WorkloadRules(replicas=_replicas, pods=_pods, rolls_out=False),
    also_reads=POD_EVIDENCE,
)
REPLICATION_CONTROLLER = KindRules(
    status=_status, workload=WorkloadRules(replicas=_replicas, pods=_pods)
)
