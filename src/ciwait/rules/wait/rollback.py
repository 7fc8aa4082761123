"""A release that is undone during the wait has failed, however healthy the old one is.

Only a gated revision can be undone: one that the wait names, or whose pods are new. Going back
from any other is a deploy like the next, such as a revert that a GitOps controller applies late.
"""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from ciwait.model.assessment import Finding, excused, failed
from ciwait.model.causes import Cause
from ciwait.model.images import images_of
from ciwait.model.kinds import CONTROLLER_REVISION, DEPLOYMENT, REPLICA_SET
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import dig
from ciwait.model.text import some
from ciwait.rules.kinds.deployment import template_of
from ciwait.rules.kinds.table import pods_of, workload_rules
from ciwait.rules.objects.readiness import stale_status
from ciwait.rules.pods.revisions import RECENT, REVISION_HASH, TEMPLATE_HASH, OwnedPods, children
from ciwait.rules.scene import SETTLING, FirstValue, Scene
from ciwait.rules.wait.explicit_checks import seeks_health
from ciwait.rules.wait.matching import image_drift

_FIRST_SEEN = FirstValue[float]()


class _Revision(NamedTuple):
    finding: Finding  # the latest that showed a fault, else the first
    was_observed: bool
    is_gated: bool
    earlier: Set[str]  # the hashes of the old pods that it found


class _Replaced(NamedTuple):
    revision: _Revision
    at: float


def remember_revision(finding: Finding, scene: Scene) -> None:
    """For each finding on a workload that has the version that its wait names."""
    obj, wait = finding.obj, finding.wait
    known = scene.recall(_Revision, obj.uid)
    # In `kubectl apply && kubectl set image`, the first template is not the release.
    may_change = scene.deploy and not known
    if may_change and not scene.reached(scene.first(_FIRST_SEEN, obj.uid, scene.now) + SETTLING):
        return
    if known and known.was_observed and _same_template(known.finding.obj, obj):
        if any(not fault.quiet for fault in finding.faults):
            scene.remember(known._replace(finding=finding), obj.uid)
    elif workload_rules(obj).rolls_out and _asks_for_health(obj, wait):
        scene.remember(_new_revision(finding, scene), obj.uid)


def rolled_back(obj: Obj, wait: Wait, scene: Scene) -> Finding | None:
    """With the faults of the revision that was undone, whose pods may be gone by now."""
    known, replaced = scene.recall(_Revision, obj.uid), scene.recall(_Replaced, obj.uid)
    is_news = not replaced or replaced.revision is not known
    if known and is_news and not _same_template(known.finding.obj, obj):
        scene.remember(replaced := _Replaced(known, scene.now), obj.uid)
    if not replaced or not replaced.revision.is_gated:
        return None
    undone = replaced.revision.finding
    if _same_template(undone.obj, obj) or not _is_earlier(obj, replaced, wait, scene):
        return None
    verdict = failed(_describe(undone.obj, obj), Cause.ROLLED_BACK)
    return Finding(
        obj, wait, verdict, excused(undone.faults), undone.pods, revision=undone.revision
    )


def _new_revision(finding: Finding, scene: Scene) -> _Revision:
    owned = pods_of(finding.obj, scene) or OwnedPods(finding.obj)
    current, old = owned.current, owned.old + owned.leaving
    observed = not stale_status(finding.obj, finding.wait)
    if not observed:  # its controller has made no pod of it yet
        current, old = [], old + current
    earlier = _hashes(old) - _hashes(current)
    return _Revision(finding, observed, _is_gated(finding, current, scene), earlier)


def _asks_for_health(obj: Obj, wait: Wait) -> bool:
    """Any other check may be waiting for the rollback itself."""
    asks = wait.goal == "ready" or bool(wait.checks)
    return asks and all(seeks_health(check, obj) for check in wait.checks)


def _is_gated(finding: Finding, pods: Sequence[Pod], scene: Scene) -> bool:
    obj, wait = finding.obj, finding.wait
    if wait.image or wait.generation is not None:
        return True
    if wait.manifest_images:
        return not any(image_drift(obj, wait))
    if not pods:  # they are yet to come, unless it is scaled to zero
        return finding.verdict.state != "ready"
    return all((pod.created or 0) >= scene.started - RECENT for pod in pods)


def _is_earlier(obj: Obj, replaced: _Replaced, wait: Wait, scene: Scene) -> bool:
    owned = None if stale_status(obj, wait) else pods_of(obj, scene)
    if owned and _hashes(owned.current) & replaced.revision.earlier:
        return True
    history = children(
        REPLICA_SET if obj.kind == DEPLOYMENT.name else CONTROLLER_REVISION, obj, scene
    )
    restored = _first_made(obj, history)
    undone = _first_made(replaced.revision.finding.obj, history)
    # Times have whole seconds, so a tie may also be a fix that followed at once.
    return bool(restored and undone and restored <= min(undone, replaced.at - 1))


def _first_made(workload: Obj, history: Iterable[Obj]) -> float | None:
    """A controller reuses its record of a template when that template comes back."""
    for record in history:
        spec = dig(record.raw, "data", "spec") or record.spec
        if template_of(spec) == template_of(workload.spec):
            return record.created
    return None


def _same_template(one: Obj, other: Obj) -> bool:
    return bool(one.spec.get("template") == other.spec.get("template"))


def _hashes(pods: Iterable[Pod]) -> set[str]:
    labels = (pod.labels.get(TEMPLATE_HASH) or pod.labels.get(REVISION_HASH) for pod in pods)
    return set(filter(None, labels))


def _describe(undone: Obj, restored: Obj) -> str:
    before, after = ({image for _, image in images_of(obj)} for obj in (undone, restored))
    if before - after and after - before:
        change = f"from {some(sorted(before - after))} to {some(sorted(after - before))}"
    else:
        change = f"from a pod template with {some(sorted(before))} to an earlier one"
    return f"rolled back during the run, {change}"
