"""When the run as a whole is over. Times are seconds since its start."""

from collections.abc import Callable, Sequence
from math import inf

from ciwait.engine.board import Board
from ciwait.engine.course import Course
from ciwait.engine.freshness import Freshness
from ciwait.engine.tracker import Tracker
from ciwait.model.records import Result
from ciwait.rules.policy.deadlines import result_of

# Once the outcome is known: for waits not yet read, and for logs still on their way.
_LAST_LOOK = 2


class Finish:
    def __init__(
        self,
        trackers: Sequence[Tracker],
        board: Board,
        course: Course,
        freshness: Freshness,
        output_due: Callable[[], bool],
    ) -> None:
        self.decided_at = inf
        self._trackers, self._board, self._course = trackers, board, course
        self._freshness, self._output_due = freshness, output_due

    def is_over(self, now: float) -> bool:
        if self._board.open and not self._course.run_has_failed:
            self.decided_at = inf
            return False
        self.decided_at = min(self.decided_at, now)
        if self._course.explaining:
            return False
        unfinished = [t for t in self._trackers if not t.ending and not t.settled]
        if any(self._must_end_first(tracker) for tracker in unfinished):
            return False
        if not any(t.wait.blocking for t in self._trackers) and any(t.loading for t in unfinished):
            return False
        unread = any(t.assessment is None and not t.cluster.out_of_reach for t in unfinished)
        if (unread or self._output_due()) and now < self.decided_at + _LAST_LOOK:
            return False
        return self._course.failed_at < inf or self._all_still_hold(now)

    def result(self) -> Result:
        blocking = [tracker for tracker in self._trackers if tracker.wait.blocking]
        # With nothing blocking, a cluster that was never reached must still not be green.
        blind = [tracker for tracker in self._trackers if not tracker.cluster.contacted]
        return result_of(tracker.status for tracker in blocking or blind)

    def _must_end_first(self, tracker: Tracker) -> bool:
        """Its own end had come when the run failed, or it has a diagnosis to give."""
        is_due = min(self._course.deadline(tracker), tracker.limit) <= self._course.failed_at
        at_fault = bool(tracker.put_off_for) or tracker in self._board.at_fault
        can_tell = not tracker.loading and not tracker.cluster.out_of_reach
        return tracker.wait.blocking and (is_due or (at_fault and can_tell))

    def _all_still_hold(self, now: float) -> bool:
        blocking = [tracker for tracker in self._trackers if tracker.wait.blocking]
        passed = [tracker for tracker in blocking if tracker.status == "passed"]
        decider = max(blocking, key=lambda tracker: tracker.ended_at, default=None)
        in_doubt = [
            tracker
            for tracker in passed
            if decider
            and not tracker.settled
            and not self._freshness.confirm_still_passed(tracker, decider)
        ]
        deadline = max(self._course.latest_deadline, self.decided_at)
        for tracker in in_doubt:
            if self._freshness.hopeless(tracker, deadline, now):
                self._course.give_up(tracker, now)
        return not in_doubt
