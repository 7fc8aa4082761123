"""The loop: takes news from the readers, has the touched waits judged, and ends the run."""

import heapq
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue
from typing import Protocol

from ciwait.engine.board import Board
from ciwait.engine.cluster import Cluster
from ciwait.engine.course import LOOK_AGAIN, Course
from ciwait.engine.evidence import Evidence
from ciwait.engine.finish import Finish
from ciwait.engine.freshness import Freshness
from ciwait.engine.judge import Judge
from ciwait.engine.live import Live
from ciwait.engine.narrator import Narrator
from ciwait.engine.stopwatch import Stopwatch
from ciwait.engine.sweep import Swept
from ciwait.engine.tracker import Tracker
from ciwait.kube.transport import Transport
from ciwait.model.objects import Obj
from ciwait.model.options import RunOptions
from ciwait.model.plan import Plan, Wait
from ciwait.model.records import Outstanding, Record, Result, Started, WaitResult
from ciwait.rules.policy.deadlines import Ending

_LONGEST_SLEEP = 1  # Windows delivers a signal only between waits

# After a costly turn, changes gather for a multiple of its cost: a large set is judged whole.
_CHEAP_TURN, _REST, _LONGEST_REST = 0.01, 8, 0.5


class Audience(Protocol):
    def emit(self, record: Record) -> None: ...

    def flush(self) -> None: ...


class Run:
    def __init__(
        self,
        plan: Plan,
        options: RunOptions,
        transports: Mapping[str | None, Transport],
        audience: Audience,
        stopwatch: Stopwatch,
    ) -> None:
        self._plan, self._options = plan, options
        self._audience, self._stopwatch = audience, stopwatch
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._narrator = narrator = Narrator(stopwatch, audience.emit)
        post = self._inbox.put
        self._clusters = {
            context: Cluster(transport, options, post, narrator.announce)
            for context, transport in transports.items()
        }
        self._board, self._live = Board(), Live(narrator, stopwatch, post)
        freshness = Freshness(stopwatch.start, options.connect_timeout)
        judge = Judge(plan, stopwatch, narrator, self._expand)
        evidence = Evidence(narrator, post)
        self._course = Course(
            judge, self._board, freshness, narrator, evidence, self._live, options.keep_going
        )
        self._trackers: list[Tracker] = []
        self._finish = Finish(
            self._trackers,
            self._board,
            self._course,
            freshness,
            output_due=lambda: self._live.catching_up or evidence.busy,
        )
        self._swept: Swept | None = None
        self._dirty: set[Tracker] = set()
        self._timers: list[tuple[float, int]] = []
        self._timer_of: dict[int, float] = {}
        self._rest_until = 0.0
        self._stopped = False

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._narrator.run_warnings)

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopped = True
        self._inbox.put(lambda: None)

    def wait(self, when_idle: Callable[[], None]) -> Result:
        """`when_idle` is called once, while the first reads are under way."""
        self._begin()
        self._turn()
        self._start_reads()
        when_idle()
        next_report = self._options.progress_interval or inf
        while not self._stopped and not self._finish.is_over(now := self._stopwatch.now()):
            self._start_reads()
            if now >= next_report:
                self._report_outstanding(now)
                next_report = now + self._options.progress_interval
            self._audience.flush()
            self._sleep(min(next_report, self._timers[0][0] if self._timers else inf))
            self._turn()
        return self._finish.result()

    def close(self) -> tuple[WaitResult, ...]:
        self._live.close()
        for cluster in self._clusters.values():
            cluster.close()
        now = self._stopwatch.now()
        shown = (t for t in self._trackers if not (t.is_sweep and t.status == "passed"))
        return tuple(tracker.result(now) for tracker in shown)

    def _begin(self) -> None:
        waits = (*self._plan.waits, *filter(None, [self._plan.sweep]))
        clusters = [self._clusters[wait.context] for wait in waits]
        namespaces = (w.namespace or c.namespace for w, c in zip(waits, clusters, strict=True))
        self._course.latest_deadline = max(wait.timeout for wait in waits)
        self._audience.emit(
            Started(
                tuple(wait.name for wait in self._plan.waits),
                self._plan.sources,
                tuple(dict.fromkeys(cluster.context for cluster in clusters if cluster.context)),
                tuple(dict.fromkeys(namespaces)),
                self._course.latest_deadline,
            )
        )
        for warning in self._plan.warnings:
            self._narrator.announce("warning", warning)
        for wait in waits:
            self._track(wait, is_sweep=wait is self._plan.sweep)
        for tracker in self._trackers:
            if tracker.wait.skip:
                tracker.message = tracker.wait.skip
                self._course.end(tracker, Ending("skipped"), self._stopwatch.now())

    def _track(self, wait: Wait, *, is_sweep: bool = False) -> Tracker:
        cluster = self._clusters[wait.context]
        tracker = Tracker(len(self._trackers), wait, wait, cluster, self._dirty, is_sweep)
        self._trackers.append(tracker)
        self._board.update(tracker, self._stopwatch.now())
        tracker.touch()
        return tracker

    def _expand(self, found: list[Obj]) -> None:
        if self._swept is None:
            *planned, sweep = self._trackers
            self._swept = Swept(sweep, planned)
        known = len(self._trackers)
        self._swept.add(found, self._track)
        for tracker in self._trackers[known:]:
            tracker.began_at = self._stopwatch.now()

    def _sleep(self, until: float) -> None:
        time.sleep(max(0, self._rest_until - self._stopwatch.now()))
        idle = 0 if self._dirty else min(until - self._stopwatch.now(), _LONGEST_SLEEP)
        if self._finish.decided_at < inf:
            idle = min(idle, LOOK_AGAIN)
        with suppress(Empty):
            self._inbox.get(timeout=max(idle, 0))()
        # Only what is there now: a flood must not keep the loop from judging.
        for _ in range(self._inbox.qsize()):
            self._inbox.get()()

    def _turn(self) -> None:
        now = self._stopwatch.now()
        while self._timers and self._timers[0][0] <= now:
            at, order = heapq.heappop(self._timers)
            if self._timer_of.get(order) == at:
                del self._timer_of[order]
                self._trackers[order].touch()
        batch = sorted((t for t in self._dirty if not t.settled), key=lambda t: t.order)
        self._dirty.clear()
        # All are judged before any is decided, since each decision looks at the others.
        for tracker in batch:
            self._course.observe(tracker, now)
        for tracker in batch:
            if not tracker.settled:
                self._wake(tracker, self._course.advance(tracker, now))
        self._course.settle_explicit_waits()
        cost = self._stopwatch.now() - now
        if cost > _CHEAP_TURN and not any(tracker.loading for tracker in batch):
            self._rest_until = now + cost + min(_REST * cost, _LONGEST_REST)

    def _start_reads(self) -> None:
        for cluster in self._clusters.values():
            cluster.start_reads(self._stopwatch.start + self._stopwatch.now())

    def _wake(self, tracker: Tracker, at: float) -> None:
        if at < self._timer_of.get(tracker.order, inf):
            self._timer_of[tracker.order] = at
            heapq.heappush(self._timers, (at, tracker.order))

    def _report_outstanding(self, now: float) -> None:
        waits = tuple(
            (tracker.wait.name, tracker.message)
            for tracker in self._trackers
            if not tracker.ending and not tracker.settled
        )
        if waits:
            self._audience.emit(Outstanding(now, waits))
