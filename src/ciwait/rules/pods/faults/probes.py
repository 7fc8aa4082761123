"""Containers that run, but whose probes fail."""

from collections.abc import Iterator
from math import ceil

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Event, Pod
from ciwait.model.text import some
from ciwait.rules.pods.faults.restarts import last_probe_failure, name_of
from ciwait.rules.pods.faults.streaks import failures_allowed
from ciwait.rules.pods.messages import closed_port
from ciwait.rules.scene import FirstValue, Scene

# A healthy server takes a while to open its port, and every probe until then is refused.
_TIME_TO_LISTEN = 30
_PROMPT_REPORT = 3
LATEST_REPORT = 15  # of anything, by an overloaded kubelet

_WAS_LATE = FirstValue[bool]()


def faults(pod: Pod, container: Container, wait: Wait, scene: Scene) -> Iterator[Fault]:
    if portless := _missing_port(pod, container):
        yield portless
        if portless.due:
            return
    gated = not container.ready and (container.spec.readiness or container.spec.startup)
    if gated and (unready := _not_ready(pod, container, wait, scene)):
        yield unready
    if container.spec.liveness and (doubted := _liveness(pod, container, scene)):
        yield doubted


def _missing_port(pod: Pod, container: Container) -> Fault | None:
    """The kubelet throws away the result of such a probe: it neither passes nor kills."""
    spec = container.spec
    probes = {"startup": spec.startup, "readiness": spec.readiness, "liveness": spec.liveness}
    for name, probe in probes.items():
        if not probe or not probe.missing_port:
            continue
        # A pod that runs to an end gets there unready, unless a sidecar holds up its start.
        holds_up_the_start = spec.role == "sidecar" and name == "startup"
        blocks = name != "liveness" and (pod.restart_policy == "Always" or holds_up_the_start)
        ports = some([port.name for port in spec.ports if port.name])
        known = f"it has {ports}" if ports else "it names no port"
        problem = f'a {name} probe on the unknown port "{probe.missing_port}"'
        return Fault(
            Cause.LIVENESS_PROBE if name == "liveness" else Cause.READINESS_PROBE,
            pod,
            f"{name_of(container)} has {problem}",
            f"has {problem}",
            spec.name,
            known if blocks else f"{known}, so the kubelet ignores this probe",
            active=blocks,
            due=blocks and not container.ready,
            incurable=blocks,
        )
    return None


def _liveness(pod: Pod, container: Container, scene: Scene) -> Fault | None:
    until = liveness_in_doubt_until(pod, container, scene)
    if until is None or scene.now >= until:
        return None
    failure = last_probe_failure(pod, container, "liveness", scene)
    return Fault(
        Cause.LIVENESS_PROBE,
        pod,
        f"{name_of(container)} fails its liveness probe",
        "fails its liveness probe",
        container.spec.name,
        failure.message if failure else "",
        active=False,
        log="current",
    )


def liveness_in_doubt_until(pod: Pod, container: Container, scene: Scene) -> float | None:
    """When a probe that has failed will have had time to kill the container, if it still fails."""
    probe = container.spec.liveness
    failure = last_probe_failure(pod, container, "liveness", scene) if probe else None
    if not probe or not failure or probe.missing_port:
        return None
    # After a restart, probing resumes only once the initial delay is over.
    resumed = (container.started or 0) + probe.initial_delay
    return max(failure.last, resumed) + 1 + probe.window + _time_to_report(pod, failure, scene)


def _time_to_report(pod: Pod, failure: Event, scene: Scene) -> float:
    """A kubelet that is behind with its events may be further behind with the kill."""
    is_late = scene.started <= failure.last < scene.now - _PROMPT_REPORT
    return LATEST_REPORT if scene.first(_WAS_LATE, (pod.uid, failure.last), is_late) else 0


def _not_ready(pod: Pod, container: Container, wait: Wait, scene: Scene) -> Fault | None:
    started = container.started or scene.now
    patience = dict(wait.probe_patience).get(container.spec.name)
    if patience is not None and not scene.reached(started + patience):
        return None
    probe, failure = "readiness" if container.spec.readiness else "startup", None
    for candidate in ("readiness", "startup"):
        seen = last_probe_failure(pod, container, candidate, scene)
        if seen and seen.last >= started:
            probe, failure = candidate, seen
            break
    due, ordinary = False, failure is None
    if failure and patience is None and closed_port(failure.message):
        ordinary = not scene.reached(started + _time_to_listen(container, probe))
    if patience is not None and container.spec.readiness:
        # werf's way: one failure when the patience ends, and one more for each probe window.
        window, first = container.spec.readiness.window, started + patience
        during_run = ceil((scene.started - first) / window)
        more = max(failures_allowed(wait) - container.restarts, during_run, 0)
        due = scene.reached(first + more * window)
    return Fault(
        Cause.READINESS_PROBE,
        pod,
        f"{name_of(container)} {'fails' if failure else 'has not passed'} its {probe} probe",
        f"does not pass its {probe} probe",
        container.spec.name,
        failure.message if failure else "",
        due=due,
        attempt_began=scene.now,
        quiet=ordinary and not due,
        log="current",
    )


def _time_to_listen(container: Container, probe: str) -> float:
    """A startup probe says how long a start may take, and its kill is warned of."""
    startup, readiness = container.spec.startup, container.spec.readiness
    if probe == "startup" and startup:
        return startup.initial_delay + max(startup.window, _TIME_TO_LISTEN)
    return (readiness.initial_delay if readiness else 0) + _TIME_TO_LISTEN
