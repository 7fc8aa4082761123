"""A workload together with its pods, which know more than its status does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Fault, Finding, Verdict, excused, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.images import images_of
from ciwait.model.objects import Obj
from ciwait.model.plan import MinReady, Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_count
from ciwait.model.text import counted, some
from ciwait.rules.kinds.replicas import Replicas
from ciwait.rules.kinds.table import pods_of, replicas_of, stuck_on_old_pod
from ciwait.rules.objects.foregone import blocked_by_an_old_pod, made_due
from ciwait.rules.objects.readiness import readiness
from ciwait.rules.objects.scaling import only_scaled
from ciwait.rules.pods.descriptions import describe_all
from ciwait.rules.pods.faults import admission, eviction, pod_faults
from ciwait.rules.pods.liveness import remember_survivors
from ciwait.rules.pods.revisions import RECENT, OwnedPods
from ciwait.rules.pods.stability import stability_of, unsettled_without_pods
from ciwait.rules.scene import SETTLING, FirstValue, Scene, Stretch

_ALREADY_ROLLED_OUT = "already rolled out before this run began"
_UNSEEN = "its pods cannot be read, so crashes may go unseen"
# Long enough for a controller to start the next pod, if it is going to.
_STANDSTILL = 10
_LONG_AGO = 600  # a later rollout is most likely the deploy step before this one
_STANDBY_AGE, _UNCHANGED_STANDBY_AGE = 20, 600

_READY_AT_FIRST = FirstValue[bool]()
_PASSED_AT_ONCE = FirstValue[bool]()
_TEMPLATE = FirstValue[object]()
_UNCHANGED = Stretch()
_NO_PODS = Stretch()


class _Leaders(NamedTuple):
    ready: int


def workload_finding(obj: Obj, status: Verdict, wait: Wait, scene: Scene) -> Finding:
    """`status` is the verdict on the workload's own status."""
    owned = pods_of(obj, scene)
    serving = owned.serving if owned else []
    if only_scaled(obj, serving, wait, scene):
        return Finding(obj, wait, ready("scaled since it passed"), pods=serving, scaled=True)
    if owned:
        # A new image may start too slowly for an old probe. Only a release takes the time to see.
        earlier = () if wait.in_release else (*owned.old, *owned.leaving)
        remember_survivors((*earlier, *serving), scene)
    if owned and (leaders := _only_leaders_are_ready(obj, owned, wait, scene)):
        wait = replace(wait, min_ready=MinReady(leaders))
        warning = f"only {leaders} of {len(serving)} pods became ready, as before the deploy"
        status = replace(readiness(obj, wait, scene), warnings=(warning,))
    was_ready = scene.first(_READY_AT_FIRST, obj.uid, scene.first_look and status.state == "ready")
    finding = faults_of_workload(obj, owned, status, replicas_of(obj).needed(wait), wait, scene)
    if status.state == "ready" and owned is None:
        hold = unsettled_without_pods(obj, was_ready, wait, scene)
        finding.verdict = hold or replace(status, warnings=(*status.warnings, _UNSEEN))
    elif status.state == "ready" and owned is not None:
        finding.verdict = _confirmed_by_pods(finding, owned, scene)
    template = obj.spec.get("template")
    # A script may change a template in several steps.
    is_settled = not scene.deploy or scene.now >= scene.deploy.ended + SETTLING
    if is_settled and scene.first(_TEMPLATE, obj.uid, template) != template:
        images = some([image for _, image in images_of(obj)])
        changed = f"its pod template changed during the run; it now has {images}"
        finding.verdict = replace(finding.verdict, warnings=(*finding.verdict.warnings, changed))
    passes = finding.verdict.state == "ready"
    is_old = all((pod.created or 0) < scene.started - _LONG_AGO for pod in serving)
    at_once = scene.first_look and passes and is_old and not scene.deploy
    if scene.first(_PASSED_AT_ONCE, obj.uid, at_once) and passes:
        notes = (*finding.verdict.notes, _ALREADY_ROLLED_OUT)
        finding.verdict = replace(finding.verdict, notes=notes)
    return finding


def _only_leaders_are_ready(obj: Obj, owned: OwnedPods, wait: Wait, scene: Scene) -> int:
    """How many are, if the rest stand by as they did in the last revision. Else zero."""
    desired = replicas_of(obj).desired

    def ready_beside_standbys(pods: Sequence[Pod], least_age: float) -> int:
        starts = [c.started for pod in pods for c in pod.containers if c.spec.role == "main"]
        ready = sum(pod.ready for pod in pods)
        if not 0 < ready < len(pods) == desired or any(pod.restarts for pod in pods):
            return 0
        return ready if all(starts) and scene.reached(max(filter(None, starts)) + least_age) else 0

    if wait.min_ready:
        return 0
    earlier = [*owned.old, *owned.leaving]
    # A deploy that failed must not turn green by being run again, so its own pods must be old.
    age = _STANDBY_AGE if earlier else _UNCHANGED_STANDBY_AGE
    before = scene.recall(_Leaders, obj.uid)
    if before is None:
        before = _Leaders(ready_beside_standbys(earlier or owned.serving, age))
        scene.remember(before, obj.uid)
    now = ready_beside_standbys(owned.serving, _STANDBY_AGE) if before.ready else 0
    return before.ready if now >= before.ready else 0


