"""Ready is not yet proof: a container can be Ready a second before it dies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.expr.duration import format_duration
from ciwait.model.assessment import Fault, Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Pod, Probe
from ciwait.rules.pods import liveness
from ciwait.rules.pods.faults.probes import LATEST_REPORT
from ciwait.rules.scene import FirstValue, Scene, Stretch

SETTLE = 5
TRUNCATION = 1  # Kubernetes cuts timestamps to the second

_LONGEST_TRIAL = 60  # of a liveness probe, with nothing against it
_LONGEST_CRASH = 60  # a run that lasted longer did not die of being started
_SPREAD = 3  # runs differ in length, and the kubelet reports a death late
_REPEAT_MARGIN = 10  # in place of that, once deaths are a pattern

_READY_POD = ready("ready")
_DYING = waiting("ready, but a container is down or being killed", Cause.NOT_STABLE)
_LIVENESS = waiting("ready, but its liveness probe has failed", Cause.NOT_STABLE)
_STAYS_UP = f"it stays up for {SETTLE}s"
_OUTLIVES = "it outlives its last run"
_PROBE_PASSES = "its liveness probe passes"

_UP = Stretch()
_UNHEARD = Stretch()
_READY = Stretch()
_HELD = Stretch()
_RESTARTED = Stretch()
_FIRST_READY = FirstValue[float]()
_UP_AT_FIRST = FirstValue[bool]()
_TRIAL_BEGAN = FirstValue[float]()


class _Hold(NamedTuple):
    until: float
    to_show: str
    # Otherwise it is only caution, which must not cause a timeout.
    outlasts_deadline: bool = False


def stability_of(pod: Pod, faults: Sequence[Fault], wait: Wait, scene: Scene) -> Verdict:
    """Whether a Ready pod counts yet. If so, the notes say what has not been shown."""
    if wait.stable_for == 0:
        return _READY_POD
    if any(fault.active and fault.failures for fault in faults):
        return _DYING
    holds: list[_Hold] = []
    notes: list[str] = []
    for container in pod.containers:
        if container.state != "running":
            continue
        started = container.started or 0
        if started > scene.started:  # a node's clock may be ahead
            started = min(started, _seen_up(pod, container, scene))
        if wait.stable_for is None:
            holds += _against_a_crash(pod, container, started + TRUNCATION, scene)
        if probe := container.spec.liveness:
            holds += _while_events_are_late(pod, probe, scene)
            if liveness.is_in_doubt(pod, container, scene):
                return _LIVENESS
            holds += _after_a_kill(pod, container, probe, scene)
            trial, note = _first_check(pod, container, probe, started + TRUNCATION, scene)
            holds += trial
            notes += note
    return _verdict(holds, notes, wait, scene)


def _verdict(holds: Sequence[_Hold], notes: list[str], wait: Wait, scene: Scene) -> Verdict:
    for hold in holds:
        if scene.reached(hold.until):
            continue
        if hold.outlasts_deadline or not scene.reached(scene.deadline(wait)):
            return _making_sure(hold.to_show)
        notes.append(f"the timeout left no time to make sure that {hold.to_show}")
    return replace(_READY_POD, notes=tuple(dict.fromkeys(notes))) if notes else _READY_POD


def _making_sure(to_show: str) -> Verdict:
    return waiting(f"ready; making sure that {to_show}", Cause.NOT_STABLE)


def _seen_up(pod: Pod, container: Container, scene: Scene) -> float:
    return scene.since(_UP, (pod.uid, container.spec.name, container.restarts))


def _reported_up(pod: Pod, container: Container, scene: Scene) -> float:
    """A kubelet that was late to report this run's start will be as late to report its end."""
    return min(_seen_up(pod, container, scene), (container.started or 0) + LATEST_REPORT)


def _against_a_crash(
    pod: Pod, container: Container, started: float, scene: Scene
) -> Iterator[_Hold]:
    yield _Hold(started + SETTLE, _STAYS_UP, container.restarts > 0 or not container.spec.readiness)
    is_unprobed = not any(each.spec.readiness or each.spec.startup for each in pod.containers)
    if is_unprobed and not scene.first(_UP_AT_FIRST, pod.uid, scene.first_look):
        yield _Hold(_reported_up(pod, container, scene) + SETTLE, _STAYS_UP)
    lasted = container.exit.lasted if container.exit else None
    if lasted is None or lasted > _LONGEST_CRASH:
        return
    is_a_pattern = container.restarts > 1
    if is_a_pattern and lasted >= SETTLE:
        yield _Hold(started + lasted + _SPREAD, _OUTLIVES, outlasts_deadline=True)
    margin = max(_REPEAT_MARGIN if is_a_pattern else _SPREAD, lasted / 2)
    yield _Hold(_reported_up(pod, container, scene) + TRUNCATION + lasted + margin, _OUTLIVES)


def _after_a_kill(pod: Pod, container: Container, probe: Probe, scene: Scene) -> Iterator[_Hold]:
    if lasted := liveness.time_to_last_kill(container, probe):
        margin = max(probe.window, _REPEAT_MARGIN)
        yield _Hold(_reported_up(pod, container, scene) + lasted + margin, _PROBE_PASSES)


def _while_events_are_late(pod: Pod, probe: Probe, scene: Scene) -> Iterator[_Hold]:
    """The probe may be failing now, however long the container has been up."""
    if scene.events_are_overdue(pod):
        time_to_die = min(probe.window + liveness.STOPPING, _LONGEST_TRIAL)
        yield _Hold(scene.since(_UNHEARD) + time_to_die, _PROBE_PASSES)


def _first_check(
    pod: Pod, container: Container, probe: Probe, started: float, scene: Scene
) -> tuple[list[_Hold], list[str]]:
    """Gives a hold until the probe has been tried, or a note if that is too far off."""
    until = started + liveness.time_to_show(pod, container, probe, scene)
    if until < scene.started or liveness.is_proven(pod, container, scene):
        return [], []
    due_after = max(probe.initial_delay, probe.period)
    began = scene.first(_TRIAL_BEGAN, (pod.uid, container.spec.name, container.restarts), scene.now)
    if started - TRUNCATION + due_after <= began + _LONGEST_TRIAL:
        return [_Hold(until, _PROBE_PASSES)], []
    note = (
        f"the liveness probe of {container.spec.name} is not due until"
        f" {format_duration(due_after)} after its start; `stable-for` can wait for that"
    )
    return [], [note] if scene.now < until else []


def unsettled_without_pods(obj: Obj, was_ready: bool, wait: Wait, scene: Scene) -> Verdict | None:
    if wait.stable_for is not None:
        return None
    since = scene.since(_READY, obj.uid)
    if was_ready and since == scene.first(_FIRST_READY, obj.uid, since):
        changed = max((condition.updated or 0 for condition in obj.conditions), default=0)
        since = min(since, changed + TRUNCATION)
    return None if scene.reached(since + SETTLE) else _making_sure(_STAYS_UP)


def not_held_long_enough(pods: Iterable[Pod], seconds: float, scene: Scene) -> str | None:
    """For `stable-for`, once everything else holds. Any restart begins the period anew."""
    since = scene.since(_HELD)
    for pod in pods:
        if pod.restarts:
            since = max(since, scene.since(_RESTARTED, (pod.uid, pod.restarts)))
    return None if scene.reached(since + seconds) else f"must hold for {format_duration(seconds)}"
