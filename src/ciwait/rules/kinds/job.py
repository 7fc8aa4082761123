"""A Job runs to an end, in as many attempts as it allows itself."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from ciwait.expr.checks import asks_for
from ciwait.model.assessment import Fault, Finding, Verdict, failed, ready, waiting
from ciwait.model.causes import Cause, Severity
from ciwait.model.objects import Condition, Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_count
from ciwait.model.text import counted
from ciwait.rules.kinds.job_outlook import is_of_a_failed_index, why_it_cannot_complete
from ciwait.rules.kinds.record import POD_EVIDENCE, KindRules, LeftOut, is_helm_hook
from ciwait.rules.pods.descriptions import describe_all
from ciwait.rules.pods.faults import admission, pod_faults, restarts
from ciwait.rules.pods.revisions import OwnedPods, own_pods
from ciwait.rules.scene import FirstValue, Recurrence, Scene

_QUEUE = "kueue.x-k8s.io/queue-name"  # Kueue suspends a Job until its turn has come

_SEEN_RUNNING = FirstValue[bool]()
_FAILURES = Recurrence()


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    for type_ in ("Failed", "FailureTarget"):
        if (condition := obj.condition(type_)) and condition.true:
            why = ": ".join(filter(None, (condition.reason, condition.message)))
            notes = ("failed before this run began",) if _predates_the_run(condition, scene) else ()
            return Verdict("failed", why or "failed", Cause.JOB_FAILED, notes)
    if (complete := obj.condition("Complete")) and complete.true:
        note = "finished before this run began" if _predates_the_run(complete, scene) else ""
        return ready("completed", note=note, final=True)
    if obj.spec.get("suspend") is True:
        if wait.from_manifest and _QUEUE not in obj.labels:
            return ready("exists", note="it is suspended, so it was not waited for")
        return waiting("suspended: it runs once spec.suspend is false", Cause.PAUSED)
    parts = ["running" if as_count(obj.status.get("active")) else "in progress"]
    if (completions := as_count(obj.spec.get("completions"))) > 1:
        parts.append(f"{as_count(obj.status.get('succeeded'))}/{completions} done")
    if failures := as_count(obj.status.get("failed")):
        parts.append(counted(failures, "failed attempt"))
    return waiting(", ".join(parts))


def _predates_the_run(condition: Condition, scene: Scene) -> bool:
    return scene.first_look and condition.updated is not None and condition.updated < scene.started


def _with_pods(obj: Obj, verdict: Verdict, wait: Wait, scene: Scene) -> Finding:
    watched_running = scene.first(_SEEN_RUNNING, obj.uid, verdict.state != "ready")
    needs_pods = watched_running or wait.logs.mode == "follow"
    if not needs_pods or verdict.cause == Cause.BEING_DELETED:
        return Finding(obj, wait, verdict)
    owned = _pods(obj, scene, None) or OwnedPods(obj)
    # An explicit check may be content with a Job that does not complete.
    must_complete = wait.goal == "ready" or any(asks_for(each, "Complete") for each in wait.checks)
    if must_complete and verdict.state == "waiting" and verdict.cause != Cause.PAUSED:
        why = why_it_cannot_complete(obj, owned.current)
        verdict = failed(why, Cause.JOB_FAILED) if why else verdict
    faults = [fault for pod in owned.current for fault in pod_faults(pod, wait, scene)]
    if wait.failures_allowed is not None:
        faults = _against_failures_allowed(obj, faults, wait.failures_allowed, scene)
    if verdict.state != "ready":
        unevicted = (pod for pod in owned.current if not pod.reason)
        faults += (fault for pod in unevicted for fault in restarts.unfinished(pod, "main"))
    live = [pod for pod in owned.current if not pod.finished and not pod.deleting]
    newest = max(owned.current, key=lambda pod: pod.created or 0, default=None)
    # A retry that is under way, or has worked, makes the attempts before it history.
    if verdict.state != "failed" and (live or (newest and newest.phase == "Succeeded")):
        faults = [f if f.due or f.obj in live else _as_history(f) for f in faults]
    elif verdict.state == "failed" and obj.status.get("failedIndexes"):
        faults = [f if is_of_a_failed_index(f.obj, obj) else _as_history(f) for f in faults]
    if verdict.state == "waiting":
        wants_pods = not verdict.cause and not as_count(obj.status.get("active")) and not live
        if wants_pods and (rejected := admission.rejection(owned, wait, scene)):
            faults.append(rejected)
        starting = [pod for pod in live if not pod.ready and pod.phase != "Running"]
        if starting:
            verdict = waiting(f"{verdict.message} ({describe_all(starting, scene)})", verdict.cause)
    return Finding(obj, wait, verdict, faults, owned.current)


def _as_history(fault: Fault) -> Fault:
    return replace(fault, active=False, may_recur=False)


def _against_failures_allowed(
    job: Obj, faults: Sequence[Fault], allowed: int, scene: Scene
) -> list[Fault]:
    """A Job that never restarts a container spreads its failures over several pods."""
    deaths = [fault for fault in faults if fault.severity is Severity.RESTARTS and fault.active]
    total = sum(fault.failures for fault in deaths)
    latest = max((fault.attempt_began for fault in deaths), default=0)
    during_run = scene.during_run(_FAILURES, job.uid, latest, total)
    over = total > allowed and during_run
    return [replace(fault, due=True) if over and fault in deaths else fault for fault in faults]


def _pods(obj: Obj, scene: Scene, among: Sequence[Pod] | None) -> OwnedPods | None:
    pods = own_pods(obj, scene, among)
    return None if pods is None else OwnedPods(obj, current=pods)


def _why_left_out(obj: Obj, wait: Wait) -> LeftOut | None:
    return LeftOut.OF_A_CRON_JOB if obj.owner and obj.owner.kind == "CronJob" else None


def _has_ttl(obj: Obj) -> bool:
    return obj.spec.get("ttlSecondsAfterFinished") is not None


def _skip_advice(finding: Finding, cause: Cause | None, wait: Wait) -> str | None:
    """For one that nobody asked for by name or release, and that had ended before the run."""
    is_wanted = wait.origin == "wait" or wait.release
    if cause != Cause.JOB_FAILED or is_wanted or not finding.verdict.notes:
        return None
    if wait.release and is_helm_hook(finding.obj):  # Helm's record would fail all the same
        return None
    skip = shlex.quote(f"job/{finding.obj.name}")
    return f"it {finding.verdict.notes[0]}: `--skip {skip}` leaves it out"


RULES = KindRules(
    status=_status,
    pods=_pods,
    with_pods=_with_pods,
    why_left_out=_why_left_out,
    keeps_result_once_deleted=lambda query: True,
    end_must_be_seen=lambda wait: True,
    deletes_itself=_has_ttl,
    advice=_skip_advice,
    note_if_never_seen="if it has already run and been cleaned up: result unknown",
    also_reads=POD_EVIDENCE,
)
