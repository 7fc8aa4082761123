"""One object against one wait."""

from dataclasses import replace

from ciwait.expr.evaluation import Evaluation, evaluate
from ciwait.model.assessment import Finding, Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Check, Wait
from ciwait.model.pods import Pod, has_finished, is_workload
from ciwait.rules.gitops.sources import with_its_own_revision
from ciwait.rules.kinds.table import is_custom, pods_of, replicas_of, rules_of, workload_rules
from ciwait.rules.objects.custom_resource import custom_finding
from ciwait.rules.objects.readiness import readiness, user_rule
from ciwait.rules.objects.rollout import draining, faults_of_workload, workload_finding
from ciwait.rules.pods.revisions import image_not_started
from ciwait.rules.pods.stability import stability_of
from ciwait.rules.scene import Scene
from ciwait.rules.wait import rollback
from ciwait.rules.wait.explicit_checks import (
    lacking_condition,
    pods_asked_for,
    reads_status,
    seeks_health,
)
from ciwait.rules.wait.matching import image_drift, not_arrived

Unmet = list[tuple[Check, "Evaluation"]]


class _Arrived:
    """The object has had the version that the wait names."""


def examine(obj: Obj, wait: Wait, scene: Scene) -> Finding:
    wait = with_its_own_revision(obj, wait, scene)
    if undone := rollback.rolled_back(obj, wait, scene):
        return undone
    was_there = scene.recall(_Arrived, obj.uid) is not None
    if reason := not_arrived(obj, wait, was_there=was_there) or _runs_old_image(obj, wait, scene):
        return Finding(obj, wait, waiting(reason, Cause.VERSION_NOT_ARRIVED))
    if wait.image or wait.revision:
        scene.remember(_Arrived(), obj.uid)
    for check in wait.fail_on:
        evaluation = _evaluate(check, obj, wait, any_match=True)
        if evaluation.holds:
            finding = _with_pods(obj, waiting(""), wait, scene)
            finding.verdict = failed(f"fail-on holds: {evaluation.seen}", Cause.FAIL_ON)
            return finding
    finding = _against_the_goal(obj, wait, scene)
    if wait.manifest_images and (drift := tuple(image_drift(obj, wait))):
        finding.verdict = replace(finding.verdict, warnings=finding.verdict.warnings + drift)
    if is_workload(obj):
        rollback.remember_revision(finding, scene)
    return finding


def _runs_old_image(obj: Obj, wait: Wait, scene: Scene) -> str | None:
    if not isinstance(obj, Pod):
        return None
    trusts_status = wait.goal == "ready" or any(seeks_health(check, obj) for check in wait.checks)
    matters = wait.image or (trusts_status and wait.check_generation)
    return image_not_started(obj, wait, scene) if matters else None


def _evaluate(check: Check, obj: Obj, wait: Wait, *, any_match: bool = False) -> "Evaluation":
    return evaluate(check, obj, check_generation=wait.check_generation, any_match=any_match)


def _against_the_goal(obj: Obj, wait: Wait, scene: Scene) -> Finding:
    unmet = [
        (check, evaluation)
        for check in wait.checks
        if not (evaluation := _evaluate(check, obj, wait)).holds
    ]
    if wait.goal == "ready":
        finding = _readiness(obj, wait, scene)
        if unmet and finding.verdict.state == "ready":
            finding.verdict = _out_of_reach(obj, unmet) or _unmet(unmet)
        return finding
    return _not_met(obj, unmet, wait, scene) if unmet else _met(obj, wait, scene)


def _readiness(obj: Obj, wait: Wait, scene: Scene) -> Finding:
    verdict = readiness(obj, wait, scene)
    if is_workload(obj) and not user_rule(obj.group, obj.kind, scene):
        return workload_finding(obj, verdict, wait, scene)
    finding = _with_pods(obj, verdict, wait, scene)
    if isinstance(obj, Pod) and verdict.state == "ready" and not verdict.final:
        stability = stability_of(obj, finding.faults, wait, scene)
        if stability.state != "ready" or stability.notes:
            finding.verdict = stability
    return finding


