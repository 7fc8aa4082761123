"""Pods matched by a selector. Those that exist can all be Ready while their rollout is not done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ciwait.expr.selectors import parse_selector
from ciwait.model.assessment import Finding, Verdict, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_map, dig
from ciwait.rules.kinds.table import pods_of, replicas_of, stuck_on_old_pod
from ciwait.rules.objects.owners import by_owner, workload_of
from ciwait.rules.objects.readiness import stale_status
from ciwait.rules.objects.scaling import added_since_pass, only_scaled
from ciwait.rules.pods.faults import admission, pod_faults
from ciwait.rules.pods.liveness import remember_survivors
from ciwait.rules.pods.revisions import OwnedPods
from ciwait.rules.scene import Scene
from ciwait.rules.wait import rollback
from ciwait.rules.wait.matching import not_arrived

# How long a pod that was deleted before it was ready gets to be replaced.
_REPLACEMENT = 3
_PODS_TO_EXPLAIN = 3  # whose faults are kept, in case of a rollback


@dataclass(slots=True)
class PodSet:
    workloads: list[tuple[Obj, list[Pod]]] = field(default_factory=list)
    old: set[str] = field(default_factory=set)  # uids of pods not known to be of this revision
    scaled_in: set[str] = field(default_factory=set)  # added by scaling after the set passed
    scaled: bool = False
    incomplete: list[Finding] = field(default_factory=list)
    still_to_come: int = 0
    undrained: set[str] = field(default_factory=set)  # names


class _Size(NamedTuple):
    largest: int = 0
    held_by_bare_pod: bool = False
    shrank_at: float | None = None


class _Witnesses(NamedTuple):
    by_owner: Mapping[str, Pod]


def survey(pods: Sequence[Pod], query: Query, wait: Wait, scene: Scene) -> PodSet:
    """`pods` includes those that the set leaves out, which still point to their owners."""
    found = PodSet()
    for workload, matched in _workloads(pods, scene):
        owned = pods_of(workload, scene, among=matched) or OwnedPods(workload)
        if only_scaled(workload, owned.serving, wait, scene):
            found.scaled = True
            found.scaled_in |= added_since_pass(workload, matched, scene)
            continue
        found.workloads.append((workload, owned.serving))
        if wait.goal == "ready":
            remember_survivors(matched, scene)
        stale = stale_status(workload, wait)
        found.old |= {pod.uid for pod in (matched if stale else owned.old)}
        if wait.drain:  # the selector may match only the new ones
            every = pods_of(workload, scene) or owned
            found.undrained |= {pod.name for pod in (*every.old, *every.leaving)}
        if query.fields or not _covers(query, workload):
            continue
        if undone := _rolled_back(workload, owned, wait, scene):
            found.incomplete.append(undone)
            continue
        found.still_to_come += max(replicas_of(workload).desired - len(owned.serving), 0)
        if not wait.min_ready and (held := _incomplete(workload, owned, stale, wait, scene)):
            found.incomplete.append(held)
    return found


def awaits_replacement(findings: Sequence[Finding], wait: Wait, scene: Scene) -> Verdict | None:
    """No workload speaks for a bare pod, so its going must not complete the set at once."""
    size, was_held, gone_at = scene.recall(_Size) or _Size()
    if was_held and len(findings) < size and gone_at is None:
        gone_at = scene.now
    if len(findings) >= size:
        size, gone_at = len(findings), None
    held = any(f.verdict.state != "ready" and f.obj.owner is None for f in findings)
    scene.remember(_Size(size, held, gone_at))
    if gone_at is None or scene.reached(min(gone_at + _REPLACEMENT, scene.deadline(wait))):
        return None
    return waiting("a pod went before it was ready; looking out for its replacement")


def _workloads(pods: Sequence[Pod], scene: Scene) -> list[tuple[Obj, list[Pod]]]:
    # One pod of each owner is remembered: with Recreate, all of them are gone for a while.
    before = scene.recall(_Witnesses)
    witnesses = dict(before.by_owner) if before else {}
    groups = {group[0].owner.uid: group for group in by_owner(pods) if group[0].owner}
    witnesses.update((uid, group[0]) for uid, group in groups.items())
    scene.remember(_Witnesses(witnesses))
    workloads: dict[str, tuple[Obj, list[Pod]]] = {}
    for uid, witness in witnesses.items():
        if (workload := workload_of(witness, scene)) and not workload.deleting:
            workloads.setdefault(workload.uid, (workload, []))[1].extend(groups.get(uid, ()))
    return list(workloads.values())


def _covers(query: Query, workload: Obj) -> bool:
    """Does the selector match every pod that the workload makes?"""
    selector = parse_selector(query.labels)
    labels = as_map(dig(workload.spec, "template", "metadata", "labels"))
    # Controllers add labels of their own, which `key!=value` and `!key` can single pods out by.
    added = ("pod-template-hash", "controller-revision-hash", "pod-name", "pod-index")
    singles_out = any(key in query.labels and key not in labels for key in added)
    return selector.matches(labels) and not singles_out


def _rolled_back(workload: Obj, owned: OwnedPods, wait: Wait, scene: Scene) -> Finding | None:
    if undone := rollback.rolled_back(workload, wait, scene):
        return undone
    if not not_arrived(workload, wait):
        unready = islice((pod for pod in owned.current if not pod.ready), _PODS_TO_EXPLAIN)
        faults = [fault for pod in unready for fault in pod_faults(pod, wait, scene)]
        rollback.remember_revision(
            Finding(workload, wait, waiting(""), faults, owned.current), scene
        )
    return None


def _incomplete(
    workload: Obj, owned: OwnedPods, stale: str | None, wait: Wait, scene: Scene
) -> Finding | None:
    if stale:
        return Finding(workload, wait, waiting(stale, Cause.STALE_STATUS))
    replicas = replicas_of(workload)
    updated = min(replicas.updated, len(owned.current))
    if updated >= replicas.to_update and len(owned.serving) >= replicas.desired:
        return None
    rejected = admission.rejection(owned, wait, scene)
    message = f"has {updated + len(owned.held_back)} of its {replicas.desired} new pods"
    verdict = waiting(message)
    if stuck := stuck_on_old_pod(workload, owned):
        verdict = waiting(f"{message}; {stuck}", Cause.NEEDS_POD_DELETION)
    elif workload.spec.get("paused") is True:
        verdict = waiting(f"{message}, and is paused", Cause.PAUSED)
    return Finding(workload, wait, verdict, [rejected] if rejected else ())
