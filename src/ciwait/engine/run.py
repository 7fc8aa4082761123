"""The loop: takes news from the reads, has the touched waits judged, and ends the run."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from math import inf
from typing import Protocol

from ciwait.cache.cluster import Cluster
from ciwait.cache.inbox import Inbox
from ciwait.engine.clusters import Clusters, Connector
from ciwait.engine.command import COMMAND, DeployCommand
from ciwait.engine.deploy import Deploy
from ciwait.engine.explaining.faults import FaultWarnings
from ciwait.engine.expression_time import ExpressionTime, RunStopped
from ciwait.engine.fresh_reads import FreshReads
from ciwait.engine.goals.choice import Goals
from ciwait.engine.goals.goal import GoalOf
from ciwait.engine.judge import Judge
from ciwait.engine.lifecycle import LOOK_AGAIN, Lifecycle
from ciwait.engine.other_waits import OtherWaits
from ciwait.engine.phase import Life
from ciwait.engine.progress import ProgressLog
from ciwait.engine.run_end import RunEnd
from ciwait.engine.tracker import Judgement, Timers, Tracker, wait_result
from ciwait.engine.wait_end import WaitEnd
from ciwait.expr.time_limit import metered_by
from ciwait.kube.clocks import Clock
from ciwait.model.plan import Plan, RunOptions, SecretValues, Wait
from ciwait.model.records import Outstanding, Record, Result, Started, WaitResult

_LONGEST_SLEEP = 1  # Windows delivers a signal only between waits
_FAR_OFF = 24 * 3600  # for a read's own limits, while a deploy holds the deadlines back

# After a costly turn, changes gather for a multiple of its cost: a large set is judged whole.
_CHEAP_TURN, _REST, _LONGEST_REST = 0.01, 8, 0.5


class Audience(Protocol):
    def emit(self, record: Record) -> None: ...

    def hide(self, secrets: SecretValues) -> None: ...

    def flush(self) -> None: ...


class Run:
    def __init__(
        self,
        plan: Plan,
        options: RunOptions,
        connector: Connector,
        audience: Audience,
        clock: Clock,
        inbox: Inbox,
        command: DeployCommand | None = None,
    ) -> None:
        self._plan, self._options, self._audience = plan, options, audience
        self._clock, self._inbox, self._command = clock, inbox, command
        self._deploy = deploy = command.deploy if command else Deploy()
        self._progress = progress = ProgressLog(clock, audience.emit)
        self._clusters = Clusters(
            connector,
            lambda api: Cluster(api, options, clock, inbox, progress.announce, audience.hide),
        )
        self._trackers: list[Tracker] = []
        self._following_the_command: list[Tracker] = []
        self._names: set[str] = set()
        self._touched: set[Tracker] = set()
        self._timers, self._waits = Timers(), OtherWaits(options.keep_going, deploy)
        self._goals = Goals(plan, self._clusters, deploy)
        fresh = FreshReads(options)
        judge = Judge(
            plan,
            progress,
            self._waits.rollouts,
            deploy,
            self._goals.release,
            self._add_wait,
            audience.hide,
            saves_evidence=options.saves_evidence,
        )
        logs = FaultWarnings(progress)
        self._ends = ends = WaitEnd(
            judge, self._waits, progress, logs, saves_evidence=options.saves_evidence
        )
        self._lifecycle = Lifecycle(judge, self._waits, fresh, progress, logs, ends)
        self._run_end = RunEnd(self._trackers, self._waits, self._lifecycle, ends, fresh)
        self._rest_until = 0.0
        self._stopped = False
        self._expression_time = ExpressionTime(
            lambda: self._stopped, lambda: clock.now() > self._waits.latest_deadline
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._progress.run_warnings)

    @property
    def caveat(self) -> str:
        return self._goals.release.caveat if self._goals.release else ""

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopped = True
        self._inbox.wake()

    def wait(self) -> Result:
        self._begin()
        self._turn()
        next_report = self._options.progress_interval or inf
        while not self._stopped and not self._run_end.is_over(now := self._clock.now()):
            self._start_reads()
            if now >= next_report:
                self._report_outstanding(now)
                next_report = now + self._options.progress_interval
            self._audience.flush()
            self._take_news(min(next_report, self._timers.next))
            self._turn()
        return self._run_end.result()

    def close(self) -> tuple[WaitResult, ...]:
        self._lifecycle.close()
        for cluster in self._clusters:
            cluster.close()
        now = self._clock.now()
        unreported = ("passed", "unfinished") if self._command else ("passed",)
        is_late = self._stopped or now > self._waits.latest_deadline
        with metered_by(ExpressionTime(is_late=lambda: is_late)):
            return tuple(
                wait_result(tracker, now)
                for tracker in self._trackers
                if not (tracker.goal.is_quiet and tracker.life.status in unreported)
                or (tracker.warnings and not tracker.goal.only_adds_waits)
            )

    def _begin(self) -> None:
        plan = self._plan
        waits = (*plan.waits, *filter(None, [plan.sweep]))
        # Where a command deploys to is yet to be seen.
        placed = [] if plan.release else [(wait, self._clusters[wait.context]) for wait in waits]
        self._audience.hide(plan.secrets)
        self._audience.emit(
            Started(
                tuple(wait.name for wait in plan.waits),
                plan.sources,
                tuple(dict.fromkeys(cluster.context for _, cluster in placed if cluster.context)),
                tuple(dict.fromkeys(filter(None, (w.namespace or c.namespace for w, c in placed)))),
                max(
                    wait.timeout
                    for wait in (*waits, *([plan.release.template] if plan.release else ()))
                ),
            )
        )
        for warning in plan.warnings:
            self._progress.announce("warning", warning)
        for tracker in [self._track(*first, began_at=0) for first in self._goals.first()]:
            self._skip_if_asked(tracker)

    def _add_wait(self, wait: Wait, goal_of: GoalOf | None, cluster: Cluster) -> Life:
        tracker = self._track(wait, goal_of, cluster, self._clock.now())
        self._skip_if_asked(tracker)
        return tracker.life

    def _skip_if_asked(self, tracker: Tracker) -> None:
        if tracker.wait.skip:
            self._ends.skip(tracker, tracker.wait.skip, self._clock.now())

    def _track(
        self, wait: Wait, goal_of: GoalOf | None, cluster: Cluster, began_at: float
    ) -> Tracker:
        places = filter(None, (wait.namespace, cluster.context) if wait.was_deployed else ())
        names = chain([wait.name], (f"{wait.name} ({mark})" for mark in chain(places, count(2))))
        self._names.add(unused := next(name for name in names if name not in self._names))
        wait = replace(wait, name=unused)
        tracker = Tracker(
            len(self._trackers),
            goal_of(wait) if goal_of else self._goals.of(wait, cluster),
            cluster,
            Life(began_at),
            Judgement(wait),
            self._touched,
        )
        self._trackers.append(tracker)
        if tracker.goal.follows_the_command:
            self._following_the_command.append(tracker)
        self._waits.extend_deadline(wait)
        self._waits.update(tracker, self._clock.now())
        tracker.touch()
        return tracker

    def _take_news(self, until: float) -> None:
        awake = max(self._clock.now(), self._rest_until)
        longest = LOOK_AGAIN if self._run_end.decided_at < inf else _LONGEST_SLEEP
        until = awake if self._touched else min(until, awake + longest)
        for recipient, update in self._inbox.take(self._rest_until, until):
            recipient.receive(update)

    def _start_command(self, command: DeployCommand) -> None:
        """Only once it is known what was there before."""
        if not any(t.loading for t in self._following_the_command if t.life.is_open):
            command.start()

    def _follow_command(self, command: DeployCommand) -> None:
        if self._deploy.is_under_way:
            if command.follow():
                for tracker in self._following_the_command:
                    tracker.touch()
            if not self._deploy.is_under_way:
                self._lifecycle.after_the_deploy(self._trackers, self._clock.now())

    def _turn(self) -> None:
        self._expression_time.begin_turn()
        with suppress(RunStopped), metered_by(self._expression_time):
            self._judge_the_touched()

    def _judge_the_touched(self) -> None:
        if self._command:
            self._follow_command(self._command)
        now = self._clock.now()
        self._timers.touch_those_due(now)
        batch = sorted((t for t in self._touched if not t.life.is_over), key=lambda t: t.order)
        self._touched.clear()
        # All are judged before any is decided, since each decision looks at the others.
        for tracker in batch:
            self._lifecycle.observe(tracker, now)
        for tracker in batch:
            self._timers.set(tracker, self._lifecycle.advance(tracker, now))
        self._ends.close_explicit_waits()
        if self._command and not self._deploy.has_begun:
            self._start_command(self._command)
        cost = self._clock.now() - now
        if cost > _CHEAP_TURN and not any(tracker.loading for tracker in batch):
            self._rest_until = now + cost + min(_REST * cost, _LONGEST_REST)

    def _start_reads(self) -> None:
        deadline = min(self._waits.latest_deadline, _FAR_OFF)
        for cluster in self._clusters:
            cluster.start_reads(self._clock.now(), deadline)

    def _report_outstanding(self, now: float) -> None:
        is_running = self._deploy.is_under_way
        shown = (t for t in self._trackers if not (is_running and t.goal.only_adds_waits))
        waits = tuple((t.wait.name, t.outlook.message) for t in shown if t.life.is_open)
        if waits := (((COMMAND, "running"),) if is_running else ()) + waits:
            self._audience.emit(Outstanding(now, waits))
