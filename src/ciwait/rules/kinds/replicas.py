"""What all workloads share: counts of replicas, and readiness by those counts."""

from typing import NamedTuple

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_count, dig
from ciwait.model.text import counted

_SCALED_TO_ZERO = ready("no pods wanted", note="scaled to zero replicas")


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


def count_replicas(obj: Obj, updated_field: str = "updatedReplicas") -> Replicas:
    status, desired = obj.status, as_count(obj.spec.get("replicas"), 1)
    return Replicas(
        desired,
        max(desired - partition_of(obj), 0),
        as_count(status.get(updated_field)),
        as_count(status.get("availableReplicas")),
        as_count(status.get("replicas")),
    )


def status_by_replicas(
    obj: Obj, replicas: Replicas, wait: Wait, if_none_wanted: Verdict = _SCALED_TO_ZERO
) -> Verdict:
    if not obj.status:
        return waiting("no status yet", Cause.NO_STATUS)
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
    return if_none_wanted
