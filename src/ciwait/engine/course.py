"""Moves one wait along: waiting, passed, turned back, ended. Times are since the run's start."""

from functools import partial
from math import inf

from ciwait.engine import explain
from ciwait.engine.board import Board
from ciwait.engine.evidence import Evidence
from ciwait.engine.freshness import Freshness
from ciwait.engine.judge import Judge
from ciwait.engine.live import Live
from ciwait.engine.narrator import Narrator
from ciwait.engine.prospects import Prospects
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import Assessment, merge
from ciwait.model.causes import Cause
from ciwait.model.words import some
from ciwait.rules.policy.deadlines import DEFAULT_WINDOW, Ending, Limits, conclude, creation_window
from ciwait.rules.policy.patience import Standing, most_failures, standing

LOOK_AGAIN = 0.25  # while a read is under way
_WHILE_OTHERS_RETRY = 1


class Course:
    def __init__(
        self,
        judge: Judge,
        board: Board,
        freshness: Freshness,
        narrator: Narrator,
        evidence: Evidence,
        live: Live,
        keep_going: bool,
    ) -> None:
        self._keep_going = keep_going
        self.latest_deadline = 0.0
        self.explaining: set[Tracker] = set()
        self.failed_at = inf  # when the first blocking wait ended badly
        self._judge, self._board, self._freshness = judge, board, freshness
        self._narrator, self._evidence, self._live = narrator, evidence, live
        self._prospects = Prospects(board, judge.server_time)
        self._passed_explicitly: set[Tracker] = set()

    @property
    def run_has_failed(self) -> bool:
        return self.failed_at < inf and not self._keep_going

    def deadline(self, tracker: Tracker) -> float:
        return self.latest_deadline if tracker.has_passed else tracker.wait.timeout

    def observe(self, tracker: Tracker, now: float) -> None:
        if tracker in self.explaining:
            return
        self._judge.judge(tracker, now)
        assessment = tracker.assessment
        if assessment and not tracker.loading:
            self.latest_deadline = max(self.latest_deadline, tracker.wait.timeout)
            present = assessment.state != "absent"
            tracker.has_appeared |= present and assessment.cause != Cause.KIND_NOT_FOUND
            tracker.gone_at = None if present else tracker.gone_at or now
            self._look_around(tracker, assessment, now)
            if tracker.ending and assessment.state != "ready":
                tracker.ending, tracker.message = None, f"turned back: {assessment.message}"
                self._passed_explicitly.discard(tracker)
                self._narrator.waiting(tracker, now, at_once=True)
        self._board.update(tracker, now)

    def advance(self, tracker: Tracker, now: float) -> float:
        """Returns when to call again, if nothing changes before."""
        if tracker in self.explaining:
            return self._explain(tracker, now)
        assessment = tracker.assessment
        if tracker.loading or assessment is None:
            return self._unconfirmed(tracker, now)
        for warning in assessment.warnings:
            self._narrator.warn(tracker, warning)
        again = min(tracker.wake_at, self._evidence.gather(tracker, now))
        if tracker.ending:
            self._settle_if_for_good(tracker, assessment)
            return again
        tracker.message = assessment.message
        stands, look_again = self._standing(tracker, assessment, now)
        again = min(again, look_again)
        limits = self._limits(tracker, assessment)
        tracker.limit = min(limits)
        ending = conclude(assessment, tracker.wait, stands, limits, now)
        if (
            tracker.wait.one_of_several
            and assessment.cause == Cause.NOT_FOUND
            and not tracker.has_appeared
        ):
            if tracker.cluster.context in self._board.matched_one_of_several:
                ending = Ending("skipped")
            elif self._board.unread_of_several:
                return now + LOOK_AGAIN
        at_fault = stands == "put off" or tracker in self._board.at_fault
        if ending is None and at_fault and self.run_has_failed:
            ending = Ending("unfinished")  # but its diagnosis is worth having: it may be the root
        if ending is None:
            tracker.has_waited = True
            return min(again, tracker.limit, self._narrator.waiting(tracker, now))
        since = max(ending.timer, tracker.timer)
        if ending.status != "error" and not self._freshness.confirm(tracker, since):
            return self._unconfirmed(tracker, now)
        self.end(tracker, ending, now)
        return now + LOOK_AGAIN if tracker in self.explaining else again

    def end(self, tracker: Tracker, ending: Ending, now: float) -> None:
        tracker.ending, tracker.ended_at = ending, now
        self._board.update(tracker, now)
        self._evidence.gather(tracker, now)
        assessment, left = tracker.assessment, len(self._board.open)
        if ending.status == "passed" and tracker.is_sweep:
            tracker.cluster.say_once("note", tracker.message)
            return
        if ending.status in ("passed", "skipped"):
            notes = assessment.notes if assessment else ()
            self._narrator.say(tracker, ending.status, "; ".join((tracker.message, *notes)), left)
            tracker.has_passed = True
            if ending.status == "skipped" or assessment is None:
                tracker.settled = True
            else:
                self._settle_if_for_good(tracker, assessment)
            return
        if (
            ending.status in ("failed", "unfinished")
            and assessment
            and assessment.state != "failed"
        ):
            fault = merge(fault for _, fault in assessment.faults)[0][0]
            tracker.message = fault.cause.label
        tracker.message, *tracker.said_with_it = tracker.message.splitlines() or [""]
        if tracker.wait.blocking:
            self.failed_at = min(self.failed_at, now)
            self._board.wake_those_on_hold()
        else:
            self._narrator.warn(tracker, "not blocking, so the run goes on")
        self._narrator.say(tracker, ending.status, tracker.message)
        self.explaining.add(tracker)
        self._explain(tracker, now)

    def give_up(self, tracker: Tracker, now: float) -> None:
        cluster = tracker.cluster
        why = cluster.client.transport.holdup() or cluster.last_error or "no answer"
        tracker.message = f"the cluster is out of reach: {why}"
        self.end(tracker, Ending("error", cause=Cause.CLUSTER_UNREACHABLE), now)

    def settle_explicit_waits(self) -> None:
        """After a whole turn, when every wait on an object has seen the same change."""
        if any(tracker.assessment is None and tracker.wait.checks for tracker in self._unread()):
            return
        if any(tracker.loading for tracker in self._passed_explicitly):
            return  # its pass is about an older state of the object
        for tracker in list(self._passed_explicitly):
            if not self._board.shares_an_unmet_object(tracker):
                tracker.settled = True
                self._passed_explicitly.remove(tracker)

    def _unread(self) -> list[Tracker]:
        return [t for t in self._board.open if t.loading] if self._passed_explicitly else []

    def _settle_if_for_good(self, tracker: Tracker, assessment: Assessment) -> None:
        if tracker.is_sweep:
            return
        if tracker.wait.goal == "deleted" or assessment.final:
            tracker.settled = True
        elif tracker.wait.goal == "exists":
            self._passed_explicitly.add(tracker)

    def _explain(self, tracker: Tracker, now: float) -> float:
        if not explain.explain(tracker, self._judge, self._evidence, now):
            return now + LOOK_AGAIN
        self.explaining.remove(tracker)
        tracker.settled = True
        return inf

    def _unconfirmed(self, tracker: Tracker, now: float) -> float:
        if not tracker.settled and self._freshness.hopeless(tracker, self.deadline(tracker), now):
            self.give_up(tracker, now)
        return now + LOOK_AGAIN

    def _standing(
        self, tracker: Tracker, assessment: Assessment, now: float
    ) -> tuple[Standing, float]:
        """And when to ask again, where no change to this wait would prompt it."""
        others_starting = len(self._board.starting) > (tracker in self._board.starting)
        parts = self._board.starting_parts.get(tracker, ())
        # A dependency that ends the run leaves what waited for it unfinished, not failed.
        ending_the_run = self.run_has_failed and bool(tracker.put_off_for)
        stands_if = partial(
            standing,
            assessment.faults,
            last_other_passed=self._judge.server_time(tracker, self._board.last_passed),
        )
        stands = stands_if(others_starting=others_starting or bool(parts) or ending_the_run)
        if stands == "put off" and parts:
            self._put_off(tracker, some(sorted(parts)))
        elif stands == "put off" and others_starting:
            self._put_off(tracker, self._prospects.starting(tracker, now))
        elif stands == "put off" and not ending_the_run:
            why = "verdict put off until it tries again, now that the other waits have passed"
            self._narrator.say_once(tracker, "note", why)
        elif stands == "fails" and stands_if(others_starting=True) == "put off":
            if names := self._prospects.retrying(tracker, most_failures(assessment), now):
                self._put_off(tracker, names)
                return "put off", now + _WHILE_OTHERS_RETRY
        elif stands == "carries on" and tracker.put_off_for:
            # Between two deaths it is up again, which is not yet a recovery.
            if any(fault.failures for _, fault in assessment.faults):
                return "put off", inf
            tracker.put_off_for = ""
        return stands, inf

    def _put_off(self, tracker: Tracker, names: str) -> None:
        tracker.put_off_for = f"for {names}, in case that was what it needed"
        why = f"verdict put off for {names}, which is not ready and may be what it needs"
        self._narrator.say_once(tracker, "note", why, "put off")

    def _limits(self, tracker: Tracker, assessment: Assessment) -> Limits:
        wait, appear_by, active_by = tracker.wait, inf, inf
        window = creation_window(wait)
        if assessment.cause == Cause.RESULT_UNKNOWN:
            appear_by = (tracker.gone_at or 0) + (DEFAULT_WINDOW if window is None else window)
        elif assessment.state == "absent" and not tracker.has_appeared:
            appear_by = self._board.window_closes(DEFAULT_WINDOW) if window is None else window
        # A stability period asks for just that: nothing happening.
        if (
            wait.no_activity_timeout
            and tracker.has_appeared
            and assessment.cause != Cause.NOT_STABLE
        ):
            active_by = tracker.active_at + wait.no_activity_timeout
        return Limits(self.deadline(tracker), appear_by, active_by)

    def _look_around(self, tracker: Tracker, assessment: Assessment, now: float) -> None:
        """For live output and activity. It has its own view, since no verdict waits for it."""
        findings = assessment.findings
        if any(finding.wait.logs.mode == "follow" for finding in findings):
            self._live.follow(tracker, self._judge.server_time(tracker, 0))
        shown = tracker.wait.events or any(finding.wait.events for finding in findings)
        if not shown and not tracker.wait.no_activity_timeout:
            return
        _, scene = self._judge.scene(tracker, now)
        objects = {obj.uid: obj for f in findings for obj in (f.obj, *f.pods)}.values()
        events = [(obj, e) for obj in objects for e in scene.events(obj, routine=True) or ()]
        if shown:
            self._live.show_events(tracker, events, scene.started)
        seen = (*objects, *(event for _, event in events))
        activity = hash(frozenset((obj.uid, obj.version) for obj in seen))
        if activity != tracker.activity:
            tracker.activity, tracker.active_at = activity, now
