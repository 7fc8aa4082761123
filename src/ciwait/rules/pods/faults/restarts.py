"""Containers that die. Deaths are counted, since CrashLoopBackOff shows late and comes and goes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Event, Exit, Pod
from ciwait.rules.pods.descriptions import BETWEEN_RUNS
from ciwait.rules.pods.faults.streaks import Death, DeathsAllowed, deaths_allowed_after
from ciwait.rules.pods.messages import (
    could_not_start,
    gist,
    is_about_the_command,
    is_probe_failure,
    is_probe_kill,
    killing_probe,
)
from ciwait.rules.scene import Recurrence, Scene, Stretch

_NO_EXIT = Exit(0, "", "", None, None)
_NOT_COUNTED = DeathsAllowed(used_up=False, tally="")
_SIGNALS = {132: "SIGILL", 134: "SIGABRT", 137: "SIGKILL", 139: "SIGSEGV", 143: "SIGTERM"}
_LEEWAY = 10  # runs that die of one thing do not last equally long

_FAILURES = Recurrence()
_DOWN = Stretch()


class _HookOutput(NamedTuple):
    text: str


class _Words(NamedTuple):
    cause: Cause
    summary: str
    once: str
    often: str
    evidence: str = ""


def name_of(container: Container) -> str:
    role = {"init": "init container", "sidecar": "sidecar", "main": "container"}
    return f"{role[container.spec.role]} {container.spec.name}"


def fault(pod: Pod, container: Container, wait: Wait, scene: Scene) -> Fault | None:
    if not (container.exit or container.restarts or container.spec.liveness):
        return None
    kill = _last_kill(pod, container, scene)
    # It stays Ready while the kubelet waits out its termination grace period.
    dying = bool(kill and container.started and kill.last > container.started)
    down = dying or _is_down(pod, container)
    failures = container.restarts + down
    if not failures or _ended_well(pod, container) or was_stopped(pod, container):
        return None
    last = container.exit or _NO_EXIT
    began, ended = last.started or last.finished, last.finished
    if dying and kill:
        began, ended = container.started, kill.last
    key = (pod.uid, container.spec.name)
    during_run = scene.during_run(_FAILURES, key, ended or container.started or 0, failures)
    if not down and not during_run and container.ready:
        return None
    # A kill in the second that a run began is the run before's, if there was one.
    killed = kill if kill and (failures == 1 or kill.last > (began or 0)) else None
    words = _probe_kill(pod, container, killed, scene) if killed else None
    words = words or _hook_failure(pod, container, began or 0, scene)
    attempt_began = began or scene.since(_DOWN, (*key, failures))
    allowance = _NOT_COUNTED
    job_decides = wait.failures_allowed is None and _job_decides(pod, container)
    if (down or during_run) and not job_decides:
        death = Death(failures, attempt_began, ended or attempt_began, by_kubelet=bool(words))
        allowance = deaths_allowed_after(pod, container, death, wait, scene)
    words = words or _exit(container)
    headline = words.once if failures == 1 else words.often
    if len(pod.containers) > 1:
        headline += f" in {name_of(container)}"
    if allowance.incurable and words.cause != Cause.COMMAND_NOT_FOUND:
        headline += f": {allowance.incurable}"
    outlived = scene.now - (container.started or 0) >= (ended or 0) - (began or 0) + _LEEWAY
    return Fault(
        words.cause,
        pod,
        words.summary,
        headline,
        container.spec.name,
        words.evidence,
        failures,
        active=down,
        may_recur=during_run and not container.ready and not outlived,
        due=down and during_run and allowance.used_up,
        attempt_began=attempt_began,
        quiet=not down and not during_run,
        log="current" if dying else _log_of_last_run(container),
        tally=allowance.tally,
        incurable=allowance.incurable is not None,
        is_a_pattern=down and during_run and allowance.is_a_pattern,
    )


def was_stopped(pod: Pod, container: Container) -> bool:
    """It ended because its pod was deleted or evicted, which is no failure of its own."""
    last = container.exit
    if container.state != "terminated" or not last or last.reason == "OOMKilled":
        return False
    return last.code in (137, 143) and bool(pod.deleting or (pod.finished and pod.reason))


def _job_decides(pod: Pod, container: Container) -> bool:
    """A Job's backoffLimit is its allowance, except for a sidecar that it would never count."""
    uncounted = container.spec.role == "sidecar" and pod.restart_policy == "Never"
    holds_up_the_pod = uncounted and pod.phase == "Pending"
    return bool(pod.owner and pod.owner.kind == "Job") and not holds_up_the_pod


def _log_of_last_run(container: Container) -> Literal["", "current", "previous"]:
    if container.exit and container.exit.reason == "StartError":
        return ""
    return "current" if container.state == "terminated" else "previous"


def _is_down(pod: Pod, container: Container) -> bool:
    if container.state == "waiting":
        return bool(container.exit or container.restarts) and container.reason in BETWEEN_RUNS
    return container.state == "terminated"


