"""Deployments, ReplicaSets, ReplicationControllers, StatefulSets and DaemonSets, by status."""

from dataclasses import replace
from typing import NamedTuple

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_count, as_text, dig
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.model.words import counted
from ciwait.rules.scene import Scene


class Replicas(NamedTuple):
    desired: int
    to_update: int  # fewer than desired behind a partition
    updated: int
    available: int
    total: int

    @property
    def rolled_out(self) -> bool:
        return self.updated >= self.to_update and self.total == self.desired

    def needed(self, wait: Wait) -> int:
        return wait.min_ready.of(self.desired) if wait.min_ready else self.desired


def updates_on_delete(obj: Obj) -> bool:
    return bool(dig(obj.spec, "updateStrategy", "type") == "OnDelete")


def partition_of(obj: Obj) -> int:
    if updates_on_delete(obj):
        return 0
    return as_count(dig(obj.spec, "updateStrategy", "rollingUpdate", "partition"))


def replicas_of(obj: Obj) -> Replicas:
    def count(field: str) -> int:
        return as_count(obj.status.get(field))

    if obj.kind == "DaemonSet":
        desired = count("desiredNumberScheduled")
        updated, available = count("updatedNumberScheduled"), count("numberAvailable")
        return Replicas(desired, desired, updated, available, desired)
    desired = as_count(obj.spec.get("replicas"), 1)
    updated = count("updatedReplicas" if obj.kind in ("Deployment", "StatefulSet") else "replicas")
    to_update = max(desired - partition_of(obj), 0)
    return Replicas(desired, to_update, updated, count("availableReplicas"), count("replicas"))


def workload(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if not obj.status:
        return waiting("no status yet", Cause.NO_STATUS)
    replicas = replicas_of(obj)
    if replicas.updated < replicas.to_update:
        stuck = updates_on_delete(obj) and replicas.total == replicas.desired
        message = f"{replicas.updated}/{replicas.to_update} pods updated"
        return waiting(message, Cause.NEEDS_POD_DELETION if stuck else None)
    if replicas.available < replicas.needed(wait):
        return waiting(f"{replicas.available}/{replicas.needed(wait)} pods available")
    old, down = replicas.total - replicas.updated, replicas.total - replicas.available
    if replicas.total > replicas.desired and old > 0 and down > 0:  # old ones count as available
        return waiting(f"{counted(down, 'pod')} not available, {counted(old, 'old pod')} left")
    if replicas.total > replicas.desired:
        return waiting(f"{counted(replicas.total - replicas.desired, 'pod')} still to be removed")
    if not replicas.rolled_out:
        return waiting(f"{replicas.total}/{replicas.desired} pods created")
    if replicas.desired:
        return ready(f"{replicas.available}/{replicas.desired} pods available")
    if obj.kind == "DaemonSet":
        return ready("no pods wanted", warning="no node matches, so it runs nowhere")
    return ready("no pods wanted", note="scaled to zero replicas")


def stateful_set(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    verdict = workload(obj, wait, scene)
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
