"""What the waits mean for each other. Kept as they change, so that no turn looks at them all."""

from collections import Counter
from collections.abc import Set
from math import inf

from ciwait.engine.deploy import Deploy
from ciwait.engine.tracker import Tracker
from ciwait.model.kinds import JOB, POD, WORKLOADS, built_in
from ciwait.model.plan import NO_CLUSTER, Wait
from ciwait.rules.policy.dependents import ties_of
from ciwait.rules.policy.patience import (
    NO_PARTS,
    has_fault_of_its_own,
    held_in,
    is_not_listening_yet,
    is_troubled,
    parts_of,
)

_RUN_PODS = WORKLOADS | {(JOB.group, JOB.name), (POD.group, POD.name)}


class OtherWaits:
    def __init__(self, keep_going: bool, deploy: Deploy) -> None:
        self.deploy = deploy
        self._keep_going = keep_going
        self.failed_at = inf  # when the first blocking wait ended badly
        self._has_reason_to_interrupt = False
        self._longest_timeout = 0.0
        self.rollouts = Rollouts()
        self.open: set[Tracker] = set()  # blocking, and not ended
        self.starting: set[Tracker] = set()  # what a fault elsewhere may be waiting for
        self.starting_parts: dict[Tracker, Set[str]] = {}  # the same, within one wait
        self.may_depend: dict[Tracker, Set[str]] = {}  # starting, but perhaps on what fails
        self.at_fault: set[Tracker] = set()  # blocking, not ended, and with a fault of its own
        self.last_passed = -inf  # when the last of those passed
        self.matched_one_of_several: set[str] = set()  # contexts where `kind,kind` has a match
        self.unread_of_several: set[Tracker] = set()
        self._finding: set[Tracker] = set()  # open, and may add waits
        self._creating: set[Tracker] = set()  # what may yet create a missing object
        self._on_hold: set[Tracker] = set()  # missing or put off: their end depends on the others
        self._quiet, self._quiet_since = 0.0, 0.0
        self._unmet: Counter[str] = Counter()
        self._unmet_by: dict[Tracker, list[str]] = {}

    @property
    def run_has_failed(self) -> bool:
        if self.deploy.is_under_way:
            return self._has_reason_to_interrupt and self.deploy.may_be_interrupted
        return self.failed_at < inf and not self._keep_going

    @property
    def left(self) -> int | None:
        """None while more may be found, so that the count never jumps up."""
        return None if self._finding else len(self.open)

    @property
    def latest_deadline(self) -> float:
        return self.deploy.deadline(self._longest_timeout)

    def deadline(self, tracker: Tracker) -> float:
        return (
            self.latest_deadline
            if tracker.life.has_passed
            else self.deploy.deadline(tracker.wait.timeout)
        )

    def extend_deadline(self, wait: Wait) -> None:
        self._longest_timeout = max(self._longest_timeout, wait.timeout)

    def fail(self, tracker: Tracker, now: float) -> None:
        is_its_fault = tracker.goal.may_interrupt and tracker.life.status in ("failed", "timed-out")
        self._has_reason_to_interrupt |= is_its_fault
        self.failed_at = min(self.failed_at, now)
        self._wake_those_on_hold()

    def update(self, tracker: Tracker, now: float) -> None:
        self.rollouts.update(tracker, now)
        before = self._outlook()
        if not self._creating:
            self._quiet += now - self._quiet_since
        self._quiet_since = now
        assessment, wait = tracker.assessment, tracker.wait
        is_open = tracker.life.is_open
        comes_up = is_open and wait.blocking and wait.goal != "deleted"
        was_coming_up = tracker in self.starting or tracker in self.at_fault
        troubled = bool(assessment and is_troubled(assessment))
        if was_coming_up and tracker.life.status == "passed" and tracker.life.has_waited:
            self.last_passed = now
        parts = parts_of(assessment) if assessment and comes_up else NO_PARTS
        if not parts.ready.isdisjoint(self.starting_parts.pop(tracker, ())):
            self.last_passed = now
        if parts.starting:
            self.starting_parts[tracker] = parts.starting
        faultless = not (assessment and has_fault_of_its_own(assessment))
        present = bool(assessment and assessment.state != "absent")
        due = bool(assessment and any(fault.due for _, fault in assessment.faults))
        _mark(self.open, tracker, is_open and wait.blocking)
        _mark(self._finding, tracker, is_open and tracker.goal.is_quiet)
        # What is itself waiting for the workloads cannot be what they, or a missing object, need.
        may_help = comes_up and (
            not tracker.latest.awaits_rollout or is_not_listening_yet(assessment)
        )
        if tracker in self.starting and comes_up and not may_help and tracker.life.has_waited:
            self.last_passed = now  # it is up, and only its pass is still to come
        may_end_a_fault = may_help and not tracker.goal.only_adds_waits
        _mark(self.starting, tracker, may_end_a_fault and (faultless or bool(parts.starting)))
        _mark(self.at_fault, tracker, comes_up and troubled)
        has_new_ties = self._note_ties(tracker)
        _mark(self._creating, tracker, may_help and present and not due)
        _mark(self._on_hold, tracker, is_open and bool(assessment) and (due or not present))
        self._count_unmet(tracker, is_open and wait.blocking and bool(wait.checks))
        _mark(self.unread_of_several, tracker, wait.one_of_several and is_open and not assessment)
        if wait.one_of_several and tracker.latest.presence.has_appeared:
            self.matched_one_of_several.add(tracker.cluster.context)
        if before != self._outlook() or has_new_ties:
            self._wake_those_on_hold()

    def _note_ties(self, tracker: Tracker) -> bool:
        """True if they have changed."""
        before = self.may_depend.pop(tracker, None)
        if tracker in self.starting:
            held = held_in(tracker.assessment)
            # An explicit check may be about an object that fails in another wait.
            checked = {finding.obj.uid for finding in held if tracker.wait.checks}
            if ties := ties_of(held) | checked:
                self.may_depend[tracker] = ties
        return self.may_depend.get(tracker) != before

    def _outlook(self) -> tuple[int, bool, int]:
        # One that is starting may be the very wait that asks, so two are more than one.
        free = min(len(self.starting) - len(self.may_depend), 2)
        return free, bool(self._creating), len(self.matched_one_of_several)

    def _wake_those_on_hold(self) -> None:
        for tracker in (*self._on_hold, *self.at_fault):
            tracker.touch()

    def window_closes(self, length: float) -> float:
        """The default creation window runs only while nothing could be creating the object."""
        if self._creating:
            return inf
        return self._quiet_since + length - self._quiet

    def shares_an_unmet_object(self, tracker: Tracker) -> bool:
        """Explicit waits on one object must hold together."""
        findings = tracker.assessment.findings if tracker.assessment else ()
        return bool(self._unmet) and any(finding.obj.uid in self._unmet for finding in findings)

    def _count_unmet(self, tracker: Tracker, unmet: bool) -> None:
        for uid in self._unmet_by.pop(tracker, ()):
            self._unmet[uid] -= 1
            if not self._unmet[uid]:
                del self._unmet[uid]
        if unmet and tracker.assessment:
            self._unmet_by[tracker] = [finding.obj.uid for finding in tracker.assessment.findings]
            self._unmet.update(self._unmet_by[tracker])


