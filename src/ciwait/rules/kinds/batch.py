"""Jobs and pods: what runs to completion."""

from ciwait.model.causes import Cause
from ciwait.model.objects import Condition, Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_count
from ciwait.model.verdict import Verdict, failed, ready, waiting
from ciwait.model.words import counted
from ciwait.rules.pods.descriptions import describe
from ciwait.rules.scene import Scene

_POD_READY = ready("ready")


def job(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    for type_ in ("Failed", "FailureTarget"):
        if (condition := obj.condition(type_)) and condition.true:
            why = ": ".join(filter(None, (condition.reason, condition.message)))
            notes = ("failed before this run began",) * _predates_the_run(condition, scene)
            return Verdict("failed", why or "failed", Cause.JOB_FAILED, notes)
    if (complete := obj.condition("Complete")) and complete.true:
        note = "finished before this run began" * _predates_the_run(complete, scene)
        return ready("completed", note=note, final=True)
    if obj.spec.get("suspend") is True:
        return waiting("suspended: it runs once spec.suspend is false", Cause.PAUSED)
    parts = ["running" if as_count(obj.status.get("active")) else "in progress"]
    if (completions := as_count(obj.spec.get("completions"))) > 1:
        parts.append(f"{as_count(obj.status.get('succeeded'))}/{completions} done")
    if failures := as_count(obj.status.get("failed")):
        parts.append(counted(failures, "failed attempt"))
    return waiting(", ".join(parts))


def _predates_the_run(condition: Condition, scene: Scene) -> bool:
    return scene.first_look and condition.updated is not None and condition.updated < scene.started


def pod(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    assert isinstance(obj, Pod)
    if obj.phase == "Succeeded":
        return ready("succeeded", final=True)
    if obj.phase == "Failed":
        exits = [
            f"{c.spec.name} exited {c.exit.code}" for c in obj.containers if c.exit and c.exit.code
        ]
        why = ": ".join(filter(None, (obj.reason, obj.message))) or ", ".join(exits)
        return failed(why or "phase is Failed", Cause.POD_FAILED)
    return _POD_READY if obj.ready else waiting(describe(obj, scene))
