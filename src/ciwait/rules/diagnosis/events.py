"""What is wrong in the cluster's own words, and the events that add to it."""

from collections.abc import Iterator, Sequence

from ciwait.model.causes import Cause
from ciwait.model.kinds import CLAIM
from ciwait.model.objects import Obj
from ciwait.model.pods import Event, Pod
from ciwait.model.records import Detail
from ciwait.rules.diagnosis.case import MOST_OBJECTS, AboutFault, AboutHeld, Case
from ciwait.rules.kinds.claim import unbound_claims
from ciwait.rules.pods.faults.setup import SETUP_EVENTS
from ciwait.rules.pods.messages import (
    closed_port,
    gist,
    is_bare_error,
    is_probe_kill,
    without_pod_name,
)
from ciwait.rules.scene import Scene

_MOST_EVENTS = 6


def of_a_fault(about: AboutFault) -> Iterator[Detail]:
    objects = (about.finding.obj, about.fault.obj, *claims_in_the_way(about))
    concerned = {obj.uid: obj for obj in objects}
    return _events(list(concerned.values()), about.case, about.scene, about.fault.evidence)


def of_what_holds(about: AboutHeld) -> Iterator[Detail]:
    objects = [about.obj]
    if unready := about.unready_pod:
        objects.append(unready)
    elif about.case.assessment.cause == Cause.NOT_STABLE:
        # Pods that are ready again have only their events to show why they were not.
        objects += about.findings[0].pods[:MOST_OBJECTS]
    return _events(objects, about.case, about.scene)


def _events(objects: Sequence[Obj], case: Case, scene: Scene, quoted: str = "") -> Iterator[Detail]:
    has_died = any(fault.failures and fault.current for _, fault in case.faults)
    latest: dict[tuple[str, str], tuple[Obj, Event]] = {}
    for obj in objects:
        events = scene.events(obj)
        if events is None:
            yield Detail("events", "missing (they could not be read)")
            return
        for event in sorted(events, key=lambda event: event.last):
            # Why a claim is not bound is told in Normal events.
            is_unbound = obj.kind == CLAIM.name and obj.status.get("phase") != "Bound"
            telling = event.warning or is_probe_kill(event) or is_unbound
            repeats = (
                (quoted and (quoted in event.message or gist(quoted) == gist(event.message)))
                or event.message in case.assessment.message
                or is_bare_error(event)
                or (has_died and (event.reason == "BackOff" or is_probe_kill(event)))
            )
            # Probes are refused until a server listens. If that is the cause, it is quoted above.
            refused = event.reason == "Unhealthy" and closed_port(event.message)
            ordinary = refused and case.assessment.cause != Cause.NOT_STABLE
            if telling and not repeats and not ordinary and not _healed(event, obj, objects):
                latest[obj.uid, event.reason] = (obj, event)
    lines = [
        _line(obj, event)
        for obj, event in sorted(latest.values(), key=lambda pair: pair[1].last)[-_MOST_EVENTS:]
    ]
    if lines:
        yield Detail("events", "most recent", tuple(lines))


def _healed(event: Event, obj: Obj, related: Sequence[Obj]) -> bool:
    """Events stay for an hour, well into the next release."""
    if not isinstance(obj, Pod):
        made_since = (isinstance(o, Pod) and (o.created or 0) > event.last for o in related)
        return event.reason == "FailedCreate" and any(made_since)
    if event.reason == "FailedScheduling":
        return bool(obj.node)
    return event.reason in SETUP_EVENTS and obj.phase != "Pending"


def _line(obj: Obj, event: Event) -> str:
    times = f" (x{event.count})" if event.count > 1 else ""
    return f"{obj.ref} {event.reason}{times}: {without_pod_name(event.message)}"


def cause(about: AboutFault) -> Iterator[Detail]:
    fault = about.fault
    evidence = "" if fault.evidence == fault.summary else fault.evidence
    for container in fault.obj.containers if isinstance(fault.obj, Pod) else ():
        if container.spec.image in fault.summary:  # a runtime repeats it in every clause
            evidence = evidence.replace(f' "{container.spec.image}"', "")
    yield Detail("cause", fault.summary, tuple(evidence.splitlines()))


def earlier_deaths(about: AboutFault) -> Iterator[Detail]:
    """They have no diagnosis of their own, since the container is up again."""
    faults = (fault for _, fault in about.case.faults if fault.obj is about.fault.obj)
    for fault in faults:
        if fault.failures and not fault.active and fault.group != about.fault.group:
            yield Detail("earlier", fault.summary)


def claims_in_the_way(about: AboutFault) -> list[Obj]:
    fault = about.fault
    return unbound_claims(fault.obj, about.scene) if fault.cause == Cause.UNSCHEDULABLE else []
