"""Ready is not yet proof: a container with no readiness probe is Ready the instant it starts."""

from collections.abc import Iterable, Sequence

from ciwait.expr.duration import format_duration
from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Pod, Probe
from ciwait.model.verdict import Verdict, waiting
from ciwait.rules.memory import FirstValue, Stretch
from ciwait.rules.pods.faults.probes import liveness_in_doubt_until
from ciwait.rules.scene import Scene

SETTLE = 5
TRUNCATION = 1  # Kubernetes cuts timestamps to the second

_LONGEST_TRIAL = 15  # for a first liveness probe; the default period is 10
_LONGEST_CRASH = 60  # a run that lasted longer did not die of being started
_SPREAD = 3  # runs differ in length, and the kubelet reports a death late
_KILLED = (0, 137, 143)
_STOPPING = 30  # the default termination grace period

_UNPROBED = waiting("ready; making sure that its liveness probe passes", Cause.NOT_STABLE)
_STAYS_UP = waiting(f"ready; making sure that it stays up for {SETTLE}s", Cause.NOT_STABLE)
_OUTLIVES = waiting("ready; making sure that it outlives its last run", Cause.NOT_STABLE)
_DYING = waiting("ready, but a container is down or being killed", Cause.NOT_STABLE)
_LIVENESS = waiting("ready, but its liveness probe has failed", Cause.NOT_STABLE)

_UP = Stretch()
_READY = Stretch()
_HELD = Stretch()
_RESTARTED = Stretch()
_FIRST_READY = FirstValue[float]()


def unsettled(pod: Pod, faults: Sequence[Fault], wait: Wait, scene: Scene) -> Verdict | None:
    """Why a Ready pod does not count yet."""
    if wait.stable_for == 0:
        return None
    if any(fault.active and fault.failures for fault in faults):
        return _DYING
    hold = None
    for container in pod.containers:
        if container.state != "running":
            continue
        spec = container.spec
        doubt = liveness_in_doubt_until(pod, container, scene) if spec.liveness else None
        if doubt is not None and not scene.reached(doubt):
            return _LIVENESS
        started = container.started or 0
        if started > scene.started:  # a node's clock may be ahead
            started = min(started, scene.since(_UP, (pod.uid, spec.name, container.restarts)))
        unproven = container.restarts or not spec.readiness
        if (
            unproven
            and wait.stable_for is None
            and not scene.reached(started + TRUNCATION + SETTLE)
        ):
            hold = _STAYS_UP
        elif wait.stable_for is None and _may_die_again(container, started, wait, scene):
            hold = _OUTLIVES
        elif spec.liveness and (trial := _liveness_trial(pod, container, spec.liveness)):
            # Only caution, with nothing against the container: it must not cause a timeout.
            until = min(started + TRUNCATION + trial, scene.started + wait.timeout)
            hold = hold if scene.reached(until) else _UNPROBED
    return hold


def _may_die_again(container: Container, started: float, wait: Wait, scene: Scene) -> bool:
    """Its last run took longer to die than settling takes, and this one is not yet as old."""
    last = container.exit
    lasted = last.finished - last.started if last and last.started and last.finished else 0
    if not SETTLE <= lasted <= _LONGEST_CRASH:
        return False
    until = started + TRUNCATION + lasted + _SPREAD
    if container.restarts < 2:  # one death is no pattern, and must not cause a timeout
        until = min(until, scene.started + wait.timeout)
    return not scene.reached(until)


def _liveness_trial(pod: Pod, container: Container, probe: Probe) -> float:
    """How long after its start a container's liveness probe has yet to show whether it passes."""
    last = container.exit
    if last and last.started and last.finished and last.code in _KILLED:
        # Events are rate-limited, but a run that ended when the probe would end it tells the same.
        lasted = last.finished - last.started
        if -probe.period <= lasted - probe.initial_delay - probe.window <= probe.period + _STOPPING:
            return lasted + probe.period
    startup = _startup_took(pod, container)
    first_probe = max(probe.initial_delay, startup) + probe.period
    return first_probe + 1 if first_probe - startup <= _LONGEST_TRIAL else 0


def _startup_took(pod: Pod, container: Container) -> float:
    """At most. No liveness probe is made until the startup probe has passed."""
    probe, ready = container.spec.startup, pod.condition("ContainersReady")
    if not (probe and ready and ready.updated and container.started):
        return 0
    return max(0, min(ready.updated - container.started, probe.initial_delay + probe.window))


def unsettled_without_pods(obj: Obj, was_ready: bool, wait: Wait, scene: Scene) -> Verdict | None:
    if wait.stable_for is not None:
        return None
    since = scene.since(_READY, obj.uid)
    if was_ready and since == scene.first(_FIRST_READY, obj.uid, since):
        changed = max((condition.updated or 0 for condition in obj.conditions), default=0)
        since = min(since, changed + TRUNCATION)
    return None if scene.reached(since + SETTLE) else _STAYS_UP


def not_held_long_enough(pods: Iterable[Pod], seconds: float, scene: Scene) -> str | None:
    """For `stable-for`, once everything else holds. Any restart begins the period anew."""
    since = scene.since(_HELD)
    for pod in pods:
        if pod.restarts:
            since = max(since, scene.since(_RESTARTED, (pod.uid, pod.restarts)))
    return None if scene.reached(since + seconds) else f"must hold for {format_duration(seconds)}"
