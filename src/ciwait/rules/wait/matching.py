"""Which of the objects that match a wait it is about."""

from collections.abc import Sequence

from ciwait.model.kinds import WORKLOADS
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.query import Query
from ciwait.model.workloads import has_finished, is_job
from ciwait.rules.scene import Scene
from ciwait.rules.wait.explicit_checks import asks_for

TERMINATING = "terminating"


def why_left_out(obj: Obj, wait: Wait, planned: Wait) -> str | None:
    """For a selector, which can match more than was meant. `wait` has the annotations applied."""
    if wait.skip:
        return "skipped by annotation"
    if planned.blocking and not wait.blocking:
        return "annotated as not blocking"
    if is_job(obj) and obj.owner and obj.owner.kind == "CronJob":
        return "owned by a CronJob"
    return _why_pod_left_out(obj, wait) if isinstance(obj, Pod) else None


def _why_pod_left_out(pod: Pod, wait: Wait) -> str | None:
    if pod.deleting:
        return TERMINATING
    if pod.annotations and "test" in pod.annotations.get("helm.sh/hook", ""):
        return "Helm test"
    if pod.owner and pod.owner.kind == "Job" and wait.goal == "ready":
        return "owned by a Job"
    if not pod.finished:
        return None
    if pod.reason == "Evicted":
        return "evicted"
    if pod.owner and (pod.owner.group, pod.owner.kind) in WORKLOADS:
        return "ended, and replaced by its workload"
    wants_ready = any(asks_for(check, "Ready") for check in wait.checks)
    return "succeeded" if wants_ready and pod.phase == "Succeeded" else None


def has_ttl(obj: Obj) -> bool:
    return is_job(obj) and obj.spec.get("ttlSecondsAfterFinished") is not None


def with_departed(live: Sequence[Obj], query: Query, wait: Wait, scene: Scene) -> Sequence[Obj]:
    """What finished keeps its result once deleted, unless it was on its way out from the start."""
    if query.kind.name != "Job" and not (query.kind.name == "Pod" and query.name):
        return live
    taken = {(obj.namespace, obj.name) for obj in live}
    departed = [o for o in scene.snapshot.departed(query) if (o.namespace, o.name) not in taken]

    def superseded(obj: Obj) -> bool:
        tidied = has_ttl(obj) or wait.cleans_itself_up
        outgoing = scene.first_look and obj.deleting and has_finished(obj) and not tidied
        return scene.first(("superseded", obj.uid), outgoing)

    return [obj for obj in (*live, *departed) if not superseded(obj) and not _cut_short(obj, scene)]


def _cut_short(obj: Obj, scene: Scene) -> bool:
    """A pod that ended because it was deleted. Its exit code is no result, be it 0 or not."""
    if not isinstance(obj, Pod) or not obj.deleting:
        return False
    return scene.first(("cut short", obj.uid), not has_finished(obj)) and obj.finished


def vanished_unfinished(members: Sequence[Obj], wait: Wait, scene: Scene) -> list[Obj]:
    """Jobs and hook pods that were seen running, and whose end was not seen."""
    running: dict[tuple[str, str], Obj] = dict(scene.kept.get("running", {}))
    present = set()
    for obj in members:
        if is_job(obj) or (wait.cleans_itself_up and isinstance(obj, Pod)):
            present.add(key := (obj.namespace, obj.name))
            running[key] = obj
    most = max(scene.kept.get("most running", 0), len(present))
    scene.kept["running"], scene.kept["most running"] = running, most
    if len(present) == most:  # another has taken the place of each that went
        return []
    return [obj for key, obj in running.items() if key not in present and not has_finished(obj)]