def _with_pods(
    obj: Obj, verdict: Verdict, wait: Wait, scene: Scene, needed: int | None = None
) -> Finding:
    if with_pods := rules_of(obj).with_pods:
        return with_pods(obj, verdict, wait, scene)
    if is_workload(obj):
        needed = replicas_of(obj).needed(wait) if needed is None else needed
        return faults_of_workload(obj, pods_of(obj, scene), verdict, needed, wait, scene)
    if is_custom(obj.group):
        return custom_finding(obj, verdict, wait, scene)
    return Finding(obj, wait, verdict)


def _met(obj: Obj, wait: Wait, scene: Scene) -> Finding:
    expects_it_to_stay = not wait.checks or any(seeks_health(check, obj) for check in wait.checks)
    if obj.deleting and expects_it_to_stay and not has_finished(obj):
        return Finding(obj, wait, waiting("being deleted", Cause.BEING_DELETED))
    # What a Secret is compared with is as secret as its content.
    texts = ["as expected" if obj.kind == "Secret" else check.text for check in wait.checks]
    message = ", ".join(texts) or "exists"
    if is_custom(obj.group) and wait.checks and expects_it_to_stay:
        return custom_finding(obj, ready(message), wait, scene)
    finding = Finding(obj, wait, ready(message), pods=(obj,) if isinstance(obj, Pod) else ())
    if is_workload(obj) and (wait.checks or wait.image):
        rollout = readiness(obj, wait, scene)
        if rollout.state != "ready" and wait.image:  # the checks may hold on the old image's pods
            return _with_pods(obj, rollout, wait, scene)
        if rollout.state != "ready":
            warning = f"the rollout is incomplete ({rollout.message}); `state: ready` waits for it"
            finding.verdict = ready(message, warning=warning)
    needs_pods = wait.stable_for or wait.drain or wait.logs.mode == "follow"
    if needs_pods and (is_workload(obj) or rules_of(obj).pods) and (owned := pods_of(obj, scene)):
        finding.pods = owned.serving
        if wait.drain and (owned.old or owned.leaving):
            finding.verdict = draining(owned)
    return finding


def _not_met(obj: Obj, unmet: Unmet, wait: Wait, scene: Scene) -> Finding:
    verdict = _out_of_reach(obj, unmet) or _unmet(unmet)
    wanted = [check for check, _ in unmet if seeks_health(check, obj)]
    if verdict.cause == Cause.STALE_STATUS or not (wanted or verdict.state == "failed"):
        return Finding(obj, wait, verdict)
    health = readiness(obj, wait, scene)
    if health.state == "failed":
        verdict = health
    elif health.cause in (Cause.STALE_STATUS, Cause.BEING_DELETED):
        return Finding(obj, wait, verdict)
    if not is_workload(obj):
        return _with_pods(obj, verdict, wait, scene)
    needed = max((_pods_needed(check, obj) for check in wanted), default=0)
    return _with_pods(obj, verdict, wait, scene, needed)


def _pods_needed(check: Check, obj: Obj) -> int:
    """How many of a workload's pods must be ready for the check to hold."""
    if (needed := workload_rules(obj).pods_needed(obj, check)) is not None:
        return needed
    return pods_asked_for(check, obj)


def _unmet(unmet: Unmet) -> Verdict:
    stale = all(evaluation.stale for _, evaluation in unmet)
    message = "; ".join(dict.fromkeys(evaluation.seen for _, evaluation in unmet))
    return waiting(message, Cause.STALE_STATUS if stale else Cause.CONDITION_UNMET)


def _out_of_reach(obj: Obj, unmet: Unmet) -> Verdict | None:
    """The status of what has finished will not change again, and some kinds lack a condition."""
    for check, evaluation in unmet:
        if not evaluation.stale and (why := lacking_condition(check, obj)):
            return failed(why, Cause.CONDITION_UNMET)
    if not has_finished(obj) or not any(reads_status(check) for check, _ in unmet):
        return None
    wanted = ", ".join(check.text for check, _ in unmet)
    ended = "failed" if obj.has("Failed") or getattr(obj, "phase", "") == "Failed" else "succeeded"
    advice = "; `state: ready` accepts that" if ended == "succeeded" else ""
    return failed(f"{ended} before {wanted} was seen{advice}", Cause.ALREADY_FINISHED)