def _ended_well(pod: Pod, container: Container) -> bool:
    if container.state != "terminated" or container.exit is None:
        return False
    if container.spec.role == "sidecar":  # it is killed once the others have ended
        return pod.finished or all(
            other.state == "terminated" and pod.restart_policy != "Always"
            for other in pod.containers
            if other.spec.role == "main"
        )
    runs_once = container.spec.role == "init" or pod.restart_policy != "Always"
    return runs_once and container.exit.code == 0


def _last_kill(pod: Pod, container: Container, scene: Scene) -> Event | None:
    if not (container.spec.liveness or container.spec.startup):
        return None
    kills = [
        event
        for event in scene.events(pod) or ()
        if is_probe_kill(event) and event.container == container.spec.name
    ]
    return max(kills, key=lambda event: event.last, default=None)


def _probe_kill(pod: Pod, container: Container, kill: Event, scene: Scene) -> _Words:
    probe = killing_probe(kill)
    failure = last_probe_failure(pod, container, probe, scene)
    return _Words(
        Cause.STARTUP_PROBE if probe == "startup" else Cause.LIVENESS_PROBE,
        f"{name_of(container)} was killed by its {probe} probe",
        f"was killed by its {probe} probe",
        f"keeps being killed by its {probe} probe",
        (failure or kill).message,
    )


def _hook_failure(pod: Pod, container: Container, began: float, scene: Scene) -> _Words | None:
    if not container.spec.post_start:
        return None
    # Only the status has the hook's output, and only for a moment.
    key, shown = (pod.uid, container.spec.name), container.reason == "PostStartHookError"
    if shown:
        scene.remember(_HookOutput(gist(container.message)), key)
    failures = [
        event.message
        for event in scene.events(pod) or ()
        if event.reason == "FailedPostStartHook"
        and event.container == container.spec.name
        and event.last >= began
    ]
    if not shown and not failures:
        return None
    output = scene.recall(_HookOutput, key)
    return _Words(
        Cause.POST_START_HOOK,
        f"{name_of(container)} was killed because its postStart hook failed",
        "failed its postStart hook",
        "keeps failing its postStart hook",
        (output and output.text) or "".join(failures[-1:]),
    )


def last_probe_failure(pod: Pod, container: Container, probe: str, scene: Scene) -> Event | None:
    failures = [
        event
        for event in scene.events(pod) or ()
        if event.container == container.spec.name and is_probe_failure(event, probe)
    ]
    return max(failures, key=lambda event: event.last, default=None)


def _exit(container: Container) -> _Words:
    name, last = name_of(container), container.exit
    if last is None:
        return _Words(Cause.CRASH_LOOP, f"{name} restarted", "restarted", "keeps restarting")
    if last.reason == "OOMKilled":
        limit = container.spec.memory_limit
        limit = f"memory limit {limit}" if limit else "no memory limit"
        return _Words(
            Cause.OOM_KILLED,
            f"{name} was OOMKilled (exit {last.code}, {limit})",
            f"ran out of memory ({limit})",
            f"keeps running out of memory ({limit})",
        )
    if could_not_start(last):
        error = last.message or container.message
        its_command = not error or is_about_the_command(error)
        return _Words(
            Cause.COMMAND_NOT_FOUND if its_command else Cause.CRASH_LOOP,
            f"{name} could not start (exit {last.code})",
            "could not start its command" if its_command else "could not start",
            "cannot start its command" if its_command else "cannot start",
            error,
        )
    code = f"{last.code} ({_SIGNALS[last.code]})" if last.code in _SIGNALS else str(last.code)
    # The log has its own filters, and some tools keep their JSON results in this message.
    is_prose = not container.spec.log_as_message and not last.message.startswith(("{", "[{"))
    return _Words(
        Cause.COMMAND_NOT_FOUND if last.code == 127 else Cause.CRASH_LOOP,
        f"{name} exited {code}" + (" instead of staying up" if last.code == 0 else ""),
        f"exited with code {code}",
        f"keeps exiting with code {code}",
        last.message.strip() if is_prose else "",
    )


def unfinished(pod: Pod, role: str) -> Iterator[Fault]:
    containers = [container for container in pod.containers if container.spec.role == role]
    done = [c.spec.name for c in containers if c.state == "terminated" and not _failed(c)]
    for container in containers:
        if container.state != "running" and not was_stopped(pod, container):
            continue
        state = "is still running"
        if pod.deleting or pod.finished:
            state = "was still running when its pod was stopped"
        elif done and role == "main":  # typically a proxy that is not declared as a sidecar
            state += f", though {', '.join(done)} has finished"
        disruption = pod.condition("DisruptionTarget")
        yield Fault(
            Cause.NOT_READY,
            pod,
            f"{name_of(container)} {state}",
            f"waits for {name_of(container)} to finish",
            container.spec.name,
            disruption.message if disruption and disruption.true else "",
            quiet=True,
            log="current",
            blameless=True,
        )


def _failed(container: Container) -> bool:
    return bool(container.exit and container.exit.code)
