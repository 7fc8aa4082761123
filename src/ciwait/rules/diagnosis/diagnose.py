"""Why a wait did not pass, for someone who has no access to the cluster."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ciwait.model.assessment import DELETED, STILL_RUNNING, Assessment, Fault, Finding, merge
from ciwait.model.causes import Cause
from ciwait.model.kinds import CLAIM, JOB
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Event, Pod
from ciwait.model.query import LogExcerpt, Query
from ciwait.model.records import Detail, Diagnosis
from ciwait.model.words import counted, some
from ciwait.rules.diagnosis.near_misses import near_misses, rejected_below
from ciwait.rules.objects.readiness import is_custom
from ciwait.rules.pods.descriptions import describe_all
from ciwait.rules.pods.faults.restarts import is_probe_kill
from ciwait.rules.pods.faults.setup import SETUP_EVENTS
from ciwait.rules.pods.messages import closed_port, gist
from ciwait.rules.scene import Scene

_MOST_CAUSES = 4
_MOST_EVENTS = 6
_MOST_OBJECTS = 10
_BARE_ERROR = re.compile(r"Error: \w+")  # follows the event that has the detail
_POD_AND_UID = re.compile(r" in pod \S+_\S+\([\w-]+\)$")


@dataclass(frozen=True, slots=True)
class Case:
    wait: Wait
    query: Query
    context: str
    assessment: Assessment
    faults: Sequence[tuple[Finding, Fault]]
    logs: Mapping[tuple[str, str, str], LogExcerpt]  # by fault group
    timed_out: str = ""  # how: "timed out after 5m"
    cause: Cause | None = None  # where the engine knows better than the assessment
    put_off: str = ""


def diagnose(case: Case, scene: Scene) -> tuple[Diagnosis, ...]:
    assessment = case.assessment
    owners = {id(fault): finding for finding, fault in case.faults}
    groups = merge(fault for _, fault in case.faults)
    if case.timed_out and assessment.cause != Cause.NOT_STABLE:
        groups.sort(key=lambda group: not group[0].current)  # not what it has got over
    lead = groups[0][0] if groups else None
    by_fault = assessment.state != "failed" and not case.cause
    if (
        lead
        and by_fault
        and lead.cause != STILL_RUNNING
        and (lead.due or lead.current or case.put_off or assessment.cause == Cause.NOT_STABLE)
    ):
        cause, what = lead.cause, lead.headline
    elif assessment.state == "failed":
        cause, what = assessment.cause or Cause.RESOURCE_FAILED, f"failed: {assessment.message}"
    else:
        cause, what = case.cause or assessment.cause or Cause.NOT_READY, assessment.message
    if case.timed_out:
        what = f"{case.timed_out}: {'it ' if lead and what == lead.headline else ''}{what}"
    finding = owners[id(lead)] if lead else next(iter(assessment.findings), None)
    details = list(_about_the_wait(case, finding, what))
    if lead and finding:
        details += _about_a_fault(groups[0], finding, case, scene)
    else:
        details += _about_the_objects(case, scene)
    others = [
        Diagnosis(
            group[0].cause,
            f"{case.wait.name} {group[0].headline}",
            tuple(_about_a_fault(group, owners[id(group[0])], case, scene)),
        )
        for group in groups[1:_MOST_CAUSES]
        if group[0].active and not group[0].quiet
    ]
    return (Diagnosis(cause, f"{case.wait.name} {what}", tuple(details)), *others)


def kubectl(context: str, namespace: str, *arguments: str) -> Detail:
    where = ("--context", context) * bool(context) + ("-n", namespace) * bool(namespace)
    return Detail("next", shlex.join(("kubectl", *where, *arguments)))


def _about_the_wait(case: Case, finding: Finding | None, headline: str) -> Iterator[Detail]:
    wait, assessment = case.wait, case.assessment
    revision = f"rollout revision {finding.revision}" if finding and finding.revision else ""
    if wait.location and wait.location.line:
        yield Detail("wait", ", ".join(filter(None, (str(wait.location), revision))))
    elif revision:
        yield Detail("wait", revision)
    if case.timed_out and assessment.message not in headline:
        yield Detail("state", assessment.message)
    if case.put_off:
        yield Detail("put off", case.put_off)
    for note in assessment.notes:
        if note.startswith("left out"):
            yield Detail("note", note)
    if assessment.cause == Cause.JOB_FAILED and finding and wait.origin != "wait":
        yield from _skip_advice(finding)


def _skip_advice(finding: Finding) -> Iterator[Detail]:
    if finding.verdict.notes:
        skip = shlex.quote(f"job/{finding.obj.name}")
        yield Detail("note", f"it {finding.verdict.notes[0]}: `--skip {skip}` leaves it out")


def _about_a_fault(
    group: Sequence[Fault], finding: Finding, case: Case, scene: Scene
) -> Iterator[Detail]:
    fault = group[0]
    obj = fault.obj
    if isinstance(obj, Pod):
        yield Detail("pods", _affected(group, finding, case))
    elif finding.old_ready:
        yield Detail("pods", f"{counted(finding.old_ready, 'old pod')} still ready")
    evidence = "" if fault.evidence == fault.summary else fault.evidence
    yield Detail("cause", fault.summary, tuple(evidence.splitlines()))
    if excerpt := case.logs.get(fault.group):
        yield _log(excerpt, fault)
    claims = _unbound_claims(obj, scene) if fault.cause == Cause.UNSCHEDULABLE else []
    if claims:
        yield Detail("claims", f"{some([claim.name for claim in claims])}: not bound")
    concerned = {o.uid: o for o in (finding.obj, obj, *claims)}
    yield from _events(list(concerned.values()), case, scene, fault.evidence)
    if fault.log and not obj.deleting:
        # By the time anyone runs it, a container that restarts has done so.
        restarts = fault.failures and isinstance(obj, Pod) and obj.restart_policy != "Never"
        arguments = ("logs", obj.name, "-c", fault.container, *["--previous"] * bool(restarts))
        yield kubectl(case.context, obj.namespace, *arguments)
    else:
        yield _describe(finding.obj if obj.deleting else obj, case)


def _unbound_claims(pod: Obj, scene: Scene) -> list[Obj]:
    """The scheduler does not say which they are, nor why."""
    names = pod.claims if isinstance(pod, Pod) else ()
    claims = (scene.get(CLAIM, pod.namespace, name) for name in names)
    return [claim for claim in claims if claim and claim.status.get("phase") != "Bound"]


def _affected(group: Sequence[Fault], finding: Finding, case: Case) -> str:
    names = sorted({fault.obj.name for fault in group})
    total = max(sum(len(each.pods) for each in case.assessment.findings), len(names))
    text = some(names)
    if total > 1:
        text = f"{len(names)} of {total} {'new ' * bool(finding.old_ready)}pods ({text})"
    if failures := group[0].failures:
        equal = all(fault.failures == failures for fault in group)
        each = " each" if len(group) > 1 and equal else ""
        text += f", {'' if equal else 'up to '}{counted(failures, 'failure')}{each}"
    if finding.old_ready:
        text += f"; {counted(finding.old_ready, 'old pod')} still ready"
    return text


def _log(excerpt: LogExcerpt, fault: Fault) -> Detail:
    source = f"{excerpt.pod}, container {excerpt.container}"
    if not excerpt.lines:
        return Detail("logs", f"{source}: {excerpt.missing}")
    return Detail("logs", source + (", last run" if fault.failures else ""), excerpt.lines)


def _about_the_objects(case: Case, scene: Scene) -> Iterator[Detail]:
    query = case.query
    held = [finding for finding in case.assessment.findings if finding.verdict.state != "ready"]
    held = held or list(case.assessment.findings[:1])
    if not held:
        never_seen = not case.assessment.notes and DELETED not in case.assessment.message
        if case.assessment.cause == Cause.NOT_FOUND and never_seen:
            yield from (Detail("near", miss) for miss in near_misses(query, scene))
            if query.kind == JOB:
                yield Detail("note", "if it has already run and been cleaned up: result unknown")
        labels = ["--show-labels"] * bool(query.labels)
        yield kubectl(case.context, query.namespace, "get", query.kind.qualified, *labels)
        return
    if len(held) > 1:
        listed = tuple(f"{f.obj.ref}: {f.verdict.message}" for f in held[:_MOST_OBJECTS])
        yield Detail("held by", counted(len(held), "object"), listed)
    obj = held[0].obj
    unready = next((pod for pod in held[0].pods if not pod.ready and pod is not obj), None)
    if unready:
        yield Detail("pods", describe_all((pod for pod in held[0].pods if not pod.ready), scene))
        if unready.node and not unready.condition("Initialized"):
            yield Detail("node", f"{unready.node} has not reported on {unready.name}")
    elif is_custom(obj.group):
        yield from (Detail("pods", why) for why in rejected_below(obj, scene))
    # Pods that are ready again have only their events to show why they were not.
    unstable = held[0].pods[:_MOST_OBJECTS] if case.assessment.cause == Cause.NOT_STABLE else ()
    yield from _events([obj, *([unready] if unready else unstable)], case, scene)
    yield _describe(unready or obj, case)


def _describe(obj: Obj, case: Case) -> Detail:
    kind = case.query.kind
    word = kind.qualified if obj.kind == kind.name and "." in kind.group else obj.kind.lower()
    return kubectl(case.context, obj.namespace, "describe", word, obj.name)


def _healed(event: Event, obj: Obj, related: Sequence[Obj]) -> bool:
    """Events stay for an hour, well into the next release."""
    if not isinstance(obj, Pod):
        made_since = (isinstance(o, Pod) and (o.created or 0) > event.last for o in related)
        return event.reason == "FailedCreate" and any(made_since)
    if event.reason == "FailedScheduling":
        return bool(obj.node)
    return event.reason in SETUP_EVENTS and obj.phase != "Pending"


def _events(objects: Sequence[Obj], case: Case, scene: Scene, quoted: str = "") -> Iterator[Detail]:
    latest: dict[tuple[str, str], tuple[Obj, Event]] = {}
    for obj in objects:
        events = scene.events(obj)
        if events is None:
            yield Detail("events", "missing (they could not be read)")
            return
        for event in sorted(events, key=lambda event: event.last):
            telling = (
                event.warning or is_probe_kill(event) or event.reason == "WaitForFirstConsumer"
            )
            repeats = (
                (quoted and (quoted in event.message or gist(quoted) == gist(event.message)))
                or event.message in case.assessment.message
                or _BARE_ERROR.fullmatch(event.message)
            )
            # Probes are refused until a server listens. If that is the cause, it is quoted above.
            refused = event.reason == "Unhealthy" and closed_port(event.message)
            ordinary = refused and case.assessment.cause != Cause.NOT_STABLE
            if telling and not repeats and not ordinary and not _healed(event, obj, objects):
                latest[obj.uid, event.reason] = (obj, event)
    lines = [
        f"{obj.ref} {event.reason}{f' (x{event.count})' * (event.count > 1)}: "
        + _POD_AND_UID.sub("", event.message)
        for obj, event in sorted(latest.values(), key=lambda pair: pair[1].last)[-_MOST_EVENTS:]
    ]
    if lines:
        yield Detail("events", "most recent", tuple(lines))
