"""How many deaths a container is allowed. That depends on what it dies of."""

from typing import NamedTuple

from ciwait.logs.signatures import has_no_command, signature_of
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, DeadRun, Pod, Signature
from ciwait.rules.pods.messages import could_not_start, is_back_off
from ciwait.rules.scene import Scene, Stretch

_DEFAULT_FAILURES_ALLOWED = 3
_SHORTEST_STREAK = 30  # some kubelets back off for only 1, 2, 4 and 8 s
_DEATHS_IN_A_PATTERN, _SHORTEST_PATTERN = 3, 9  # and the seconds that they span
_TIME_TO_COME_BACK = 60  # for whatever it could not reach
_BACK_OFF_RESET, _LONGEST_BACK_OFF = 600, 300  # the kubelet's
_SERVED = 60  # a run that was ready, and lasted this long, did not die of being started
_SLOW_LOG = 5  # for the latest; those of the earlier deaths have had much longer
_PODS_READ = 3  # of those that die alike
_RUNS_KEPT = 6
_NO_SUCH_COMMAND = (126, 127)  # a shell's exit codes
_KILLED = (137, 143)

_ABOUT_FILES = (Signature.COMMAND, Signature.ARCHITECTURE, Signature.MISSING_CODE, Signature.SYNTAX)
_UNREAD = (Signature.NO_LOG, Signature.READ_FAILED)
_READING = Stretch()


class Death(NamedTuple):
    """A container's latest. Times are those of the run that died."""

    number: int
    began: float
    ended: float
    by_kubelet: bool  # for a probe or a hook


class DeathsAllowed(NamedTuple):
    used_up: bool
    tally: str  # "failure 2 of 4"
    incurable: Signature | None = None
    is_a_pattern: bool = False  # the same crash three times, with no network cause


class _Streak(NamedTuple):
    earlier: int  # deaths before it began
    first_ended: float
    latest: Death
    runs: tuple[DeadRun, ...] = ()  # whose logs were asked for
    reaches: bool = False  # one of its logs says that it could not reach something
    codes: frozenset[int] = frozenset()  # that it exited with


class _PodsRead(NamedTuple):
    uids: tuple[str, ...] = ()


class _SiblingReaches:
    """One of the pods whose logs are read for the rest could not reach something."""


def failures_allowed(wait: Wait) -> int:
    return _DEFAULT_FAILURES_ALLOWED if wait.failures_allowed is None else wait.failures_allowed


def deaths_allowed_after(
    pod: Pod, container: Container, death: Death, wait: Wait, scene: Scene
) -> DeathsAllowed:
    if wait.failures_allowed is not None:
        return _counted(death.number, wait.failures_allowed + 1)
    key = (pod.uid, container.spec.name)
    streak = _continued(scene.recall(_Streak, key), pod, container, death, scene)
    streak, signatures = _with_logs(streak, pod, container, wait, scene)
    scene.remember(streak, key)
    count = death.number - streak.earlier
    latest = signatures.get(death.number, Signature.NO_LOG)
    if not death.by_kubelet and (why := _incurable(latest, pod, container)):
        # A death that was not seen is taken to be like this one.
        before = signatures.get(death.number - 1, Signature.NO_LOG)
        if before in _UNREAD or _incurable(before, pod, container):
            return _counted(count, 2)._replace(incurable=why)
    counted = _counted(count, _DEFAULT_FAILURES_ALLOWED + 1)
    if wait.fail_mode == "immediate":
        return counted
    excuse = Signature.UNREACHABLE if streak.reaches else _failed_reads(signatures)
    if excuse and death.began < streak.first_ended + _TIME_TO_COME_BACK:
        why_not = f"{excuse}, so it gets a try after {_TIME_TO_COME_BACK}s"
        return DeathsAllowed(False, f"failure {count}; {why_not}")
    counted = counted._replace(is_a_pattern=_is_a_pattern(streak, signatures, pod, container))
    if counted.used_up and death.ended < streak.first_ended + _SHORTEST_STREAK:
        tally = f"failure {count}, but all within {_SHORTEST_STREAK}s"
        return counted._replace(used_up=False, tally=tally)
    if counted.used_up and Signature.PENDING in signatures.values():
        asked = scene.since(_READING, (*key, death.number))
        return counted._replace(used_up=scene.reached(asked + _SLOW_LOG))
    return counted


def _is_a_pattern(
    streak: _Streak, signatures: dict[int, Signature], pod: Pod, container: Container
) -> bool:
    death, last = streak.latest, container.exit
    latest = signatures.get(death.number, Signature.NO_LOG)
    is_understood = latest not in (Signature.PENDING, Signature.SILENT, *_UNREAD)
    is_understood &= not (latest in _ABOUT_FILES and files_may_yet_come(pod, container))
    return (
        death.number - streak.earlier >= _DEATHS_IN_A_PATTERN
        and death.ended >= streak.first_ended + _SHORTEST_PATTERN
        and len(streak.codes) == 1
        and not (death.by_kubelet or streak.reaches)
        and (is_understood or bool(last and last.reason == "OOMKilled"))
    )


