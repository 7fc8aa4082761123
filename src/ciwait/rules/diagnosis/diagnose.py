"""Why a wait did not pass, for someone who has no access to the cluster."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from ciwait.expr.wording import shorten
from ciwait.logs.excerpt.choice import telling
from ciwait.model.assessment import Fault, merge
from ciwait.model.causes import Cause
from ciwait.model.kinds import POD, Query
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.questions import WROTE_NOTHING
from ciwait.model.records import Detail, Diagnosis
from ciwait.rules.diagnosis import (
    changes,
    events,
    missing_config,
    near_misses,
    pod_spec,
    pods,
    scheduling,
    wait_state,
    way_back,
)
from ciwait.rules.diagnosis.case import AboutFault, AboutHeld, AboutWait, Case, kubectl
from ciwait.rules.scene import Scene


def for_a_fault(about: AboutFault) -> Iterator[Detail]:
    fault, obj = about.fault, about.fault.obj
    if fault.cause == Cause.NEEDS_POD_DELETION:
        yield kubectl(about.case.context, obj.namespace, "delete", "pod", obj.name)
        return
    if isinstance(obj, Pod) and _is_gone(about):
        yield kubectl(about.case.context, obj.namespace, "get", "events")
        return
    log = about.case.logs.get(fault.group)
    has_a_log = fault.log or fault.cause in (Cause.NEW_ERRORS, Cause.CALLER_BROKEN)
    if not has_a_log or obj.deleting or (log and log.missing == WROTE_NOTHING and not log.lines):
        yield _describe(about.finding.obj if obj.deleting else obj, about.case)
        return
    arguments = ["logs", obj.name, "-c", fault.container]
    # By the time anyone runs it, a container that restarts has done so.
    if fault.failures and isinstance(obj, Pod) and obj.restart_policy != "Never":
        arguments.append("--previous")
    yield kubectl(about.case.context, obj.namespace, *arguments)


def _is_gone(about: AboutFault) -> bool:
    """Or about to go, as a hook with that policy does."""
    pod, owner = about.fault.obj, about.finding.obj
    policy = owner.annotations.get("helm.sh/hook-delete-policy", "")
    policy += owner.annotations.get("argocd.argoproj.io/hook-delete-policy", "")
    found = about.case.lookups.find(Query(POD, pod.namespace, pod.name, whole=True))
    return "failed" in policy.lower() or (found is not None and not found)


def for_what_holds(about: AboutHeld) -> Iterator[Detail]:
    yield _describe(about.unready_pod or about.obj, about.case)


def for_no_match(about: AboutWait) -> Iterator[Detail]:
    query = about.case.query
    labels = ["--show-labels"] if query.labels else []
    yield kubectl(about.case.context, query.namespace, "get", query.kind.qualified, *labels)


def _describe(obj: Obj, case: Case) -> Detail:
    kind = case.query.kind
    word = kind.qualified if obj.kind == kind.name and "." in kind.group else obj.kind.lower()
    return kubectl(case.context, obj.namespace, "describe", word, obj.name)


__all__ = ["Case", "diagnose"]

_About = TypeVar("_About")
Sections = Sequence[Callable[[_About], Iterable[Detail]]]

# A diagnosis has the sections of the wait, and then those of one of the other three lists.
_OF_THE_WAIT: Sections[AboutWait] = (
    wait_state.origin,
    wait_state.last_state,
    lambda about: about.case.assessment.exchange,
    wait_state.put_off,
    wait_state.left_out,
    wait_state.advice,
    wait_state.min_ready,
    wait_state.broken_before,
    changes.since_last_ready,
)
_OF_A_FAULT: Sections[AboutFault] = (
    pods.affected,
    pod_spec.image,
    events.cause,
    events.earlier_deaths,
    pod_spec.probe,
    scheduling.demands,
    missing_config.nearest,
    missing_config.nearest_account,
    pods.first_failure,
    pods.excerpt,
    near_misses.near_services,
    scheduling.of_a_fault,
    events.of_a_fault,
    for_a_fault,
)
_OF_WHAT_HOLDS: Sections[AboutHeld] = (
    wait_state.held_by,
    pods.not_ready,
    wait_state.holders,
    scheduling.of_what_holds,
    events.of_what_holds,
    for_what_holds,
)
_OF_NO_MATCH: Sections[AboutWait] = (
    near_misses.suggestions,
    for_no_match,
)

_MOST_CAUSES, _LONGEST_ERROR = 4, 200
# All that a Job's controller knows. Its log has the reason.
_OUT_OF_ATTEMPTS = re.compile(
    r"(BackoffLimitExceeded: )?Job has reached the specified backoff limit"
)


def diagnose(case: Case, scene: Scene) -> tuple[Diagnosis, ...]:
    findings = case.assessment.findings
    owners = {id(fault): finding for finding, fault in case.faults}
    groups = merge(fault for _, fault in case.faults)
    if case.timed_out and case.assessment.cause != Cause.NOT_STABLE:
        # Not what it has got over, and a death before the probe that it makes fail.
        groups.sort(key=lambda g: (not _still_matters(g[0]), g[0].cause == Cause.READINESS_PROBE))
    faults = [AboutFault(case, scene, owners[id(g[0])], g) for g in groups[:_MOST_CAUSES]]
    lead = faults[0] if faults else None
    cause, what = _headline(case, lead.fault if lead else None)
    about_wait = AboutWait(case, scene, lead.finding if lead else next(iter(findings), None), what)
    details = _details(_OF_THE_WAIT, about_wait)
    if lead:
        details += _details(_OF_A_FAULT, lead)
    elif findings:
        held = [finding for finding in findings if finding.verdict.state != "ready"]
        details += _details(_OF_WHAT_HOLDS, AboutHeld(case, scene, held or findings[:1]))
    else:
        details += _details(_OF_NO_MATCH, about_wait)
    details = (*details[:-1], *way_back.sections(about_wait), *details[-1:])  # `next` stays last
    others = [
        Diagnosis(
            about.fault.cause,
            f"{case.wait.name} {about.fault.headline}",
            _details(_OF_A_FAULT, about),
        )
        for about in faults[1:]
        if about.fault.active and not about.fault.quiet
    ]
    return (Diagnosis(cause, f"{case.wait.name} {what}", details), *others)


def _still_matters(fault: Fault) -> bool:
    """A container at its memory limit can hang for long between two kills."""
    unready = isinstance(fault.obj, Pod) and not fault.obj.ready
    return fault.current or (fault.cause == Cause.OOM_KILLED and unready and not fault.quiet)


def _details(sections: Sections[_About], about: _About) -> tuple[Detail, ...]:
    return tuple(detail for section in sections for detail in section(about))


def _headline(case: Case, lead: Fault | None) -> tuple[Cause, str]:
    """The cause, and the words that follow the wait's name."""
    assessment = case.assessment
    by_fault = assessment.state != "failed" and not case.cause
    if (
        lead
        and by_fault
        and not lead.blameless
        and (
            lead.due or _still_matters(lead) or case.put_off or assessment.cause == Cause.NOT_STABLE
        )
    ):
        cause, what = lead.cause, lead.headline
    elif assessment.state == "failed":
        cause, what = assessment.cause or Cause.RESOURCE_FAILED, f"failed: {assessment.message}"
        log = case.logs.get(lead.group) if lead and lead.failures else None
        if log and (error := "".join(telling(log.lines)).strip()):
            what = _OUT_OF_ATTEMPTS.sub(lambda _: shorten(error, _LONGEST_ERROR), what)
    else:
        cause, what = case.cause or assessment.cause or Cause.NOT_READY, assessment.message
    if case.timed_out:
        what = f"{case.timed_out}: {'it ' if lead and what == lead.headline else ''}{what}"
    return cause, what
