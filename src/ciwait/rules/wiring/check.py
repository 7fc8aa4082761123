"""Which relations each kind has, and what their flaws mean for its verdict."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ciwait.model.assessment import Fault, Finding, Verdict, waiting
from ciwait.model.causes import Cause
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.scene import Scene, Stretch
from ciwait.rules.wiring import autoscalers, routes, services
from ciwait.rules.wiring.backends import GATEWAY_API
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity, Shortfall, Unchecked

_RELATIONS: dict[tuple[str, str], tuple[Callable[[Finding, Scene], Iterable[Flaw]], ...]] = {
    ("", "Service"): (services.to_pods, routes.to_address),
    ("networking.k8s.io", "Ingress"): (
        routes.to_services,
        routes.to_class_and_certificates,
        routes.to_address,
    ),
    (GATEWAY_API, "HTTPRoute"): (routes.to_services,),
    (GATEWAY_API, "GRPCRoute"): (routes.to_services,),
    ("autoscaling", "HorizontalPodAutoscaler"): (autoscalers.to_target,),
    ("policy", "PodDisruptionBudget"): (autoscalers.to_pods,),
}

# A flaw that lasts this long is told while workloads still start: it may be what holds them up.
_TOLD_AFTER = 10
_FLAWED = Stretch()


def with_wiring(finding: Finding, scene: Scene) -> Finding:
    obj, wait, verdict = finding.obj, finding.wait, finding.verdict
    is_outgoing = obj.deleting or verdict.cause == Cause.VERSION_NOT_ARRIVED
    if wait.goal != "ready" or is_outgoing or verdict.state == "failed":
        return finding
    for relation in _RELATIONS.get((obj.group, obj.kind), ()):
        for flaw in relation(finding, scene):
            apply_flaw(flaw, finding, scene)
    return finding


def apply_flaw(flaw: Flaw, finding: Finding, scene: Scene) -> None:
    match flaw:
        case Breakage() if finding.wait.fail_mode == "ignore":
            text = f"{flaw.headline}; {flaw.both_sides}" if flaw.quoted else flaw.both_sides
            apply_flaw(Oddity(text), finding, scene)
        case Breakage():
            finding.faults = (*finding.faults, _fault(flaw, finding, scene))
            _hold(finding, waiting(flaw.both_sides, flaw.cause))
        case Oddity(text, may_be_mended):
            if not may_be_mended or _is_worth_telling(scene.since(_FLAWED, text), scene):
                warnings = (*finding.verdict.warnings, text)
                finding.verdict = replace(finding.verdict, warnings=warnings)
        case Unchecked(text):
            finding.verdict = replace(finding.verdict, notes=(*finding.verdict.notes, text))
        case Shortfall(text, cause):
            scene.rolled_out_at()  # it follows the workloads, so none of them may hope for it
            _hold(finding, waiting(text, cause))


def _hold(finding: Finding, verdict: Verdict) -> None:
    finding.verdict = replace(verdict, warnings=finding.verdict.warnings)


def _fault(breakage: Breakage, finding: Finding, scene: Scene) -> Fault:
    cause, wait = breakage.cause, finding.wait
    since, rolled_out_at = scene.since(_FLAWED, (finding.obj.uid, cause)), scene.rolled_out_at()
    due = breakage.is_due
    if rolled_out_at is not None and not due:
        since_nothing_can_mend = max(since, rolled_out_at)
        due_at = since_nothing_can_mend + grace_for(cause, wait)
        if wait.grace is None and breakage.grace is not None:
            due_at = min(since_nothing_can_mend + breakage.grace, scene.deadline(wait))
        due = scene.reached(due_at)
    return Fault(
        cause,
        breakage.pod or finding.obj,
        "; ".join((breakage.both_sides, *breakage.evidence)),
        breakage.headline,
        breakage.container,
        "\n".join(breakage.quoted),
        log="current" if breakage.container and not breakage.quoted else "",
        is_linked=breakage.is_linked,
        due=due,
        quiet=not due and not _is_worth_telling(since, scene),
    )


def _is_worth_telling(since: float, scene: Scene) -> bool:
    return scene.rolled_out_at() is not None or scene.reached(since + _TOLD_AFTER)
