"""What keeps a pod's containers from starting: scheduling, volumes, images and configuration."""

from collections.abc import Iterator

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Event, Pod
from ciwait.rules.memory import Stretch
from ciwait.rules.pods.descriptions import is_creating
from ciwait.rules.pods.faults import images
from ciwait.rules.pods.faults.attempts import Attempts, attempts_in, grace_for, spanning, weighed
from ciwait.rules.pods.faults.restarts import name_of
from ciwait.rules.pods.messages import what_is_missing
from ciwait.rules.scene import Scene

SETUP_EVENTS = ("FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox")
# The kubelet tries to create a container again every 10 to 15 seconds, without backing off.
# The scheduler backs off for 10 at most.
_RETRY = 20

_FAILING = Stretch()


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
        attempts = _by_status(missing, _attempts(missing, pod, scene), _RETRY, wait, scene)
        return weighed(missing, attempts, wait, scene)
    return Fault(Cause.UNSCHEDULABLE, pod, "no node fits", "cannot be scheduled", evidence=message)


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
    events = scene.events(pod)
    failures = [e for e in events or () if e.container == name and e.message.endswith(message)]
    silence = _RETRY if events is None else 2 * _RETRY  # events may be denied or dropped
    attempts = _by_status(fault, attempts_in(failures), silence, wait, scene)
    return weighed(fault, attempts, wait, scene)


def _by_status(
    fault: Fault, attempts: Attempts | None, silence: float, wait: Wait, scene: Scene
) -> Attempts | None:
    """With no event to tell, a status that outlives a retry shows a failed attempt."""
    seen = scene.since(_FAILING, (fault.obj.uid, fault.group))
    first = min(seen, attempts.first) if attempts else seen
    if scene.reached(max(seen, first + grace_for(fault.cause, wait)) + silence):
        scene.reached(scene.now + _RETRY)  # to look again, should the verdict be put off
        return spanning(attempts, Attempts(first, scene.now - silence))
    return attempts