def faults_of_workload(
    obj: Obj, owned: OwnedPods | None, verdict: Verdict, needed: int, wait: Wait, scene: Scene
) -> Finding:
    """Faults are due only if they keep `needed` pods out of reach."""
    if verdict.cause in (Cause.STALE_STATUS, Cause.BEING_DELETED):
        return Finding(obj, wait, verdict)
    replicas = replicas_of(obj)
    if owned is None:
        rejected = verdict.state != "ready" and admission.rejection(OwnedPods(obj), wait, scene)
        return Finding(obj, wait, verdict, excused([rejected]) if rejected else ())
    faults = [fault for pod in owned.current for fault in pod_faults(pod, wait, scene)]
    faults = made_due(faults, obj, owned, wait, scene)
    if not _too_few_can_be_ready(obj, owned, faults, replicas, needed, scene):
        faults = excused(faults)
    faults += excused(fault for pod in owned.held_back for fault in pod_faults(pod, wait, scene))
    lacks_pods = verdict.state != "ready" and len(owned.serving) < replicas.desired
    if verdict.state != "ready":
        recent = [pod for pod in owned.ended if (pod.created or 0) >= scene.started - RECENT]
        faults += filter(None, map(eviction, recent))
        faults += blocked_by_an_old_pod(obj, owned, wait, scene)
    if lacks_pods and (rejected := admission.rejection(owned, wait, scene)):
        faults.append(rejected)
    if verdict.state == "waiting" and verdict.cause in (None, Cause.NEEDS_POD_DELETION):
        verdict = _progress(obj, owned, verdict, needed, scene)
    old_ready = sum(pod.ready for pod in owned.old)
    return Finding(obj, wait, verdict, faults, owned.serving, old_ready, owned.revision)


def _too_few_can_be_ready(
    obj: Obj,
    owned: OwnedPods,
    faults: Sequence[Fault],
    replicas: Replicas,
    needed: int,
    scene: Scene,
) -> bool:
    broken = {fault.obj.uid for fault in faults if fault.due}
    if not broken or replicas.desired - len(broken) < needed:
        return True
    # Enough pods could be ready, but the broken ones may be holding up the rest of the rollout.
    others = [pod for pod in owned.current if pod.uid not in broken]
    if replicas.rolled_out or not all(pod.ready for pod in others):
        return False
    if not others:
        return True
    still = _STANDSTILL + as_count(obj.spec.get("minReadySeconds"))
    return not owned.leaving and scene.reached(scene.since(_UNCHANGED, (obj.uid, replicas)) + still)


def _progress(obj: Obj, owned: OwnedPods, status: Verdict, needed: int, scene: Scene) -> Verdict:
    if status.cause == Cause.NEEDS_POD_DELETION and owned.old:
        names = some(sorted(pod.name for pod in owned.old), 10)
        return waiting(f"{status.message}; with OnDelete, delete {names}", status.cause)
    starting = [pod for pod in owned.serving if not pod.ready]
    if why := stuck_on_old_pod(obj, owned):
        return waiting(f"{status.message}; {why}", Cause.NEEDS_POD_DELETION)
    up = len(owned.serving) - len(starting)
    replicas = replicas_of(obj)
    message = f"{up}/{replicas.desired} {'new ' if owned.old else ''}pods ready"
    if needed != replicas.desired:
        message += f", {needed} needed"
    minimum = as_count(obj.spec.get("minReadySeconds"))
    maturing = minimum and as_count(obj.status.get("readyReplicas")) > replicas.available
    if (up >= needed and replicas.rolled_out and replicas.available < needed) or (
        maturing and not starting
    ):
        why = f" (minReadySeconds: {minimum})" if minimum > 0 else ""
        return waiting(f"{message}, not available yet{why}")
    if up >= needed:
        return waiting(f"{message}, {status.message}")
    if owned.leaving and not starting:
        return waiting(f"{message}; {_terminating(owned.leaving)}")
    return waiting(f"{message} ({describe_all(starting, scene)})" if starting else message)


def _terminating(pods: Sequence[Pod]) -> str:
    text = f"{some(sorted(pod.name for pod in pods))} still terminating"
    finalizers = sorted({finalizer for pod in pods for finalizer in pod.finalizers})
    return f"{text}, held by finalizer {some(finalizers)}" if finalizers else text


def _confirmed_by_pods(finding: Finding, owned: OwnedPods, scene: Scene) -> Verdict:
    obj, wait, status = finding.obj, finding.wait, finding.verdict
    needed = replicas_of(obj).needed(wait)
    if not (owned.serving or owned.old or owned.leaving):
        # The watch on pods may be behind. If a fresh read shows none either, the status stands.
        if needed and not scene.first_look:
            scene.reached(scene.since(_NO_PODS, obj.uid))
        return status
    up = [pod for pod in owned.serving if pod.ready]
    if len(up) < needed:
        return _progress(obj, owned, status, needed, scene)
    verdicts = _stability(up, finding, scene)
    holds = [verdict for verdict in verdicts if verdict.state != "ready"]
    if len(up) - len(holds) < needed:
        return holds[0]
    if unshown := dict.fromkeys(note for verdict in verdicts for note in verdict.notes):
        status = replace(status, notes=(*status.notes, *unshown))
    # The status can stop counting an old pod before the watch on pods reports its deletion.
    if not (owned.leaving or owned.old):
        return status
    held = draining(owned)
    return held if wait.drain else replace(status, notes=(*status.notes, held.message))


def draining(owned: OwnedPods) -> Verdict:
    names = sorted(pod.name for pod in (*owned.old, *owned.leaving))
    return waiting(f"{counted(len(names), 'old pod')} still terminating: {some(names)}")


def _stability(pods: Sequence[Pod], finding: Finding, scene: Scene) -> list[Verdict]:
    faults: dict[str, list[Fault]] = {}
    for fault in finding.faults:
        faults.setdefault(fault.obj.uid, []).append(fault)
    return [stability_of(pod, faults.get(pod.uid, ()), finding.wait, scene) for pod in pods]
