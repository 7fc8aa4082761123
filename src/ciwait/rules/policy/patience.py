"""When a fault that is due fails its wait. That is when nothing in sight can cure it."""

from collections.abc import Iterator, Sequence, Set
from enum import StrEnum
from typing import NamedTuple, Protocol

from ciwait.model.assessment import Assessment, Fault, Finding
from ciwait.model.causes import Cause, Severity
from ciwait.model.pods import Pod
from ciwait.model.text import some
from ciwait.rules.policy.dependents import workload_name

# The kubelet and the Job controller wait 10 s, then twice as long each time, and notice late.
_FIRST_BACK_OFF, _LONGEST_BACK_OFF, _LATE = 10, 300, 20


class Parts(NamedTuple):
    """The workloads and other objects of one wait, by name."""

    starting: Set[str]
    ready: Set[str]


NO_PARTS = Parts(frozenset(), frozenset())


class Decision(StrEnum):
    FAILS = "fails"
    PUT_OFF = "put off"
    CARRIES_ON = "carries on"


class Names(NamedTuple):
    """The first few of what may be thousands."""

    first: tuple[str, ...]
    total: int

    def __str__(self) -> str:
        return some(self.first, of=self.total)


class Others(Protocol):
    """The rest of the run, as one wait sees it. Times are on its server's clock."""

    @property
    def any_starting(self) -> bool: ...

    @property
    def own_parts_starting(self) -> Set[str]: ...

    @property
    def last_passed(self) -> float: ...

    @property
    def run_has_failed(self) -> bool: ...

    def starting(self) -> Names: ...

    def retrying(self, most: int) -> Names:
        """Those that have failed no more than `most` times, and not yet since the last pass."""


class Patience(NamedTuple):
    decision: Decision
    put_off_for: Names | None = None  # what the verdict waits, or last waited, for
    awaits_own_attempt: bool = False  # the others are ready, and it has not tried since
    awaits_other_attempts: bool = False  # no change to this wait will tell when that is over
    for_own_pods: bool = False

    @property
    def note(self) -> str:
        if self.awaits_own_attempt:
            return "verdict put off until it tries again, now that what it may need is ready"
        if self.for_own_pods:
            return f"verdict put off for its own {self.put_off_for}, which may be what it needs"
        if self.put_off_for:
            return (
                f"verdict put off for {self.put_off_for}, "
                "which is not ready and may be what it needs"
            )
        return ""


def decide_patience(assessment: Assessment, others: Others, put_off_for: Names | None) -> Patience:
    """`put_off_for` is the last decision's."""
    faults, parts = assessment.faults, others.own_parts_starting
    # A dependency that ends the run leaves what waited for it unfinished, not failed.
    ending_the_run = others.run_has_failed and put_off_for is not None
    may_be_mended = others.any_starting or bool(parts) or ending_the_run
    decision = weigh_faults(
        faults, others_starting=may_be_mended, last_other_passed=others.last_passed
    )
    if decision is Decision.PUT_OFF:
        if parts:
            return Patience(decision, Names(tuple(sorted(parts)), len(parts)))
        if others.any_starting:
            return Patience(decision, others.starting())
        if fault := next((fault for _, fault in faults if fault.due and fault.awaited_peers), None):
            pods = tuple(name for name in fault.awaited_peers if name != fault.obj.name)
            if pods:
                return Patience(decision, Names(pods, len(pods)), for_own_pods=True)
            return Patience(decision, put_off_for, awaits_own_attempt=True)
        return Patience(decision, put_off_for, awaits_own_attempt=not ending_the_run)
    if decision is Decision.FAILS:
        curable = weigh_faults(faults, others_starting=True, last_other_passed=others.last_passed)
        if (
            curable is Decision.PUT_OFF
            and (names := others.retrying(most_failures(assessment))).total
        ):
            return Patience(Decision.PUT_OFF, names, awaits_other_attempts=True)
        return Patience(decision, put_off_for)
    # Between two deaths it is up again, which is not yet a recovery.
    if put_off_for and any(fault.failures for _, fault in faults):
        return Patience(Decision.PUT_OFF, put_off_for)
    return Patience(decision)