def files_may_yet_come(pod: Pod, container: Container) -> bool:
    return bool(pod.claims) or container.spec.others_write_its_files or container.spec.post_start


def _failed_reads(signatures: dict[int, Signature]) -> Signature | None:
    """If trouble has hidden every log, they may all say that it could not reach something."""
    known = set(signatures.values()) - {Signature.PENDING, Signature.NO_LOG}
    return Signature.READ_FAILED if known == {Signature.READ_FAILED} else None


def _counted(count: int, limit: int) -> DeathsAllowed:
    tally = f"failure {count} of {limit}" if count <= limit else f"failure {count}"
    return DeathsAllowed(count >= limit, tally)


def _continued(
    known: _Streak | None, pod: Pod, container: Container, death: Death, scene: Scene
) -> _Streak:
    if known and known.latest.number == death.number:
        return known._replace(latest=death)
    if _had_recovered(pod, death, scene):
        return _Streak(death.number - 1, death.ended, death)
    if known is None:
        return _Streak(0, _first_death(pod, container, death, scene), death)
    if death.began - known.latest.ended > _BACK_OFF_RESET + _LONGEST_BACK_OFF:
        return _Streak(known.latest.number, death.ended, death)  # the long run went unseen
    return known._replace(latest=death)


def _had_recovered(pod: Pod, death: Death, scene: Scene) -> bool:
    lasted, readiness = death.ended - death.began, pod.condition("Ready")
    was_ready = bool(readiness and (readiness.updated or 0) > death.began)
    served = was_ready and lasted > _SERVED and death.began < scene.started
    return lasted >= _BACK_OFF_RESET or (served and not death.by_kubelet)


def _first_death(pod: Pod, container: Container, death: Death, scene: Scene) -> float:
    """At the latest. The status has only the last, but the kubelet's first back-off tells."""
    events = (scene.events(pod) or ()) if death.number > 1 else ()
    back_offs = [e.first for e in events if is_back_off(e) and e.container == container.spec.name]
    return min([death.ended, *(at for at in back_offs if at > death.ended - _BACK_OFF_RESET)])


def _with_logs(
    streak: _Streak, pod: Pod, container: Container, wait: Wait, scene: Scene
) -> tuple[_Streak, dict[int, Signature]]:
    """And the signatures of its deaths, by their numbers."""
    last, death, name = container.exit, streak.latest, container.spec.name
    alike = (pod.owner.uid if pod.owner else "", name, last.code if last else None)
    has_ended = container.state != "running" or container.restarts >= death.number
    if last and has_ended and last.reason != "OOMKilled" and not could_not_start(last):
        is_new = not streak.runs or streak.runs[-1].number != death.number
        if is_new and wait.logs.shows(name) and _is_read(pod, streak, alike, scene):
            restarted = container.state == "running"
            run = DeadRun(
                pod.namespace, pod.name, pod.uid, name, death.number, death.ended, restarted
            )
            streak = streak._replace(runs=(*streak.runs, run)[-_RUNS_KEPT:])
    signatures = {run.number: scene.snapshot.signature(run) for run in streak.runs}
    unread = signatures.get(death.number, Signature.NO_LOG) in _UNREAD
    if unread and last and last.message and container.spec.log_as_message:
        signatures[death.number] = signature_of(last.message.splitlines())
    reaches = streak.reaches or Signature.UNREACHABLE in signatures.values()
    if reaches:
        scene.remember(_SiblingReaches(), alike)
    elif not streak.runs:
        reaches = scene.recall(_SiblingReaches, alike) is not None
    codes = streak.codes | {last.code} if last and has_ended else streak.codes
    return streak._replace(reaches=reaches, codes=codes), signatures


def _is_read(pod: Pod, streak: _Streak, alike: tuple[object, ...], scene: Scene) -> bool:
    """The first few pods to die so often are, and then they stay so."""
    key = (*alike, streak.latest.number)
    read = (scene.recall(_PodsRead, key) or _PodsRead()).uids
    if not streak.runs and len(read) >= _PODS_READ:
        return False
    scene.remember(_PodsRead((*read, pod.uid)), key)
    return True


def _incurable(signature: Signature, pod: Pod, container: Container) -> Signature | None:
    """What only a new image or spec can mend, if that is what it died of."""
    last = container.exit
    if not last or last.code == 0 or last.code in _KILLED:
        return None
    not_started = could_not_start(last) and has_no_command(last.message or container.message)
    if not_started or (signature is Signature.SHELL_COMPLAINT and last.code in _NO_SUCH_COMMAND):
        signature = Signature.COMMAND
    if signature in _ABOUT_FILES:
        return None if files_may_yet_come(pod, container) else signature
    return signature if signature is Signature.FLAG else None
