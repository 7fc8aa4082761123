"""Moves one wait along: asks the policy what its assessment means, and acts on the answer."""

from collections.abc import Sequence
from math import inf

from ciwait.engine.activity import Activity
from ciwait.engine.explaining.faults import FaultWarnings
from ciwait.engine.followed_logs import FollowedLogs
from ciwait.engine.fresh_reads import FreshReads
from ciwait.engine.judge import Judge
from ciwait.engine.other_waits import OtherWaits
from ciwait.engine.phase import Phase
from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.engine.wait_end import WaitEnd
from ciwait.engine.waits_that_may_help import WaitsThatMayHelp
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.rules.policy.deadlines import (
    DEFAULT_WINDOW,
    Ending,
    Limits,
    Presence,
    conclude,
    limits_of,
)
from ciwait.rules.policy.patience import Decision, Patience, decide_patience, progress_line

LOOK_AGAIN = 0.25  # while a read is under way
_WHILE_OTHERS_RETRY = 1
_LAST_READ, _LAST_READ_AFTER_TROUBLE = 5, 20  # after that, what was read before has to do


class Lifecycle:
    def __init__(
        self,
        judge: Judge,
        waits: OtherWaits,
        fresh: FreshReads,
        progress: ProgressLog,
        fault_logs: FaultWarnings,
        ends: WaitEnd,
    ) -> None:
        self.on_last_read: set[Tracker] = set()
        self._judge, self._waits, self._fresh, self._progress = judge, waits, fresh, progress
        self._helpers, self._activity = WaitsThatMayHelp(waits), Activity(judge, progress)
        self._fault_logs, self._followed_logs = fault_logs, FollowedLogs(progress)
        self._ends = ends

    @property
    def output_due(self) -> bool:
        return self._followed_logs.catching_up or self._fault_logs.busy

    def observe(self, tracker: Tracker, now: float) -> None:
        if tracker.life.phase is Phase.EXPLAINING:
            return
        self._judge.judge(tracker, now)
        assessment = tracker.assessment
        if assessment and not tracker.loading:
            self._waits.extend_deadline(tracker.wait)
            if any(finding.wait.logs.mode == "follow" for finding in assessment.findings):
                self._followed_logs.follow(tracker)
            self._activity.observe(tracker, assessment, now)
            if tracker.life.phase is Phase.PASSED and assessment.state != "ready":
                tracker.life.turn_back()
                tracker.outlook.message = f"turned back: {assessment.message}"
                self._ends.take_back(tracker)
                self._progress.waiting(tracker, now, at_once=True)
        self._waits.update(tracker, now)

    def advance(self, tracker: Tracker, now: float) -> float:
        """Returns when to call again, if nothing changes before."""
        if tracker.life.phase is Phase.EXPLAINING:
            return inf if self._ends.explain(tracker, now) else now + LOOK_AGAIN
        if self._awaits_last_read(tracker, now):
            self.on_last_read.add(tracker)
            return now + LOOK_AGAIN
        self.on_last_read.discard(tracker)
        assessment = tracker.assessment
        if tracker.loading or assessment is None:
            return self._unconfirmed(tracker, now)
        for warning in assessment.warnings:
            self._progress.warn(tracker, warning)
        again = min(tracker.latest.wake_at, self._fault_logs.gather(tracker, now))
        if tracker.life.phase is Phase.PASSED:
            self._ends.close_if_for_good(tracker, assessment)
            return again
        return self._decide(tracker, assessment, now, again)

    def after_the_deploy(self, trackers: Sequence[Tracker], now: float) -> None:
        """Each pass is decided anew. So is each failure, which a good deploy may have cured."""
        has_failed = self._waits.deploy.has_failed
        self._waits.failed_at = min(self._waits.failed_at, now) if has_failed else inf
        for tracker in trackers:
            life = tracker.life
            may_be_mended = (
                life.ending and life.status not in ("passed", "skipped") and not has_failed
            )
            if may_be_mended:
                self._progress.say(tracker, "note", "judged again, as the command succeeded")
            if may_be_mended or life.phase is Phase.PASSED:
                life.reopen()
                self._ends.take_back(tracker)
                self._waits.update(tracker, now)
            if tracker.goal.only_adds_waits:
                tracker.latest.presence = Presence()  # its creation window opens now
            tracker.touch()

    def close(self) -> None:
        self._followed_logs.close()
        self._activity.close()

    def _awaits_last_read(self, tracker: Tracker, now: float) -> bool:
        """The deploy tool has given up, on news that a poll or a slow watch may yet bring."""
        deploy = self._waits.deploy
        since = min(tracker.goal.given_up_at, deploy.ended_at if deploy.has_failed else inf)
        patience = _LAST_READ_AFTER_TROUBLE if tracker.cluster.contact.last_error else _LAST_READ
        is_due = tracker.life.is_open and since <= now < since + patience
        return is_due and not self._fresh.confirm(tracker, since)

    def _decide(self, tracker: Tracker, assessment: Assessment, now: float, again: float) -> float:
        tracker.outlook.message = progress_line(assessment)
        patience = self._patience(tracker, assessment, now)
        if patience.awaits_other_attempts:
            again = min(again, now + _WHILE_OTHERS_RETRY)
        limits = self._limits(tracker, assessment)
        tracker.outlook.limit = min(limits)
        ending = conclude(assessment, tracker.wait, patience.decision, limits, now)
        never_found = (
            assessment.cause == Cause.NOT_FOUND and not tracker.latest.presence.has_appeared
        )
        if tracker.wait.one_of_several and never_found:
            if tracker.cluster.context in self._waits.matched_one_of_several:
                ending = Ending("skipped")
            elif self._waits.unread_of_several:
                return now + LOOK_AGAIN
        at_fault = patience.decision is Decision.PUT_OFF or tracker in self._waits.at_fault
        at_fault |= self._waits.deploy.has_failed and bool(assessment.faults)
        if ending is None and at_fault and self._waits.run_has_failed:
            ending = Ending("unfinished")  # but its diagnosis is worth having: it may be the root
        elif ending is None and not self._waits.run_has_failed:
            in_vain = self._waits.rollouts.is_waiting_in_vain(tracker)
            ending = Ending("unfinished") if in_vain else None
        if ending is None:
            tracker.life.keep_waiting()
            is_quiet = tracker.goal.is_quiet and assessment.state == "waiting"
            next_line = inf if is_quiet else self._progress.waiting(tracker, now)
            return min(again, tracker.outlook.limit, next_line)
        since = max(ending.timer, tracker.latest.timer, self._waits.deploy.succeeded_at)
        is_certain = ending.status == "error" or tracker.goal.given_up_at < inf
        if not is_certain and not self._fresh.confirm(tracker, since):
            return self._unconfirmed(tracker, now)
        self._ends.end(tracker, ending, now)
        return now + LOOK_AGAIN if tracker.life.phase is Phase.EXPLAINING else again

    def _patience(self, tracker: Tracker, assessment: Assessment, now: float) -> Patience:
        others = self._helpers.seen_by(tracker, now)
        patience = decide_patience(assessment, others, tracker.outlook.put_off_for)
        tracker.outlook.put_off_for = patience.put_off_for
        if note := patience.note:
            once_for = (Decision.PUT_OFF, patience.awaits_own_attempt)
            self._progress.say_once(tracker, "note", note, once_for)
        return patience

    def _limits(self, tracker: Tracker, assessment: Assessment) -> Limits:
        return limits_of(
            assessment,
            tracker.wait,
            tracker.latest.presence,
            deadline=self._waits.deadline(tracker),
            active_at=self._activity.last_of(tracker),
            default_window_closes=self._waits.window_closes(DEFAULT_WINDOW),
            deployed_at=self._waits.deploy.ended_at,
        )

    def _unconfirmed(self, tracker: Tracker, now: float) -> float:
        if self._fresh.hopeless(tracker, self._waits.deadline(tracker), now):
            self._ends.give_up(tracker, now)
        return now + LOOK_AGAIN
