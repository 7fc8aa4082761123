"""Whole runs through the real loop and reports, on a virtual cluster's clock.

A run has a thread, but it and the test take turns: only one of them is ever running.
"""

import io
import threading
from math import inf

from ciwait.cli.arguments import parse_arguments
from ciwait.cli.flags import split_off_command
from ciwait.config.plan import build_plan
from ciwait.engine.command import DeployCommand
from ciwait.engine.run import Run as Loop
from ciwait.model.errors import InputError
from ciwait.model.records import EXIT_CODES, Progress, RunResult
from ciwait.report.reporter import Reporter
from tests.support.api import PATIENCE
from tests.support.runner import Output, Run, Runner
from tests.support.virtual import apps, crashed_runs, reads  # noqa: F401 (register their handlers)
from tests.support.virtual.api import VirtualConnections
from tests.support.virtual.commands import VirtualProcess

TURN = 0.001  # the least time between two turns of the loop


class VirtualRunner(Runner):
    """`contexts` gives other contexts a cluster of their own, on the same timeline."""

    def __init__(self, folder, cluster, arguments=()):
        super().__init__(folder, "unused", arguments)
        self.cluster, self.contexts = cluster, {}

    def new_run(self, folder):
        return VirtualRun(folder, self.cluster, self.contexts)

    def close(self):
        for run in self._runs:
            run.abandon()


class VirtualRun(Run):
    """Besides what a `Run` has: `result`, `waits` by name, `records`, `reads` and `deploy`.

    Time passes only within `wait_for`, `keeps_waiting`, `finish` and the cluster's `sleep`.
    As on a real cluster, what takes over a minute needs a `timeout` or `within`: late is wrong too.
    """

    def __init__(self, folder, cluster, contexts):
        super().__init__(folder)
        self.result, self.waits, self.records, self.reads = None, {}, [], []
        self.deploy = self._command = None
        self._cluster, self._contexts, self._timeline = cluster, contexts, cluster.timeline
        self._clock, self._inbox = _Clock(cluster.timeline), _Inbox(cluster.timeline)

    @property
    def wait(self):
        """The result of the only wait."""
        (only,) = self.waits.values()
        return only

    def steps(self, wait=None):
        """The progress records, of one wait or of all."""
        progress = (record for record in self.records if isinstance(record, Progress))
        return [record for record in progress if wait in (None, record.wait)]

    def until(self, probe, timeout=None):
        return self._timeline.advance(PATIENCE if timeout is None else timeout, until=probe)

    def start_thread(self, argv, environ, stdin):
        call = parse_arguments(argv, environ)
        plan = build_plan(call.request, environ, io.BytesIO(stdin))
        self._reporter = Reporter(
            call.outputs, environ, Output(self, "stdout"), Output(self, "stderr")
        )
        clusters = {None: self._cluster} | self._contexts
        apis = VirtualConnections(clusters, self._clock, self.reads)
        if plan.command:
            self.deploy = VirtualProcess(list(clusters.values()), split_off_command(argv)[1])
            self._command = DeployCommand(self.deploy, self._clock, self._inbox, self)
            self._command.configure(plan.command)
        loop = Loop(plan, call.options, apis, self, self._clock, self._inbox, self._command)
        self._inbox.begin(lambda: self._conclude(loop))

    def emit(self, record):
        self.records.append(record)
        self._reporter.emit(record)

    def hide(self, secrets):
        self._reporter.hide(secrets)

    def flush(self):
        self._reporter.flush()

    def abandon(self):
        self._inbox.abandon()

    def _conclude(self, loop):
        problems = ()
        try:
            result = loop.wait()
        except InputError as error:
            result, problems = "invalid", error.problems
        waits, code, clock = loop.close(), EXIT_CODES[result], self._clock
        times = clock.started_at, clock.now()
        self.result = RunResult(
            result, code, *times, waits, problems, warnings=loop.warnings, caveat=loop.caveat
        )
        if self._command:
            self.result = self._command.conclude(self.result)
        self._reporter.finish(self.result)
        self.waits = {wait.name: wait for wait in self.result.waits}
        self.code, self.seconds = self.result.exit_code, clock.now()


class _Clock:
    def __init__(self, timeline):
        self._timeline, self._zero = timeline, timeline.now
        self.started_at = timeline.epoch + timeline.now

    def now(self):
        return self._timeline.now - self._zero


class _Abandoned(BaseException):
    pass


class _Inbox:
    """Where the loop sleeps, it hands the turn to the test, whose timeline wakes it."""

    def __init__(self, timeline):
        self._timeline, self._zero = timeline, timeline.now
        self._deliveries = []
        self._earliest, self._due = 0, inf
        self._loops_turn, self._tests_turn = threading.Semaphore(0), threading.Semaphore(0)
        self._error, self._abandoned = None, False

    def begin(self, work):
        def run():
            try:
                self._await_turn()
                work()
            except _Abandoned:
                return
            except BaseException as error:
                self._error = error
            self._earliest = inf
            self._tests_turn.release()

        threading.Thread(target=run, daemon=True).start()
        self.wake()

    def abandon(self):
        self._abandoned = True
        self._loops_turn.release()

    def put(self, delivery):
        self._deliveries.append(delivery)
        self.wake()

    def wake(self):
        self._wake_at(self._timeline.now)

    def take(self, not_before, until):
        now = self._timeline.now
        self._earliest, self._due = max(now + TURN, self._zero + not_before), inf
        self._wake_at(now if self._deliveries else self._zero + until)
        self._tests_turn.release()
        self._await_turn()
        taken, self._deliveries = self._deliveries, []
        return taken

    def _await_turn(self):
        self._loops_turn.acquire()
        if self._abandoned:
            raise _Abandoned

    def _wake_at(self, when):
        if (when := max(when, self._earliest)) < self._due:
            self._due = when
            self._timeline.at(when, self._resume, when)

    def _resume(self, due):
        if due == self._due:
            self._due = -inf  # while the loop runs, nothing has to wake it
            self._loops_turn.release()
            self._tests_turn.acquire()
            if self._error:
                raise self._error
