"""A StatefulSet replaces its numbered pods in order, down to its partition."""

from collections.abc import Sequence
from dataclasses import replace

from ciwait.model.assessment import Verdict, waiting
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_count, as_text, dig
from ciwait.model.text import some
from ciwait.rules.kinds.record import POD_EVIDENCE, KindRules, WorkloadRules
from ciwait.rules.kinds.replicas import (
    count_replicas,
    partition_of,
    status_by_replicas,
    updates_on_delete,
)
from ciwait.rules.pods.revisions import REVISION_HASH, OwnedPods, own_pods, sort_by_revision
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    verdict = status_by_replicas(obj, count_replicas(obj), wait)
    if verdict.state != "ready":
        return verdict
    if partition := partition_of(obj):
        return replace(verdict, notes=(f"pods below partition {partition} keep their revision",))
    # The controller promotes the revision only once every pod is ready, and never for OnDelete.
    promotes = not wait.min_ready and not updates_on_delete(obj)
    wanted = as_text(obj.status.get("updateRevision"))
    if promotes and as_text(obj.status.get("currentRevision")) != wanted:
        return waiting(f"revision {wanted} is not the current one yet")
    return verdict


def _pods(obj: Obj, scene: Scene, among: Sequence[Pod] | None) -> OwnedPods | None:
    pods = own_pods(obj, scene, among)
    if pods is None:
        return None
    revision = as_text(obj.status.get("updateRevision"))
    owned = sort_by_revision(
        pods,
        obj,
        lambda pod: pod.labels.get(REVISION_HASH) == revision,
        blocks_its_successor=_keeps_its_name,
    )
    if first_updated := partition_of(obj) + as_count(dig(obj.spec, "ordinals", "start")):
        owned.held_back = [pod for pod in owned.old if _ordinal(pod) < first_updated]
        owned.old = [pod for pod in owned.old if _ordinal(pod) >= first_updated]
    return owned


def _keeps_its_name(pod: Pod) -> bool:
    return pod.deleting and bool(pod.finalizers)


def _ordinal(pod: Pod) -> int:
    return as_count(pod.name.rpartition("-")[2])


def _stuck_on_old_pod(obj: Obj, owned: OwnedPods) -> str | None:
    blocking = [pod.name for pod in owned.old if not pod.ready]
    ordered = obj.spec.get("podManagementPolicy") != "Parallel"
    if not (ordered and blocking) or owned.leaving or not all(p.ready for p in owned.serving):
        return None
    return f"old pod {some(sorted(blocking))} is not ready, and blocks the rollout until deleted"


RULES = KindRules(
    status=_status,
    workload=WorkloadRules(replicas=count_replicas, pods=_pods, stuck_on_old_pod=_stuck_on_old_pod),
    also_reads=POD_EVIDENCE,
)