def _mark(group: set[Tracker], tracker: Tracker, member: bool) -> None:
    if member:
        group.add(tracker)
    else:
        group.discard(tracker)


class Rollouts:
    def __init__(self) -> None:
        self.done_at: float | None = 0
        # By namespace and `Kind/name`: what the user has said need not have all its pods.
        self.excused: set[tuple[str, str]] = set()
        self._under_way: set[Tracker] = set()
        self._askers: set[Tracker] = set()

    def update(self, tracker: Tracker, now: float) -> None:
        if tracker.latest.awaits_rollout:
            self._askers.add(tracker)
        else:
            self._askers.discard(tracker)
        if _is_rolling_out(tracker):
            self._under_way.add(tracker)
        else:
            self._under_way.discard(tracker)
        has_ended_badly = tracker in self._under_way and not tracker.life.is_open
        is_newly_excused = self._excuse(tracker)
        has_changed = bool(self._under_way) != (self.done_at is None)
        if has_changed:
            self.done_at = None if self._under_way else now
        if has_changed or has_ended_badly or is_newly_excused:
            for asker in self._askers:
                asker.touch()

    def is_waiting_in_vain(self, tracker: Tracker) -> bool:
        """It waits for the rollouts, and all that is left of them has ended badly."""
        if tracker not in self._askers or not self._under_way:
            return False
        return not any(other.life.is_open for other in self._under_way)

    def _excuse(self, tracker: Tracker) -> bool:
        wait, resource = tracker.wait, tracker.wait.resource
        if not (wait.skip or wait.min_ready or not wait.blocking):
            return False
        key = (wait.namespace or tracker.cluster.namespace, f"{resource.kind}/{resource.name}")
        is_news = key not in self.excused
        self.excused.add(key)
        return is_news


def _is_rolling_out(tracker: Tracker) -> bool:
    wait = tracker.wait
    if not wait.blocking or wait.goal == "deleted" or tracker.latest.awaits_rollout:
        return False
    if wait.context == NO_CLUSTER:
        return False
    kind = built_in(wait.resource.kind, wait.resource.group)
    may_run_pods = kind is None or (kind.group, kind.name) in _RUN_PODS
    return may_run_pods and tracker.life.status not in ("passed", "skipped")
