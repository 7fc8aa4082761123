"""The deploy that the waits are about, and the command of `ciwait run` that makes it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from math import inf
from signal import Signals, strsignal
from typing import Protocol

from ciwait.cache.inbox import Inbox
from ciwait.kube.clocks import Clock
from ciwait.model.causes import Cause
from ciwait.model.plan import CommandOptions
from ciwait.model.records import (
    EXIT_CODES,
    Detail,
    Diagnosis,
    Progress,
    Record,
    Result,
    RunResult,
    Status,
    Step,
    WaitResult,
)
from ciwait.release.process import CannotStart

NAME = "command"

_LONGEST_SLEEP = 1  # Windows delivers a signal only between waits
_BEFORE_REPORTS = 5  # after a signal: GitHub kills a cancelled step 10 s later
_WORST_FIRST: tuple[Result, ...] = (
    "cancelled",
    "invalid",
    "failed",
    "error",
    "timed-out",
    "passed",
)
_OUTPUT = Detail("output", "in the job's log; it is not repeated, since it can hold secrets")
_TO_BEGIN = 60  # at least, to read what is there before it


class Process(Protocol):
    exit_code: int | None  # negative for a signal

    def start(self, on_end: Callable[[], None]) -> None: ...

    def send(self, signal: Signals) -> None: ...


class RecordSink(Protocol):
    def emit(self, record: Record) -> None: ...

    def flush(self) -> None: ...


class _Stop(Enum):
    """Why it was sent a signal, and the status that this gives it."""

    CANCELLED = "as ciwait was cancelled", "unfinished"
    TIMEOUT = "at --timeout", "timed-out"
    INTERRUPT = "as a wait had failed", "failed"

    def __init__(self, why: str, status: Status) -> None:
        self.why, self.status = why, status


class DeployCommand:
    def __init__(self, process: Process, clock: Clock, inbox: Inbox, log: RecordSink) -> None:
        self.deploy = Deploy(has_begun=False)
        self._process, self._clock, self._inbox, self._log = process, clock, inbox, log
        self._signals: deque[Signals] = deque()
        self._stop: _Stop | None = None
        self._start_error: CannotStart | None = None
        self._cancelled_at = inf
        self._began_at = 0.0
        self._ending = ""  # follows "the command"
        self._timeline: list[Progress] = []

    def configure(self, options: CommandOptions) -> None:
        self.deploy.limit = options.timeout or inf
        self.deploy.ends_at_first_failure = options.interrupt

    def pass_on(self, signal: Signals) -> None:
        """Safe in a signal handler."""
        self._signals.append(signal)
        self._inbox.wake()

    def start(self) -> None:
        if self._signals:
            return
        self._began_at = self._clock.now()
        self._say("waiting", "running")
        self._log.flush()  # before its own output
        self.deploy.has_begun, self.deploy.ended_at = True, inf
        try:
            self._process.start(self._inbox.wake)
        except CannotStart as error:
            self._start_error = error
            self._inbox.wake()

    def follow(self) -> None:
        """Notes its end, and sends it whatever is due."""
        if not self.deploy.is_under_way:
            return
        if self._start_error:
            self._end(f"could not be started: {self._start_error}", has_failed=True)
        elif (code := self._process.exit_code) is not None:
            self._end(_how_it_ended(code), has_failed=code != 0)
        elif self._signals:
            self._cancelled_at = min(self._cancelled_at, self._clock.now())
            self._send(self._signals.popleft(), _Stop.CANCELLED)
        elif not self._stop and self._clock.now() >= self.deploy.limit:
            self._send(Signals.SIGTERM, _Stop.TIMEOUT)

    def conclude(self, run: RunResult) -> RunResult:
        """However the waits ended: lets the command end, and adds its result to theirs."""
        self.follow()
        is_lost = self.deploy.ends_at_first_failure and run.result in ("failed", "timed-out")
        if is_lost and self.deploy.is_under_way and not self._stop:
            self._send(Signals.SIGTERM, _Stop.INTERRUPT)
        self._wait(lambda: self._clock.now() >= self._cancelled_at + _BEFORE_REPORTS)
        own = self._result()
        result = next(each for each in _WORST_FIRST if each in (run.result, own.status))
        return replace(
            run,
            result=result,
            exit_code=EXIT_CODES.get(result, run.exit_code),
            duration=self._clock.now(),
            waits=(*run.waits, own),
            warnings=run.warnings + (() if self.deploy.has_begun else ("the command was not run",)),
        )

    def outlast(self) -> None:
        """A cancelled run writes its reports early, and then still waits for the command."""
        self._wait(lambda: False)

    def _wait(self, is_enough: Callable[[], bool]) -> None:
        while self.deploy.is_under_way and not is_enough():
            self._log.flush()
            self._inbox.take(0, self._clock.now() + _LONGEST_SLEEP)
            self.follow()
        self._log.flush()

    def _send(self, signal: Signals, stop: _Stop) -> None:
        self._process.send(signal)
        self._stop = self._stop or stop
        self._say("waiting", f"sent {signal.name}, {stop.why}; waiting for it to end")

    def _end(self, how: str, *, has_failed: bool) -> None:
        self._ending = f"was told to stop {self._stop.why}, and {how}" if self._stop else how
        self.deploy.ended_at = self._clock.now()
        self.deploy.has_failed = has_failed or self._stop is not None
        self._say(self._status(), self._ending)

    def _status(self) -> Status:
        if not self._ending:
            return "unfinished"
        if self._stop:
            return self._stop.status
        return "failed" if self.deploy.has_failed else "passed"

    def _result(self) -> WaitResult:
        status = self._status()
        message = self._ending or ("is still running" if self.deploy.has_begun else "was not run")
        diagnosis = Diagnosis(Cause.COMMAND_FAILED, f"the command {message}", (_OUTPUT,))
        return WaitResult(
            NAME,
            status,
            message,
            started=self._began_at,
            ended=self.deploy.ended_at if self._ending else self._clock.now(),
            diagnoses=(diagnosis,) if status in ("failed", "timed-out") else (),
            timeline=tuple(self._timeline),
        )

    def _say(self, step: Step, message: str) -> None:
        self._timeline.append(record := Progress(self._clock.now(), step, NAME, message))
        self._log.emit(record)


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({strsignal(-code)})"


@dataclass(slots=True)
class Deploy:
    """While it is under way, no wait's end is final and no deadline comes nearer."""

    has_begun: bool = True
    ended_at: float = 0
    has_failed: bool = False
    limit: float = inf  # for the whole run, the deploy included
    ends_at_first_failure: bool = False

    @property
    def is_under_way(self) -> bool:
        return self.ended_at == inf

    @property
    def succeeded_at(self) -> float:
        """No verdict may rest on an older read."""
        return -inf if self.is_under_way or self.has_failed else self.ended_at

    def deadline(self, timeout: float) -> float:
        left = timeout if self.has_begun else max(timeout, _TO_BEGIN)
        return min(self.ended_at + left, self.limit)
