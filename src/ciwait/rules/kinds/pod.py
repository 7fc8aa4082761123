"""A pod that is waited for itself, by name or by a selector."""

from ciwait.expr.checks import asks_for
from ciwait.model.assessment import Finding, Verdict, excused, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import STATEFUL_SET, WORKLOADS
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.rules.kinds.record import POD_EVIDENCE, KindRules, LeftOut, hook_stages
from ciwait.rules.pods.descriptions import describe
from ciwait.rules.pods.faults import pod_faults
from ciwait.rules.scene import Scene

_POD_READY = ready("ready")


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    assert isinstance(obj, Pod)
    if _was_stopped(obj):
        why = ": ".join(filter(None, (obj.reason, obj.message)))
        message = f"stopped by its node ({why})" if why else "stopped by its node"
        # A StatefulSet gives the next pod the same name.
        comes_back = obj.owner and obj.owner.kind == STATEFUL_SET.name
        return waiting(message) if comes_back else failed(message, Cause.POD_FAILED)
    if obj.phase == "Succeeded":
        return ready("succeeded", final=True)
    if obj.phase == "Failed":
        exits = [
            f"{c.spec.name} exited {c.exit.code}" for c in obj.containers if c.exit and c.exit.code
        ]
        why = ": ".join(filter(None, (obj.reason, obj.message))) or ", ".join(exits)
        return failed(why or "phase is Failed", Cause.POD_FAILED)
    return _POD_READY if obj.ready else waiting(describe(obj, scene))


def _was_stopped(pod: Pod) -> bool:
    """Its phase is Succeeded only because it exited 0 when it was told to stop."""
    disruption = pod.condition("DisruptionTarget")
    by_kubelet = disruption and disruption.true and disruption.reason == "TerminationByKubelet"
    return pod.phase == "Succeeded" and bool(
        pod.restart_policy == "Always" or pod.reason or by_kubelet
    )


def _with_faults(obj: Obj, verdict: Verdict, wait: Wait, scene: Scene) -> Finding:
    assert isinstance(obj, Pod)
    faults = list(pod_faults(obj, wait, scene))
    return Finding(obj, wait, verdict, excused(faults) if obj.deleting else faults, (obj,))


def _why_left_out(pod: Obj, wait: Wait) -> LeftOut | None:
    assert isinstance(pod, Pod)
    if pod.deleting:
        return LeftOut.TERMINATING
    if pod.annotations and any("test" in stage for stage in hook_stages(pod)):
        return LeftOut.HELM_TEST
    if pod.owner and pod.owner.kind == "Job" and wait.goal == "ready":
        return LeftOut.OF_A_JOB
    if not pod.finished:
        return None
    if pod.reason == "Evicted":
        return LeftOut.EVICTED
    if pod.owner and (pod.owner.group, pod.owner.kind) in WORKLOADS:
        return LeftOut.REPLACED
    if _was_stopped(pod):
        return LeftOut.REPLACED if pod.owner else None
    wants_ready = any(asks_for(check, "Ready") for check in wait.checks)
    return LeftOut.SUCCEEDED if wants_ready and pod.phase == "Succeeded" else None


RULES = KindRules(
    status=_status,
    with_pods=_with_faults,
    why_left_out=_why_left_out,
    keeps_result_once_deleted=lambda query: bool(query.name),
    end_must_be_seen=lambda wait: wait.cleans_itself_up,
    also_reads=POD_EVIDENCE,
)
