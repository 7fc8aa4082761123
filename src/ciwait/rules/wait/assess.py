"""A wait against everything that it matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Assessment, Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import POD, SECRET, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import EVERY_NAMESPACE, Wait
from ciwait.model.pods import Pod, is_workload
from ciwait.model.text import counted, some
from ciwait.rules.app_checks import ask_the_app
from ciwait.rules.gitops.follow import DeployerWalk
from ciwait.rules.kinds.record import LeftOut
from ciwait.rules.kinds.table import is_custom
from ciwait.rules.objects.readiness import only_has_to_exist, user_rule
from ciwait.rules.objects.scaling import remember_pass
from ciwait.rules.pods.peers import note_starting_peers
from ciwait.rules.pods.stability import not_held_long_enough
from ciwait.rules.release_checks.checks import with_release_checks
from ciwait.rules.scene import Scene
from ciwait.rules.wait import matching
from ciwait.rules.wait.combine import combine
from ciwait.rules.wait.deletion import assess_cleaned_up, assess_deletion
from ciwait.rules.wait.matching import not_arrived
from ciwait.rules.wait.one_object import examine
from ciwait.rules.wait.pod_sets import PodSet, survey
from ciwait.rules.wait.shipped import what_shipped
from ciwait.rules.wiring.check import with_wiring

# Applies a live object's annotations to the wait.
Tune = Callable[[Obj], Wait]

_LOADING = Assessment("waiting", "reading")
_DELETED = "it was deleted during the run"


class _LastSeen(NamedTuple):
    """How the wait stood when it last matched anything."""

    held: bool


def query_for(wait: Wait, kind: Kind, default_namespace: str) -> Query:
    namespace = wait.namespace or default_namespace
    return Query(
        kind,
        namespace if kind.namespaced and namespace != EVERY_NAMESPACE else "",
        wait.resource.name or "",
        ",".join(wait.selectors),
        wait.field_selector or "",
        needs_whole_objects(wait),
    )


def needs_whole_objects(wait: Wait) -> bool:
    return any(check.language != "condition" for check in (*wait.checks, *wait.fail_on))


def assess(wait: Wait, query: Query, scene: Scene, tune: Tune) -> Assessment:
    if query.kind != SECRET and user_rule(query.kind.group, query.kind.name, scene):
        query = query._replace(whole=True)
    matched = scene.snapshot.find(query)
    if scene.snapshot.loading:
        return _LOADING
    if matched is None:
        if wait.origin == "manifest" and only_has_to_exist(query.kind, wait, scene):
            warning = "not checked: it only has to exist, and may not be read"
            return Assessment("skipped", "may not be read", warnings=(warning,))
        return Assessment("denied", f"may not read {query.kind.qualified}", Cause.FORBIDDEN)
    tuned = [tune(obj) for obj in matched]
    if not query.whole and any(needs_whole_objects(own) for own in tuned if own is not wait):
        return assess(wait, query._replace(whole=True), scene, tune)
    if query.name and len(matched) == 1:
        wait = tuned[0]
        if wait.skip:
            return Assessment("skipped", wait.skip)
    elif any(own is not wait for own in tuned):
        wait = _widened(wait, tuned)
    if wait.goal == "deleted":
        return replace(assess_deletion(matched, wait, scene), wait=wait)
    return replace(_assess_present(matched, wait, query, scene, tune), wait=wait)


def _widened(wait: Wait, tuned: Sequence[Wait]) -> Wait:
    """A set has one deadline and one period, so it takes the longest that a member asks for."""
    patience = [own.no_activity_timeout or 0 for own in tuned]
    periods = [own.stable_for for own in tuned if own.stable_for is not None]
    return replace(
        wait,
        timeout=max(own.timeout for own in tuned),
        stable_for=max(periods, default=None),
        no_activity_timeout=max(patience) if all(patience) else None,
        drain=any(own.drain for own in tuned),
    )


def _assess_present(
    matched: Sequence[Obj], wait: Wait, query: Query, scene: Scene, tune: Tune
) -> Assessment:
    candidates = matching.with_departed(matched, query, wait, scene)
    chosen, left_out = _choose(candidates, wait, query, tune)
    notes = tuple(f"left out, {why}: {some(sorted(names))}" for why, names in left_out.items())
    arrived = [obj for obj in chosen if not not_arrived(obj, wait)]
    if lost := next(iter(matching.vanished_unfinished(arrived, wait, scene)), None):
        message = f"{lost.name} was deleted before its end was seen: result unknown"
        if matching.is_cleaned_up(lost, wait):
            return Assessment("failed", message, Cause.RESULT_UNKNOWN)
        return Assessment("absent", message, Cause.RESULT_UNKNOWN)  # it may be created again
    pod_set = PodSet()
    if query.kind == POD and not query.name and (wait.checks or wait.goal == "ready"):
        pod_set = survey([pod for pod in matched if isinstance(pod, Pod)], query, wait, scene)
        if scene.snapshot.loading:
            return _LOADING
    if not chosen and not pod_set.incomplete and not pod_set.scaled:
        return _absent(wait, query, notes, scene)
    findings = [examine(o, tune(o), scene) for o in chosen if o.uid not in pod_set.scaled_in]
    findings = [with_release_checks(with_wiring(finding, scene), scene) for finding in findings]
    assessment = _combined(findings, pod_set, wait, query, scene, tune)
    if wait.http or any(f.wait.log_line or f.wait.fail_on_log_line for f in assessment.findings):
        assessment = ask_the_app(assessment, wait, scene)
    if assessment.state == "ready":
        leaving = sorted(pod_set.undrained.union(left_out.get(LeftOut.TERMINATING, ())))
        hold = _last_hold(findings, leaving, assessment, wait, scene)
        if hold:
            assessment = replace(assessment, state="waiting", message=hold[0], cause=hold[1])
        else:
            _remember_passes(findings, pod_set, wait, scene)
    if wait.in_release and not wait.is_bystander and query.name and findings:
        assessment = replace(assessment, shipped=what_shipped(findings[0], scene))
    scene.remember(_LastSeen(held=assessment.state != "ready"))
    return replace(assessment, notes=assessment.notes + notes, left_out=assessment.left_out + notes)


def _combined(
    findings: list[Finding], pod_set: PodSet, wait: Wait, query: Query, scene: Scene, tune: Tune
) -> Assessment:
    """`findings` gains those of whatever they deploy."""
    if not is_custom(query.kind.group):
        note_starting_peers(findings, scene)
        return combine(findings, pod_set, wait, query, scene)
    walk = DeployerWalk(scene, tune, examine)
    walk.follow(findings)
    note_starting_peers([*findings, *walk.descendants], scene)
    assessment = walk.completed(combine(findings, pod_set, wait, query, scene))
    findings += walk.descendants
    return assessment


def _remember_passes(
    findings: Sequence[Finding], pod_set: PodSet, wait: Wait, scene: Scene
) -> None:
    for workload, pods in pod_set.workloads:
        remember_pass(workload, pods, wait, scene)
    for finding in findings:
        if is_workload(finding.obj) and not finding.scaled:
            remember_pass(finding.obj, finding.pods, finding.wait, scene)


def _choose(
    candidates: Sequence[Obj], wait: Wait, query: Query, tune: Tune
) -> tuple[list[Obj], dict[LeftOut, list[str]]]:
    chosen, left_out = [], dict[LeftOut, list[str]]()
    for obj in candidates:
        if not query.name and (why := matching.why_left_out(obj, tune(obj), wait)):
            left_out.setdefault(why, []).append(obj.name)
        else:
            chosen.append(obj)
    return chosen, left_out


def _absent(wait: Wait, query: Query, notes: tuple[str, ...], scene: Scene) -> Assessment:
    if wait.cleans_itself_up:
        return assess_cleaned_up(query, scene)
    last_seen = scene.recall(_LastSeen)
    if wait.origin == "all":
        if last_seen and last_seen.held:
            return Assessment("absent", "deleted before it was ready", Cause.RESULT_UNKNOWN)
        return Assessment("skipped", "gone", warnings=(_DELETED,))
    place = f" in namespace {query.namespace}" if query.namespace else ""
    if not query.name:
        selector = ",".join(filter(None, (query.labels, query.fields)))
        what = f"no {query.kind.plural}" + (f" match {selector}" if selector else "")
        but = ", other than those left out" if notes else ""
        return Assessment("absent", what + place + but, Cause.NOT_FOUND, notes, left_out=notes)
    if last_seen:
        return Assessment(
            "absent", f"not found{place}: {_DELETED}", Cause.NOT_FOUND, was_deleted=True
        )
    return Assessment("absent", f"not found{place}", Cause.NOT_FOUND)


def _last_hold(
    findings: Sequence[Finding],
    terminating: Sequence[str],
    assessment: Assessment,
    wait: Wait,
    scene: Scene,
) -> tuple[str, Cause | None] | None:
    if wait.drain and terminating:
        return f"{counted(len(terminating), 'pod')} still terminating: {some(terminating)}", None
    if not wait.stable_for or assessment.final:
        return None
    pods = (pod for finding in findings for pod in finding.pods)
    hold = not_held_long_enough(pods, wait.stable_for, scene)
    return (f"{assessment.message}; {hold}", Cause.NOT_STABLE) if hold else None
