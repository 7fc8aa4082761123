"""What keeps a pod's containers from starting: scheduling, volumes, images and configuration."""

from collections.abc import Iterator
from dataclasses import replace

from ciwait.logs.signatures import has_no_command
from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.kinds import CLAIM, STORAGE_CLASS, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Event, Pod
from ciwait.model.shapes import as_text
from ciwait.rules.pods.descriptions import is_creating
from ciwait.rules.pods.faults import images
from ciwait.rules.pods.faults.attempts import RETRY, Attempts, attempts_in, by_status, weighed
from ciwait.rules.pods.faults.placement import unschedulable
from ciwait.rules.pods.faults.restarts import name_of
from ciwait.rules.pods.faults.streaks import files_may_yet_come
from ciwait.rules.pods.messages import is_missing_class, what_is_missing
from ciwait.rules.scene import Scene

SETUP_EVENTS = ("FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox")
_SECOND_ATTEMPT = 1  # as a grace


def faults(pod: Pod, wait: Wait, scene: Scene) -> Iterator[Fault]:
    scheduled = pod.condition("PodScheduled")
    if scheduled and scheduled.false and scheduled.reason == "Unschedulable":
        yield _unschedulable(pod, scheduled.message, wait, scene)
    elif pod.node and all(map(is_creating, pod.containers)):
        yield from _sandbox(pod, wait, scene)
    for container in pod.containers:
        if container.reason in ("CreateContainerConfigError", "CreateContainerError"):
            yield _configuration(pod, container, wait, scene)
        elif image := images.fault(pod, container, wait, scene):
            yield image


def _missing(pod: Pod, message: str, container: str = "") -> Fault | None:
    if not (missing := what_is_missing(message)):
        return None
    cause, words = missing
    return Fault(cause, pod, words, f"cannot start: {words}", container, message)


def _attempts(missing: Fault, pod: Pod, scene: Scene) -> Attempts | None:
    return attempts_in([e for e in scene.events(pod) or () if missing.summary in e.message])


def _unschedulable(pod: Pod, message: str, wait: Wait, scene: Scene) -> Fault:
    if missing := _missing(pod, message):
        # The scheduler tries again when a claim is created, and otherwise only after minutes.
        attempts = by_status(missing, _attempts(missing, pod, scene), RETRY, wait, scene)
        return weighed(missing, attempts, wait, scene)
    for name in pod.claims:
        claim = scene.get(CLAIM, pod.namespace, name)
        if claim and (no_class := missing_class(claim, pod, wait, scene)):
            return no_class
    return unschedulable(pod, message, wait, scene)


def _sandbox(pod: Pod, wait: Wait, scene: Scene) -> Iterator[Fault]:
    """These show only as events, which stay after the fault has gone."""
    if pod.has("PodReadyToStartContainers"):
        return
    events = sorted(scene.events(pod) or (), key=lambda event: event.last)
    pulled_since = max((event.last for event in events if event.reason == "Pulling"), default=0)
    failures = [e for e in events if e.reason in SETUP_EVENTS and e.last > pulled_since]
    missing = {fault.summary: fault for e in failures if (fault := _missing(pod, e.message))}
    for fault in missing.values():
        yield weighed(fault, _attempts(fault, pod, scene), wait, scene)
    if failures and not missing:
        yield _setup_failed(pod, failures[-1])


def _setup_failed(pod: Pod, event: Event) -> Fault:
    headline = f"has pods that cannot be set up ({event.reason})"
    return Fault(Cause.POD_SETUP, pod, event.reason, headline, evidence=event.message)


def _configuration(pod: Pod, container: Container, wait: Wait, scene: Scene) -> Fault:
    name, message = container.spec.name, container.message
    fault = _missing(pod, message, name) or Fault(
        Cause.CONTAINER_CONFIG,
        pod,
        f"{name_of(container)} cannot be created",
        f"cannot create {name_of(container)}",
        name,
        message,
    )
    # CRI-O looks for the command when it creates a container, so that it never gets to die.
    if wait.grace is None and has_no_command(message) and not files_may_yet_come(pod, container):
        fault, wait = replace(fault, incurable=True), replace(wait, grace=_SECOND_ATTEMPT)
    events = scene.events(pod)
    failures = [e for e in events or () if e.container == name and e.message.endswith(message)]
    silence = RETRY if events is None else 2 * RETRY  # events may be denied or dropped
    attempts = by_status(fault, attempts_in(failures), silence, wait, scene)
    return weighed(fault, attempts, wait, scene)


def missing_class(claim: Obj, holds_up: Obj, wait: Wait, scene: Scene) -> Fault | None:
    """It may heal: the class may come, or a volume that was made by hand and bears its name."""
    name = as_text(claim.spec.get("storageClassName"))
    if not name or claim.spec.get("volumeName") or claim.status.get("phase") != "Pending":
        return None
    classes = scene.snapshot.find(Query(STORAGE_CLASS, "", name))
    attempts = attempts_in(list(filter(is_missing_class, scene.events(claim) or ())))
    if classes or (classes is None and not attempts):
        return None
    words = f'claim {claim.name} names StorageClass "{name}", which does not exist'
    outcome = "cannot be bound" if holds_up is claim else "cannot start"
    fault = Fault(Cause.MISSING_VOLUME, holds_up, words, f"{outcome}: {words}")
    if classes is not None:  # else the events may be about a class that has come since
        attempts = by_status(fault, attempts, RETRY, wait, scene)
    return weighed(fault, attempts, wait, scene)