def weigh_faults(
    faults: Sequence[tuple[Finding, Fault]], *, others_starting: bool, last_other_passed: float
) -> Decision:
    due = [(f.wait.fail_mode, fault) for f, fault in faults if fault.due]
    counted = [(mode, fault) for mode, fault in due if mode != "ignore"]
    for mode, fault in counted:
        cure_in_sight = (
            others_starting or fault.awaited_peers or fault.attempt_began < last_other_passed
        )
        if mode == "immediate" or _is_incurable(fault) or not cure_in_sight:
            return Decision.FAILS
    return Decision.PUT_OFF if counted else Decision.CARRIES_ON


def _is_incurable(fault: Fault) -> bool:
    certain = fault.severity is Severity.CERTAIN or fault.cause == Cause.IMAGE_NOT_FOUND
    return certain or fault.incurable


def failing_in(assessment: Assessment | None) -> Finding | None:
    """The one that is nearest to failing the wait."""
    faults = assessment.faults if assessment else ()
    grave = [(f, fault) for f, fault in faults if _is_grave(fault) and f.wait.fail_mode != "ignore"]
    return max(grave, key=lambda each: each[1].due)[0] if grave else None


def held_in(assessment: Assessment | None) -> list[Finding]:
    findings = assessment.findings if assessment else ()
    return [finding for finding in findings if finding.verdict.state != "ready"]


def progress_line(assessment: Assessment) -> str:
    """With what is being waited out."""
    counted = [
        fault
        for finding in held_in(assessment)
        if finding.wait.fail_mode != "ignore"
        for fault in finding.faults
        if fault.tally and fault.current
    ]
    if assessment.state != "waiting" or not counted:
        return assessment.message
    return f"{assessment.message}; {max(counted, key=lambda fault: fault.failures).tally}"


def most_failures(assessment: Assessment) -> int:
    return max((failures for failures, _ in _back_offs(assessment)), default=0)


def retries_soon(other: Assessment, *, most: int, last_passed: float, now: float) -> bool:
    """Is `other` about to make its first attempt since the last wait passed?

    Then its deaths may not be its own fault either, and it may be the next link in a chain of
    dependencies. One that has failed more than `most` times is too far into its back-off.
    """
    for failures, began in _back_offs(other):
        if failures <= most and began < last_passed:
            back_off = min(_FIRST_BACK_OFF << (failures - 1), _LONGEST_BACK_OFF)
            if now < last_passed + back_off + _LATE:
                return True
    return False


def _back_offs(assessment: Assessment) -> Iterator[tuple[int, float]]:
    """Of each thing that is down: how often it has failed, and when its last attempt began."""
    for finding in assessment.findings:
        attempts: dict[str, float] = {}  # a Job makes each in a new pod, and backs off for all
        for fault in finding.faults:
            if not (fault.active and fault.failures):
                continue
            if isinstance(fault.obj, Pod) and fault.obj.finished:
                attempts[fault.obj.uid] = fault.attempt_began
            else:
                yield fault.failures, fault.attempt_began
        if attempts:
            yield len(attempts), max(attempts.values())


def has_fault_of_its_own(assessment: Assessment) -> bool:
    """Then it is not merely starting, and others do not wait for it."""
    return any(_is_its_own(fault) for _, fault in assessment.faults)


def is_troubled(assessment: Assessment) -> bool:
    """Then it may be the root of another wait's failure, or the next link in a chain."""
    return any(fault.may_recur or _is_grave(fault) for _, fault in assessment.faults)


def _is_its_own(fault: Fault) -> bool:
    return _is_grave(fault) and not fault.awaited_peers


def _is_grave(fault: Fault) -> bool:
    return fault.active and (fault.due or fault.severity is not Severity.HOLDS)


def parts_of(assessment: Assessment) -> Parts:
    """One selector can match an app and its database, which then count as two waits would."""
    every, held, at_fault = set(), set(), set()
    for finding in assessment.findings:
        name = workload_name(finding.obj)
        every.add(name)
        if finding.verdict.state != "ready":
            held.add(name)
        if finding.verdict.state == "failed" or any(map(_is_its_own, finding.faults)):
            at_fault.add(name)
    return Parts(held - at_fault, every - held) if len(every) > 1 else NO_PARTS


def is_not_listening_yet(assessment: Assessment | None) -> bool:
    """Its pods are Ready, for want of a probe, but its app is still starting."""
    if assessment is None or assessment.cause != Cause.HTTP_NO_ANSWER:
        return False
    return any(finding.pods for finding in assessment.findings)
