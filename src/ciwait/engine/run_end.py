"""When the run as a whole is over."""

from collections.abc import Sequence
from math import inf

from ciwait.engine.fresh_reads import FreshReads
from ciwait.engine.lifecycle import Lifecycle
from ciwait.engine.other_waits import OtherWaits
from ciwait.engine.tracker import Tracker
from ciwait.engine.wait_end import WaitEnd
from ciwait.model.records import Result
from ciwait.rules.policy.deadlines import result_of

# Once the outcome is known: for waits not yet read, and for logs still on their way.
_LAST_LOOK = 2


class RunEnd:
    def __init__(
        self,
        trackers: Sequence[Tracker],
        waits: OtherWaits,
        lifecycle: Lifecycle,
        ends: WaitEnd,
        fresh: FreshReads,
    ) -> None:
        self.decided_at = inf
        self._trackers, self._waits, self._fresh = trackers, waits, fresh
        self._lifecycle, self._ends = lifecycle, ends

    def is_over(self, now: float) -> bool:
        if self._waits.open and not self._waits.run_has_failed:
            self.decided_at = inf
            return False
        self.decided_at = min(self.decided_at, now)
        if self._ends.explaining:
            return False
        unfinished = [t for t in self._trackers if t.life.is_open]
        if any(t in self._lifecycle.on_last_read or self._must_end_first(t) for t in unfinished):
            return False
        if not any(t.wait.blocking for t in self._trackers) and any(t.loading for t in unfinished):
            return False
        unread = any(_has_more_to_tell(t) and not t.cluster.out_of_reach for t in unfinished)
        if (unread or self._lifecycle.output_due) and now < self.decided_at + _LAST_LOOK:
            return False
        return self._waits.failed_at < inf or self._all_still_hold(now)

    def result(self) -> Result:
        blocking = [tracker for tracker in self._trackers if tracker.wait.blocking]
        # With nothing blocking, a cluster that was never reached must still not be green.
        blind = [tracker for tracker in self._trackers if not tracker.cluster.contact.was_made]
        return result_of(tracker.life.status for tracker in blocking or blind)

    def _must_end_first(self, tracker: Tracker) -> bool:
        """Its own end had come when the run failed, or it has a diagnosis to give."""
        is_due = min(self._waits.deadline(tracker), tracker.outlook.limit) <= self._waits.failed_at
        at_fault = tracker.outlook.put_off_for is not None or tracker in self._waits.at_fault
        can_tell = not tracker.loading and not tracker.cluster.out_of_reach
        return tracker.wait.blocking and (is_due or (at_fault and can_tell))

    def _all_still_hold(self, now: float) -> bool:
        blocking = [tracker for tracker in self._trackers if tracker.wait.blocking]
        passed = [tracker for tracker in blocking if tracker.life.status == "passed"]
        decider = max(blocking, key=lambda tracker: tracker.life.ended_at, default=None)
        in_doubt = [
            tracker
            for tracker in passed
            if decider
            and not tracker.life.is_over
            and not self._fresh.confirm_still_passed(tracker, decider)
        ]
        deadline = max(self._waits.latest_deadline, self.decided_at)
        for tracker in in_doubt:
            if self._fresh.hopeless(tracker, deadline, now):
                self._ends.give_up(tracker, now)
        return not in_doubt


def _has_more_to_tell(tracker: Tracker) -> bool:
    return tracker.assessment is None or (tracker.goal.only_adds_waits and tracker.loading)
