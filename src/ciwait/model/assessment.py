"""What the rules found, about one object and about one wait."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ciwait.model.causes import Cause, Severity
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.records import Detail, Shipped

# The whole message for an object of which no more was asked. Reports count these together.
IT_EXISTS = "exists"
DELETED = "deleted by the command"


@dataclass(frozen=True, slots=True)
class Verdict:
    state: Literal["ready", "waiting", "failed"]
    message: str
    cause: Cause | None = None  # why it failed or is held, where there is more to say
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    final: bool = False  # ready for good: the object ran to completion


def ready(message: str, *, note: str = "", warning: str = "", final: bool = False) -> Verdict:
    notes, warnings = (note,) if note else (), (warning,) if warning else ()
    return Verdict("ready", message, notes=notes, warnings=warnings, final=final)


def waiting(message: str, cause: Cause | None = None) -> Verdict:
    return Verdict("waiting", message, cause)


def failed(message: str, cause: Cause = Cause.RESOURCE_FAILED) -> Verdict:
    return Verdict("failed", message, cause)


@dataclass(frozen=True, slots=True)
class Fault:
    """Something wrong with a pod, or with creating one."""

    cause: Cause
    obj: Obj
    summary: str  # "container api exited 1"
    headline: str  # follows the waited object's name: "keeps exiting with code 1"
    container: str = ""
    evidence: str = ""  # the cluster's own words
    failures: int = 0
    brief: str = ""  # the heart of long evidence, for a one-line warning
    active: bool = True  # false while the container is up again
    may_recur: bool = False  # up again, but neither ready nor for longer than last time
    due: bool = False  # it has used up its allowance or its grace
    attempt_began: float = 0  # of the latest attempt that failed
    quiet: bool = False  # not worth a warning, but a timeout names it
    log: Literal["", "current", "previous"] = ""  # the run whose log tells most
    blameless: bool = False  # it only points to a log
    tally: str = ""  # what is being waited out: "failure 2 of 4"
    incurable: bool = False  # only a new image or spec can mend it
    is_a_pattern: bool = False  # the same crash three times, with no network cause
    is_linked: bool = False  # it names what the deploy changed
    awaited_peers: tuple[str, ...] = ()  # pods of its own workload that may yet end it

    @property
    def severity(self) -> Severity:
        return self.cause.severity

    @property
    def current(self) -> bool:
        return self.active or self.may_recur

    @property
    def group(self) -> tuple[str, str, str]:
        """Equal for the same fault in different pods."""
        return (self.cause, self.container, self.summary)


@dataclass(slots=True, eq=False)
class Finding:
    obj: Obj
    wait: Wait  # with the object's annotations applied
    verdict: Verdict
    faults: Sequence[Fault] = ()
    pods: Sequence[Pod] = ()  # of the current revision
    old_ready: int = 0
    revision: str = ""
    scaled: bool = False  # it passed earlier, and has only been scaled since

    @property
    def fails_its_wait(self) -> bool:
        if self.verdict.state != "failed":
            return False
        terminal = (self.verdict.cause or Cause.RESOURCE_FAILED).severity is Severity.TERMINAL
        return terminal or self.wait.fail_mode != "ignore"


@dataclass(frozen=True, slots=True)
class Assessment:
    state: Literal["ready", "waiting", "failed", "absent", "skipped", "denied"]
    message: str
    cause: Cause | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    final: bool = False
    findings: Sequence[Finding] = ()  # what holds the wait comes first
    wait: Wait | None = None  # where annotations changed it
    left_out: tuple[str, ...] = ()  # those of the notes that name what a selector left out
    was_deleted: bool = False  # absent now, but seen earlier in the run
    is_past_hope: bool = False  # nothing has failed, but waiting on could only time out
    awaits_answer: bool = False  # it is only waiting for a request that is under way
    exchange: tuple[Detail, ...] = ()  # with the app, for the diagnosis
    shipped: Shipped | None = None
    http_values: tuple[object, ...] = ()  # what each `jsonpath` under `http` saw

    @property
    def faults(self) -> list[tuple[Finding, Fault]]:
        return [(finding, fault) for finding in self.findings for fault in finding.faults]


def deaths(faults: Iterable[tuple[Finding, Fault]]) -> list[tuple[Finding, Fault]]:
    return [(finding, fault) for finding, fault in faults if fault.failures]


def excused(faults: Iterable[Fault]) -> list[Fault]:
    """Still reported, but not what keeps the goal out of reach."""
    return [replace(fault, due=False) if fault.due else fault for fault in faults]


def merge(faults: Iterable[Fault]) -> list[list[Fault]]:
    """Equal faults together. The gravest group, and in each the worst pod, comes first."""
    groups: dict[tuple[str, str, str], list[Fault]] = {}
    for fault in sorted(faults, key=_gravity):
        groups.setdefault(fault.group, []).append(fault)
    return list(groups.values())


def _gravity(fault: Fault) -> tuple[bool, bool, bool, int, int, float, str]:
    severity = fault.severity.value
    # Of a Job's attempts, the last says why it failed in the end.
    is_attempt = isinstance(fault.obj, Pod) and fault.obj.finished
    return (
        not fault.due,
        fault.quiet,
        not fault.current,
        severity,
        -fault.failures,
        -fault.attempt_began if is_attempt else 0,
        fault.obj.name,
    )
