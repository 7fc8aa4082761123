"""Where the wait comes from, and how it stood at its end."""

import shlex
from collections.abc import Iterator

from ciwait.model.causes import Cause
from ciwait.model.kinds import CLAIM, NAMESPACE, POD, Query
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod, is_job, is_workload
from ciwait.model.records import Detail
from ciwait.model.text import counted
from ciwait.rules.diagnosis.case import MOST_OBJECTS, AboutHeld, AboutWait, Lookups
from ciwait.rules.kinds.simple import kinds_that_remain
from ciwait.rules.kinds.table import rules_of

_NOT_MERELY_OLD = (
    Cause.NEW_ERRORS,
    Cause.CALLER_BROKEN,
    Cause.NOT_LISTENING,
    Cause.NEEDS_POD_DELETION,
)


def origin(about: AboutWait) -> Iterator[Detail]:
    location, finding = about.case.wait.location, about.finding
    revision = f"rollout revision {finding.revision}" if finding and finding.revision else ""
    if location and (location.line or about.case.wait.origin == "manifest"):
        yield Detail("wait", ", ".join(filter(None, (str(location), revision))))
    elif revision:
        yield Detail("wait", revision)


def last_state(about: AboutWait) -> Iterator[Detail]:
    message = about.case.assessment.message
    if about.case.timed_out and message not in about.headline:
        yield Detail("state", message)


def put_off(about: AboutWait) -> Iterator[Detail]:
    if about.case.put_off:
        yield Detail("put off", about.case.put_off)


def left_out(about: AboutWait) -> Iterator[Detail]:
    for note in about.case.assessment.left_out:
        yield Detail("note", note)


def advice(about: AboutWait) -> Iterator[Detail]:
    case, finding = about.case, about.finding
    if finding and (
        text := rules_of(finding.obj).advice(finding, case.assessment.cause, case.wait)
    ):
        yield Detail("note", text)


def min_ready(about: AboutWait) -> Iterator[Detail]:
    finding = about.finding
    pods = finding.pods if finding and is_workload(finding.obj) else ()
    ready = sum(pod.ready for pod in pods)
    is_only_unready = all(fault.cause == Cause.READINESS_PROBE for _, fault in about.case.faults)
    if 0 < ready < len(pods) and about.case.faults and is_only_unready:
        text = f"if only an elected leader is meant to be ready, set `min-ready: {ready}`"
        yield Detail("note", text)


def broken_before(about: AboutWait) -> Iterator[Detail]:
    """It still fails, or a failed deploy would turn green by being run again."""
    case, scene = about.case, about.scene
    faults = (f for _, f in case.faults if not f.quiet and f.cause not in _NOT_MERELY_OLD)
    pods = [fault.obj for fault in faults if isinstance(fault.obj, Pod)]
    workload = about.finding.obj if about.finding else None
    if not (case.wait.was_deployed and not case.wait.is_bystander and pods and workload) or is_job(
        workload
    ):
        return
    began = scene.deploy.began if scene.deploy else scene.started
    if all((pod.created or 0) < int(began) for pod in pods):
        skip = shlex.quote(workload.ref.lower())
        text = "this deploy did not change it: the pods that fail were there before"
        yield Detail("note", f"{text}. `--skip {skip}` leaves it out")


def held_by(about: AboutHeld) -> Iterator[Detail]:
    if len(held := about.findings) > 1:
        listed = tuple(f"{f.obj.ref}: {f.verdict.message}" for f in held[:MOST_OBJECTS])
        yield Detail("held by", counted(len(held), "object"), listed)


def holders(about: AboutHeld) -> Iterator[Detail]:
    obj, lookups = about.obj, about.case.lookups
    find = {NAMESPACE.name: _in_namespace, CLAIM.name: _using_claim}.get(obj.kind)
    if obj.deleting and find and (lines := list(find(obj, lookups))):
        yield Detail("held by", counted(len(lines), "object"), tuple(lines[:MOST_OBJECTS]))


def _in_namespace(namespace: Obj, lookups: Lookups) -> Iterator[str]:
    remaining = kinds_that_remain(namespace)
    kinds = {kind.qualified: kind for kind in lookups.kinds() if kind.qualified in remaining}
    for kind in list(kinds.values())[:MOST_OBJECTS]:
        for each in lookups.find(Query(kind, namespace.name)) or ():
            held = f"has the finalizer {', '.join(each.finalizers)}"
            yield f"{each.ref} {held if each.finalizers else 'is still there'}"


def _using_claim(claim: Obj, lookups: Lookups) -> Iterator[str]:
    for pod in lookups.find(Query(POD, claim.namespace)) or ():
        if isinstance(pod, Pod) and claim.name in pod.claims:
            yield f"{pod.ref} uses it"
