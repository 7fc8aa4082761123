"""What sort of thing an object is: one that keeps pods running, or one that runs to an end."""

from ciwait.model.kinds import WORKLOADS
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod


def is_workload(obj: Obj) -> bool:
    return (obj.group, obj.kind) in WORKLOADS


def is_job(obj: Obj) -> bool:
    return obj.kind == "Job" and obj.group == "batch"


def has_finished(obj: Obj) -> bool:
    if isinstance(obj, Pod):
        # A server that is stopped for its deletion also ends up Succeeded or Failed.
        return obj.finished and not (obj.deleting and obj.restart_policy == "Always")
    return is_job(obj) and (obj.has("Complete") or obj.has("Failed"))
