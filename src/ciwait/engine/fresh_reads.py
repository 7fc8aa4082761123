"""No verdict rests on a feed that may be dead."""

from collections.abc import Iterable
from math import inf
from typing import Any

from ciwait.cache.subscription import Subscription
from ciwait.engine.tracker import Tracker
from ciwait.model.errors import status_of
from ciwait.model.plan import RunOptions

# Past a deadline, how long a read may go without progress, and how long one may keep failing.
_SLOW = 5
_FAILING = 3
# A server, or a runner, that has been slow gets a multiple of its slowest read on top.
_TIMES_THE_SLOWEST, _MOST_FOR_SLOWNESS = 3, 25
_FIRST_READ = 16  # nothing is known of how long it should take
_BETWEEN_READS = 20  # with none under way, the next is about to begin: this is only a backstop
_READS_IN_A_ROW = 3  # such as a Deployment, its pods, and their events
# A watch that spoke this recently is taken to be alive.
_RECENTLY = 1
_AWAITS_A_WATCH = (
    "the credentials have expired, so the verdict waits up to a minute for news on an open watch"
)


class FreshReads:
    def __init__(self, options: RunOptions) -> None:
        self._options = options

    def confirm(self, tracker: Tracker, since: float) -> bool:
        """Was all that it rests on read since then? If not, that is set going."""
        stale = [read for read in tracker.latest.subscriptions if not read.fresh(since)]
        return self._reread(tracker, stale)

    def confirm_still_passed(self, tracker: Tracker, decider: Tracker) -> bool:
        """For a wait that passed earlier, when `decider` turns the run green."""
        since = decider.life.ended_at - _RECENTLY
        stale = [
            read
            for read in tracker.latest.subscriptions
            if not read.trusted
            or (read.heard_at < since and read not in decider.latest.subscriptions)
        ]
        return (
            self._reread(tracker, stale) and not tracker.loading and tracker not in tracker.touched
        )

    def hopeless(self, tracker: Tracker, deadline: float, now: float) -> bool:
        """Is it time to stop waiting for the cluster to answer? Each read gets a last try first."""
        cluster = tracker.cluster
        answers = cluster.contact.was_made or (cluster.api.has_worked and not cluster.out_of_reach)
        if not answers:
            limit = cluster.contact.sought_since + self._time_for_first_contact(tracker)
            if now >= limit:
                return True
            _retry_first_contact(tracker, min(deadline or inf, limit), now)
        # Checking once must allow for a slow first contact, such as a login plugin's.
        if now < deadline or not (
            cluster.contact.was_made or deadline or cluster.contact.last_error
        ):
            return False
        if tracker.goal.kind_lost_at > deadline + _FAILING:
            return True  # discovery keeps listing a kind whose every read is a 404
        needed = [read for read in tracker.latest.subscriptions if not read.optional]
        lost_at = min((read.lost_at for read in needed if not read.on_last_try), default=inf)
        under_way = [read for read in needed if read.progress_at > -inf]
        extra = min(_TIMES_THE_SLOWEST * cluster.contact.slowest_read, _MOST_FOR_SLOWNESS)
        slow_at = max(
            (_too_slow_at(read, extra, answers=answers) for read in under_way),
            default=deadline + _BETWEEN_READS + _READS_IN_A_ROW * extra,
        )
        if now < min(lost_at + _FAILING, slow_at):
            return False
        untried = [
            read
            for read in needed
            if read.last_try_at < deadline
            and (read.lost or (answers and read.began_before(deadline)))
        ]
        if untried:
            cluster.api.drop_idle_connections()
        for read in untried:
            read.try_afresh(now)
            read.waiters.add(tracker)
        return not untried

    def _time_for_first_contact(self, tracker: Tracker) -> float:
        """A server that asks for patience is there, so the address is not wrong."""
        is_throttled = status_of(tracker.cluster.contact.last_error) == 429
        if is_throttled and not self._options.connect_timeout_is_given:
            return max(self._options.connect_timeout, tracker.wait.timeout)
        return self._options.connect_timeout

    def _reread(self, tracker: Tracker, stale: Iterable[Subscription[Any]]) -> bool:
        confirmed = True
        for read in stale:
            if tracker.cluster.does_without(read, tracker.cluster.clock.now()):
                continue
            if read.rejection and not read.optional:
                tracker.cluster.say_once("note", _AWAITS_A_WATCH)
            tracker.cluster.reread(read)
            read.waiters.add(tracker)
            confirmed = False
        return confirmed


def _retry_first_contact(tracker: Tracker, limit: float, now: float) -> None:
    """The first connection may be frozen, so a long silence gets one more try in time."""
    if now < limit - _SLOW:
        return
    for read in tracker.latest.subscriptions:
        if not read.lost and read.began_before(limit - 2 * _SLOW):
            tracker.cluster.api.drop_idle_connections()
            read.try_afresh(now)
            read.waiters.add(tracker)


def _too_slow_at(read: Subscription[Any], extra: float, *, answers: bool) -> float:
    is_first = answers and not read.loaded and not read.lost and read.last_try_at == -inf
    patience = _SLOW + max(extra, 2 * read.took)
    return read.progress_at + max(patience, _FIRST_READ if is_first else 0)
