"""From the findings about a wait's objects to one assessment."""

from collections.abc import Sequence

from ciwait.model.assessment import Assessment, Finding, Verdict, excused, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import WORKLOADS, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.text import counted, some
from ciwait.rules.scene import Scene
from ciwait.rules.wait.pod_sets import PodSet, awaits_replacement


def combine(
    findings: list[Finding], pod_set: PodSet, wait: Wait, query: Query, scene: Scene
) -> Assessment:
    is_set = not query.name or len(findings) > 1
    # For workloads, min-ready is about each one's replicas and not about the set.
    share = wait.min_ready if (query.kind.group, query.kind.name) not in WORKLOADS else None
    needed = share.of(len(findings)) if share and is_set else len(findings)
    for finding in findings if pod_set.old else ():
        if finding.obj.uid in pod_set.old:
            _discount(finding, counts=not share)
    held = [finding for finding in findings if finding.verdict.state != "ready"]
    broken = [f for f in held if f.fails_its_wait or any(fault.due for fault in f.faults)]
    to_come = pod_set.still_to_come if share else 0
    if len(findings) + to_come - len(broken) >= needed:
        for finding in broken:
            finding.faults = excused(finding.faults)
        broken = [finding for finding in broken if finding.verdict.cause == Cause.FAIL_ON]
    passing = [finding for finding in findings if finding.verdict.state == "ready"]
    for finding in passing:
        finding.faults = excused(finding.faults) if finding.faults else ()
    ordered = sorted(held, key=lambda finding: not finding.fails_its_wait)
    ordered += pod_set.incomplete + passing
    broken += pod_set.incomplete
    if failure := next((f for f in broken if f.fails_its_wait), None):
        message = (f"{failure.obj.name}: " if is_set else "") + failure.verdict.message
        return Assessment("failed", message, failure.verdict.cause, findings=ordered)
    verdict = _set_verdict(ordered, len(passing), needed, pod_set, wait, scene) if is_set else None
    verdict = verdict or findings[0].verdict
    return Assessment(
        "ready" if verdict.state == "ready" else "waiting",
        verdict.message,
        verdict.cause,
        _gathered([(f, f.verdict.notes) for f in passing if f.verdict.notes], is_set),
        _gathered([(f, f.verdict.warnings) for f in findings if f.verdict.warnings], is_set),
        final=bool(findings) and all(finding.verdict.final for finding in findings),
        findings=ordered,
    )


def _discount(finding: Finding, *, counts: bool) -> None:
    """A pod of an old revision cannot fail the wait, nor count towards min-ready."""
    finding.faults = ()
    if finding.verdict.state == "failed" or not counts:
        finding.verdict = waiting("of an old revision")


def _set_verdict(
    ordered: Sequence[Finding], passing: int, needed: int, pod_set: PodSet, wait: Wait, scene: Scene
) -> Verdict:
    own = [finding for finding in ordered if finding not in pod_set.incomplete]
    replacement = awaits_replacement(own, wait, scene) if own and own[0].obj.kind == "Pod" else None
    word = "ready" if wait.goal == "ready" else "met" if wait.checks else "found"
    tally = f"{passing}/{len(own)} {word}" + (f", {needed} needed" if needed != len(own) else "")
    if passing < needed or pod_set.incomplete:
        held = [finding for finding in ordered if finding.verdict.state != "ready"]
        cause = held[0].verdict.cause if held else Cause.TOO_FEW
        return waiting(f"{tally} ({_what_holds(held)})" if held else tally, cause)
    if len(own) < wait.count and not pod_set.scaled:
        return waiting(f"{len(own)} of at least {wait.count} found", Cause.TOO_FEW)
    return replacement or Verdict("ready", tally)


def _what_holds(held: Sequence[Finding]) -> str:
    groups: dict[tuple[str, str], list[Obj]] = {}
    for finding in held:
        groups.setdefault((finding.obj.kind, finding.verdict.message), []).append(finding.obj)
    parts = [
        f"{objs[0].ref if len(objs) == 1 else counted(len(objs), kind.lower())}: {message}"
        for (kind, message), objs in sorted(groups.items(), key=lambda g: (-len(g[1]), g[0]))
    ]
    return "; ".join(parts[:4]) + ("; …" if len(parts) > 4 else "")


def _gathered(texts: Sequence[tuple[Finding, tuple[str, ...]]], is_set: bool) -> tuple[str, ...]:
    names: dict[str, list[str]] = {}
    for finding, own in texts:
        for text in own:
            names.setdefault(text, []).append(finding.obj.name)
    return tuple(f"{some(sorted(n))}: {text}" if is_set else text for text, n in names.items())
