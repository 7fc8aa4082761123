"""A HorizontalPodAutoscaler or a PodDisruptionBudget, and the workload that it governs."""

from collections.abc import Iterator

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import DEPLOYMENT, POD, STATEFUL_SET, Kind, Query, built_in
from ciwait.model.objects import TO_REACT, Obj, group_of
from ciwait.model.pods import is_workload
from ciwait.model.shapes import as_count, as_map, as_number, as_text
from ciwait.rules.kinds.table import replicas_of
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity, Shortfall, other_names
from ciwait.rules.wiring.pod_templates import all_templates, templates_at_hand

_NOTHING_TO_SCALE = "has nothing to scale"


def to_target(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    autoscaler = finding.obj
    reference = as_map(autoscaler.spec.get("scaleTargetRef"))
    word, name = as_text(reference.get("kind")), as_text(reference.get("name"))
    if not name:
        return
    version, able = as_text(reference.get("apiVersion")), autoscaler.condition("AbleToScale")
    served = scene.snapshot.kind_of(group_of(version), word)
    kind = served or built_in(word)
    found = scene.snapshot.find(Query(kind, autoscaler.namespace, name)) if kind else None
    if scene.snapshot.loading:
        return
    if kind and found is not None and not found:
        yield _missing(f"{word}/{name}", tuple(_near(kind, autoscaler.namespace, name, scene)))
    elif able and able.false and able.reason == "FailedGetScale":
        both_sides = f"its controller cannot find {word}/{name} in {version or 'the core group'}"
        yield Breakage(Cause.SCALE_TARGET_NOT_FOUND, _NOTHING_TO_SCALE, both_sides, (able.message,))
    elif not (served or able) and not scene.reached(_reported_by(finding, scene)):
        # Its definition may have come since the kinds were read, so the controller must agree.
        yield Shortfall(f"the cluster serves no {word} in {version}", Cause.NO_STATUS)
    elif found and not scene.is_excused(found[0]):
        yield from _below_minimum(autoscaler, found[0])


def _reported_by(finding: Finding, scene: Scene) -> float:
    return min((finding.obj.created or 0) + TO_REACT, scene.deadline(finding.wait))


def _missing(target: str, evidence: tuple[str, ...]) -> Breakage:
    return Breakage(
        Cause.SCALE_TARGET_NOT_FOUND,
        _NOTHING_TO_SCALE,
        f"scales {target}, which does not exist",
        evidence,
    )


def _near(kind: Kind, namespace: str, name: str, scene: Scene) -> Iterator[str]:
    yield from other_names(kind, namespace, name, scene)
    for other in (DEPLOYMENT, STATEFUL_SET):
        if found := scene.snapshot.find_if_allowed(Query(other, namespace, name)):
            yield f"there is a {found[0].ref}"


def _below_minimum(autoscaler: Obj, target: Obj) -> Iterator[Shortfall]:
    if target.spec.get("replicas") == 0:  # which turns the autoscaler off
        return
    minimum, serving = as_count(autoscaler.spec.get("minReplicas"), 1), _serving(target)
    if serving is not None and serving < minimum:
        text = f"minReplicas is {minimum}; {target.ref} has {serving} available"
        yield Shortfall(text, Cause.TOO_FEW)


def _serving(target: Obj) -> int | None:
    """None for a custom resource that does not say."""
    if is_workload(target):
        return replicas_of(target).available
    counts = (as_number(target.status.get(key)) for key in ("availableReplicas", "readyReplicas"))
    return next((count for count in counts if count is not None), None)


def to_pods(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    budget, namespace = finding.obj, finding.obj.namespace
    selector = selector_from_spec(budget.spec.get("selector"))
    if not selector or budget.status.get("expectedPods"):
        return
    at_hand = templates_at_hand(namespace, scene)
    if any(selector.matches(each.labels) for each in at_hand) or scene.snapshot.loading:
        return
    pods = scene.snapshot.find_if_allowed(Query(POD, namespace, labels=str(selector)))
    if pods is None or pods or scene.snapshot.loading:
        return
    if not any(selector.matches(each.labels) for each in all_templates(namespace, scene).found):
        yield Oddity(f"protects no pod: it selects {selector}, which no pod or workload has")
