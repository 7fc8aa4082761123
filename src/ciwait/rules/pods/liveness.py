"""Is a liveness probe known to pass, and if not, when will that show?"""

from collections.abc import Iterable
from typing import NamedTuple

from ciwait.model.pods import Container, Pod, Probe
from ciwait.rules.pods.faults.probes import LATEST_REPORT, liveness_in_doubt_until
from ciwait.rules.pods.faults.restarts import last_probe_failure
from ciwait.rules.pods.messages import closed_port
from ciwait.rules.pods.revisions import deployment_name
from ciwait.rules.scene import FirstValue, Scene

STOPPING = 30  # the default termination grace period

_KILLED = (0, 137, 143)
_LONGEST_WINDOW = 60
# A kubelet sends 25 events about a pod, and then one in five minutes. Routine ones are not read.
_EVENTS_BEFORE_SILENCE = 20
_TO_REPORT = 2  # a failed check, as an event

_LATENESS = FirstValue[float]()


class _Survived(NamedTuple):
    """Some pod of a workload has come through a probe's first check."""


class _ProbeOfWorkload(NamedTuple):
    namespace: str
    workload: str
    container: str
    probe: Probe | None


def is_proven(pod: Pod, container: Container, scene: Scene) -> bool:
    """Only for a Ready container."""
    return _needs_no_trial(container) or scene.recall(_Survived, _key(pod, container)) is not None


def is_in_doubt(pod: Pod, container: Container, scene: Scene) -> bool:
    """It has failed, and has not yet had the time to kill the container."""
    until = liveness_in_doubt_until(pod, container, scene)
    if until is None or _failed_only_while_starting(pod, container, scene):
        return False
    return not scene.reached(until)


def remember_survivors(pods: Iterable[Pod], scene: Scene) -> None:
    """The pods of an old revision prove an unchanged probe, but are gone when that is needed."""
    for pod in pods:
        for container in pod.containers:
            probe = container.spec.liveness
            if not probe or not container.ready or is_proven(pod, container, scene):
                continue
            if _has_survived(pod, container, probe, scene):
                scene.remember(_Survived(), _key(pod, container))


def time_to_show(pod: Pod, container: Container, probe: Probe, scene: Scene) -> float:
    """How long after a container's start a probe that never passes is sure to have been noticed."""
    events = scene.events(pod)
    events_tell = events is not None and sum(e.count for e in events) < _EVENTS_BEFORE_SILENCE
    until_killed = 0 if events_tell else min(probe.window, _LONGEST_WINDOW)
    return _first_check(pod, container, probe) + until_killed + _TO_REPORT + _lateness(pod, scene)


def time_to_last_kill(container: Container, probe: Probe) -> float | None:
    """The length of its last run, if that ended when a probe that never passes would end it."""
    last = container.exit
    if not last or last.code not in _KILLED or last.reason == "OOMKilled" or not last.lasted:
        return None
    startup = container.spec.startup
    latest_start = startup.initial_delay + startup.window if startup else 0
    earliest = probe.initial_delay + probe.window - probe.period
    latest = max(probe.initial_delay, latest_start) + probe.window + probe.period + STOPPING
    return last.lasted if earliest <= last.lasted <= latest else None


def _failed_only_while_starting(pod: Pod, container: Container, scene: Scene) -> bool:
    """A probe with no initial delay often does. If it is proven, getting ready settles that."""
    failure = last_probe_failure(pod, container, "liveness", scene)
    ready = pod.condition("ContainersReady")
    # That condition's time is this container's only if no other has a probe to wait for.
    is_its_own = [each for each in pod.containers if each.spec.readiness] == [container]
    if not (failure and ready and is_its_own and failure.last < (ready.updated or 0)):
        return False
    if closed_port(failure.message):
        return is_proven(pod, container, scene)
    return _needs_no_trial(container)


def _has_survived(pod: Pod, container: Container, probe: Probe, scene: Scene) -> bool:
    started = (container.started or scene.now) + 1
    if scene.now >= started + _first_check(pod, container, probe) + probe.window + STOPPING:
        return True
    if pod.deleting or container.restarts or liveness_in_doubt_until(pod, container, scene):
        return False  # it may be on its way to a kill
    return scene.reached(started + time_to_show(pod, container, probe, scene))


def _first_check(pod: Pod, container: Container, probe: Probe) -> float:
    """The latest that it ends, counted from the container's start."""
    return max(probe.initial_delay, _startup_took(pod, container)) + probe.period + probe.timeout


def _lateness(pod: Pod, scene: Scene) -> float:
    """A kubelet that was late to report the pod ready is as late with its probes."""
    ready = pod.condition("ContainersReady")
    if not (ready and ready.true and ready.updated):
        return 0
    late = min(max(scene.now - ready.updated - 1, 0), LATEST_REPORT)
    return scene.first(
        _LATENESS, (pod.uid, ready.updated), late if ready.updated >= scene.started else 0
    )


def _key(pod: Pod, container: Container) -> _ProbeOfWorkload:
    workload = deployment_name(pod) or (pod.owner.uid if pod.owner else pod.uid)
    return _ProbeOfWorkload(pod.namespace, workload, container.spec.name, container.spec.liveness)


def _needs_no_trial(container: Container) -> bool:
    spec = container.spec
    if not spec.liveness or spec.liveness.missing_port:  # the kubelet ignores such a probe
        return True
    return any(_implies(probe, spec.liveness) for probe in (spec.readiness, spec.startup) if probe)


def _implies(passing: Probe, other: Probe) -> bool:
    asked, asks = passing.request, other.request
    if asks.action == "tcpSocket":  # any answer on a port shows that it is open
        return (asked.port, asked.host) == (asks.port, asks.host)
    return bool(asks.action) and asked == asks


def _startup_took(pod: Pod, container: Container) -> float:
    """At most. No liveness probe is made until the startup probe has passed."""
    probe, ready = container.spec.startup, pod.condition("ContainersReady")
    if not (probe and ready and ready.updated and container.started):
        return 0
    return max(0, min(ready.updated - container.started, probe.initial_delay + probe.window))
