"""A custom resource together with the pods below it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ciwait.model.assessment import Finding, Verdict, excused, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import DAEMON_SET, DEPLOYMENT, POD, STATEFUL_SET, Query
from ciwait.model.objects import TO_REACT, Obj
from ciwait.model.plan import EVERY_NAMESPACE, Wait
from ciwait.model.pods import Pod, is_workload
from ciwait.rules.custom.families import rule_for
from ciwait.rules.kinds.table import pods_of, replicas_of, stuck_on_old_pod, workload_rules
from ciwait.rules.objects.custom_status import held_for_reaction
from ciwait.rules.objects.owners import by_owner, owner_of
from ciwait.rules.objects.readiness import readiness, stale_status, user_rule
from ciwait.rules.pods.descriptions import describe, describe_all
from ciwait.rules.pods.faults import pod_faults
from ciwait.rules.pods.revisions import RECENT, OwnedPods
from ciwait.rules.pods.stability import stability_of
from ciwait.rules.scene import FirstValue, Scene

_LONGEST_CHAIN = 8
_NOT_ABOUT_PODS = (Cause.STALE_STATUS, Cause.BEING_DELETED)
_SAY_LITTLE_OF_THEIR_PODS = ("Pooler", "RedisReplication", "OpenTelemetryCollector", "Logging")
_MAY_GET_A_STATUS = ("anything", "named fields")
_JUST_BEFORE = 3  # a pod made this shortly before the change was seen is taken to be its result
_TO_MAKE_ITS_PARTS, _TO_GET_READY = 5, 120
_CHANGED_AT = FirstValue[float]()


def custom_finding(obj: Obj, verdict: Verdict, wait: Wait, scene: Scene) -> Finding:
    """A custom resource with the faults of the pods below it, unless a rule says it is ready."""
    verdict = held_for_reaction(obj, verdict, wait, scene)
    finding = Finding(obj, wait, verdict)
    namespace = obj.namespace or wait.namespace
    is_doubted = _is_doubted(obj, verdict, wait, scene)
    on_trial = is_doubted or (
        verdict.state == "ready" and bool(wait.stable_for) and not verdict.final
    )
    if (verdict.state == "ready" and not on_trial) or verdict.cause in _NOT_ABOUT_PODS:
        return finding
    if not namespace or namespace == EVERY_NAMESPACE:
        return finding
    changed = (obj.generation or 1) > 1
    seen = scene.started if scene.first_look else scene.now
    changed_at = scene.first(_CHANGED_AT, (obj.uid, obj.generation), seen)
    candidates = (
        _long_running_pods(namespace, scene)
        if on_trial
        else scene.snapshot.unready_pods(namespace) or ()
    )
    pods, faults, stuck = [], [], None
    for siblings in by_owner(candidates):
        between = _owners_between(siblings[0], obj, scene)
        if between is None:
            continue
        workload = next(filter(is_workload, reversed(between)), None)
        # Only a workload directly below it says for certain which pods are of this version.
        certain = not changed or bool(
            workload and workload is between[-1] and workload_rules(workload).rolls_out
        )
        owned = _owned(siblings, workload, obj, wait, scene)
        stuck = stuck or (workload and stuck_on_old_pod(workload, owned))
        for pod in owned.current:
            found = list(pod_faults(pod, wait, scene))
            created = pod.created or 0
            counts = (certain or created >= scene.started - RECENT) and not pod.finished
            if counts and changed and created < changed_at - _JUST_BEFORE:
                counts = any(f.due for f in found) and scene.reached(changed_at + TO_REACT)
            faults += found if counts else excused(found)
            pods.append(pod)
    finding.pods, finding.faults = pods, faults
    if on_trial and any(fault.active and fault.failures for fault in faults):
        finding.verdict = waiting(f"{verdict.message}, but a container is down", Cause.NOT_STABLE)
    elif is_doubted and verdict.state == "ready":
        finding.verdict = _confirmed_by_its_parts(finding, scene)
    elif verdict.state == "waiting" and (live := [p for p in pods if not (p.finished or p.ready)]):
        finding.verdict = waiting(f"{verdict.message} ({describe_all(live, scene)})", verdict.cause)
    elif verdict.state == "waiting" and stuck:
        finding.verdict = waiting(f"{verdict.message}; {stuck}", Cause.NEEDS_POD_DELETION)
    return finding


def has_a_rule(obj: Obj, scene: Scene) -> bool:
    return bool(rule_for(obj.group, obj.kind) or user_rule(obj.group, obj.kind, scene))


def _is_doubted(obj: Obj, verdict: Verdict, wait: Wait, scene: Scene) -> bool:
    """Going by convention alone, what it owns must agree. Plain configuration owns nothing."""
    if verdict.state != "ready" or verdict.final or wait.goal != "ready":
        return False
    if has_a_rule(obj, scene):
        return obj.kind in _SAY_LITTLE_OF_THEIR_PODS and not user_rule(obj.group, obj.kind, scene)
    kind = scene.snapshot.kind_of(obj.group, obj.kind)
    return bool(obj.status or (kind and scene.snapshot.status_schema(kind) in _MAY_GET_A_STATUS))


def _confirmed_by_its_parts(finding: Finding, scene: Scene) -> Verdict:
    obj, wait, verdict = finding.obj, finding.wait, finding.verdict
    deadline = scene.deadline(wait)
    running = {pod.uid for pod in finding.pods if pod.phase == "Running"}
    for pod in finding.pods:
        faults = [fault for fault in finding.faults if fault.obj is pod]
        own = stability_of(pod, faults, wait, scene) if pod.ready else waiting(describe(pod, scene))
        if own.state == "ready":
            continue
        # Some operators keep a standby unready, so one that merely runs holds it only a while.
        is_standby = not pod.ready and pod.uid in running and not pod.restarts
        if not is_standby or not scene.reached(min((pod.created or 0) + _TO_GET_READY, deadline)):
            return waiting(f"{verdict.message}, but {pod.ref}: {own.message}", own.cause)
        verdict = replace(verdict, warnings=(f"its {pod.ref} is not ready",))
    for workload in _workloads_below(obj, scene):
        own = readiness(workload, wait, scene)
        has_its_pods = (
            len((pods_of(workload, scene) or OwnedPods(workload)).serving)
            >= replicas_of(workload).desired
        )
        if own.state != "ready" and (own.cause or not has_its_pods):
            return replace(own, message=f"{verdict.message}, but {workload.ref}: {own.message}")
    return verdict if finding.pods or not wait.was_deployed else _without_pods(finding, scene)


def _without_pods(finding: Finding, scene: Scene) -> Verdict:
    obj, verdict, created = finding.obj, finding.verdict, finding.obj.created or 0
    patience = _TO_MAKE_ITS_PARTS if obj.status else TO_REACT
    if not scene.reached(min(created + patience, scene.deadline(finding.wait))):
        return waiting(f"{verdict.message}; its operator may yet make pods for it")
    if not obj.status and created + patience > scene.started:
        return replace(verdict, warnings=("not verified: it has no status and no pods",))
    return verdict


def _workloads_below(obj: Obj, scene: Scene) -> Iterator[Obj]:
    for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET):
        for workload in scene.snapshot.find_if_allowed(Query(kind, obj.namespace)) or ():
            if not workload.deleting and _owners_between(workload, obj, scene) is not None:
                yield workload


def _long_running_pods(namespace: str, scene: Scene) -> list[Pod]:
    pods = scene.snapshot.find(Query(POD, namespace)) or ()
    return [pod for pod in pods if isinstance(pod, Pod) and pod.restart_policy == "Always"]


def _owners_between(pod: Obj, ancestor: Obj, scene: Scene) -> list[Obj] | None:
    """The owners between the two, nearest the pod first. None if they are not related."""
    chain: list[Obj] = []
    child: Obj | None = pod
    while child and child.owner and len(chain) < _LONGEST_CHAIN:
        if child.owner.uid == ancestor.uid:
            return chain
        if child := owner_of(child, scene):
            chain.append(child)
    return None


def _owned(
    pods: Sequence[Pod], workload: Obj | None, ancestor: Obj, wait: Wait, scene: Scene
) -> OwnedPods:
    if workload is None:
        return OwnedPods(ancestor, current=[pod for pod in pods if not pod.deleting])
    owned = None if stale_status(workload, wait) else pods_of(workload, scene, among=pods)
    return owned or OwnedPods(workload)
