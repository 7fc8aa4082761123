"""The command of `ciwait run`: when it starts and is stopped, and its result."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from math import inf
from signal import Signals, strsignal
from typing import Protocol

from ciwait.cache.inbox import Inbox
from ciwait.engine.deploy import Deploy
from ciwait.kube.clocks import Clock
from ciwait.logs.excerpt.choice import last_errors
from ciwait.model.causes import Cause
from ciwait.model.plan import CommandOptions
from ciwait.model.records import (
    CLUSTER_STATE,
    EXIT_CODES,
    GO_BACK,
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
from ciwait.release.calls import Call, Setback, hidden_setback, how_it_was_undone
from ciwait.release.process import CannotStart

COMMAND = "command"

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
_BEFORE_REPORTS_AT_TIMEOUT = 1
_TO_STOP, _FOR_HELM_TO_ROLL_BACK = 20, 300  # after SIGTERM at `--timeout`


class Process(Protocol):
    exit_code: int | None  # negative for a signal
    is_one_call: bool  # of kubectl, oc or Helm
    has_unrecorded_calls: bool
    errors_include_output: bool

    @property
    def errors(self) -> str: ...

    def start(self, on_news: Callable[[], None], *, is_recorded: bool) -> None: ...

    def update(self, calls: list[Call], now: float) -> bool: ...

    def send(self, signal: Signals) -> None: ...

    def interrupt(self) -> None: ...

    def kill(self) -> None: ...

    def close(self) -> None: ...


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
        self.deploy = Deploy(has_begun=False, is_one_call=process.is_one_call)
        self._process, self._clock, self._inbox, self._log = process, clock, inbox, log
        self._signals: deque[Signals] = deque()
        self._stop: _Stop | None = None
        self._start_error: CannotStart | None = None
        self._reports_due_at = self._kill_at = inf
        self._is_recorded = False
        self._setback: Setback | None = None
        self._ending = ""  # follows "the command"
        self._timeline: list[Progress] = []

    def configure(self, options: CommandOptions) -> None:
        self.deploy.limit = options.timeout or inf
        self.deploy.ends_at_first_failure = options.interrupt
        self._is_recorded = True

    def pass_on(self, signal: Signals) -> None:
        """Safe in a signal handler."""
        self._signals.append(signal)
        self._inbox.wake()

    def start(self) -> None:
        if self._signals:
            return
        self.deploy.began_at = self._clock.now()
        self._say("waiting", "running")
        self._log.flush()  # before its own output
        self.deploy.has_begun, self.deploy.ended_at = True, inf
        try:
            self._process.start(self._inbox.wake, is_recorded=self._is_recorded)
        except CannotStart as error:
            self._start_error = error
            self._inbox.wake()

    def follow(self) -> bool:
        """Notes its calls and its end, and sends it whatever is due. True if a call had news."""
        deploy, now = self.deploy, self._clock.now()
        if not deploy.is_under_way:
            return False
        code = self._process.exit_code  # first, since every call reports before that is set
        has_news = self._process.update(deploy.calls, now)
        deploy.has_unrecorded_calls = self._process.has_unrecorded_calls
        running = [call for call in deploy.calls if call.exit_code is None]
        if self._start_error:
            self._end(f"could not be started: {self._start_error}", has_failed=True)
        elif code is not None and (self._stop or not running):
            self._end_with(code)
        elif self._signals:
            self._reports_due_at = min(self._reports_due_at, now + _BEFORE_REPORTS)
            self._send(self._signals.popleft(), _Stop.CANCELLED)
        elif now >= deploy.limit and self._kill_at == inf:
            is_helm = any(call.tool == "helm" for call in running)
            self._reports_due_at = now + _BEFORE_REPORTS_AT_TIMEOUT
            self._kill_at = now + (_FOR_HELM_TO_ROLL_BACK if is_helm else _TO_STOP)
            self._send(Signals.SIGTERM, _Stop.TIMEOUT)
        elif now >= self._kill_at:
            self._process.kill()
        return has_news

    def conclude(self, run: RunResult) -> RunResult:
        """However the waits ended: lets the command end, and adds its result to theirs."""
        self.follow()
        is_lost = self.deploy.may_be_interrupted and run.result in ("failed", "timed-out")
        if is_lost and self.deploy.is_under_way and not self._stop:
            self._send(Signals.SIGTERM, _Stop.INTERRUPT)
        self._wait(lambda: self._clock.now() >= self._reports_due_at)
        own, waits = self._result(), run.waits
        if undone := how_it_was_undone(self.deploy.calls):
            *earlier, own = (_once_undone(wait, undone) for wait in (*waits, own))
            waits = tuple(earlier)
        result = next(each for each in _WORST_FIRST if each in (run.result, own.status))
        return replace(
            run,
            result=result,
            exit_code=EXIT_CODES.get(result, run.exit_code),
            duration=self._clock.now(),
            waits=(*waits, own),
            warnings=run.warnings + (() if self.deploy.has_begun else ("the command was not run",)),
        )

    def outlast(self) -> None:
        """A run that is cancelled or out of time writes its reports early, and then waits."""
        self._wait(lambda: False)
        self._process.close()

    def _wait(self, is_enough: Callable[[], bool]) -> None:
        while self.deploy.is_under_way and not is_enough():
            self._log.flush()
            self._inbox.take(0, self._clock.now() + _LONGEST_SLEEP)
            self.follow()
        self._log.flush()

    def _send(self, signal: Signals, stop: _Stop) -> None:
        if stop is _Stop.INTERRUPT:
            self._process.interrupt()
        else:
            self._process.send(signal)
        self._stop = self._stop or stop
        self._say("waiting", f"sent {signal.name}, {stop.why}; waiting for it to end")

    def _end_with(self, code: int) -> None:
        how = _how_it_ended(code)
        self._setback = None if code else hidden_setback(self.deploy.calls)
        if self._setback:
            how += f", but its {self._setback.call.title} {self._setback.what}"
        self._end(how, has_failed=bool(code or self._setback))

    def _reason(self) -> tuple[Detail, ...]:
        """The end of what it, or the call that it hid, said on stderr."""
        failed = [call for call in self.deploy.calls if call.exit_code]
        if self._setback or (failed and (self.deploy.is_one_call or not self._process.errors)):
            lines = last_errors((self._setback.call if self._setback else failed[-1]).errors)
        else:
            lines = last_errors(self._process.errors, is_mixed=self._process.errors_include_output)
        return (Detail("output", "the end of its stderr", lines),) if lines else ()

    def _end(self, how: str, *, has_failed: bool) -> None:
        self._ending = f"was told to stop {self._stop.why}, and {how}" if self._stop else how
        self.deploy.ended_at = self._clock.now()
        self.deploy.has_failed = has_failed or self._stop is not None
        self._say(self._status(), self._ending)

    def _status(self) -> Status:
        if not self._ending and self._stop is not _Stop.TIMEOUT:
            return "unfinished"
        if self._stop:
            return self._stop.status
        return "failed" if self.deploy.has_failed else "passed"

    def _result(self) -> WaitResult:
        status = self._status()
        message = self._ending or ("is still running" if self.deploy.has_begun else "was not run")
        diagnosis = Diagnosis(Cause.COMMAND_FAILED, f"the command {message}", self._reason())
        return WaitResult(
            COMMAND,
            status,
            message,
            started=self.deploy.began_at,
            ended=self.deploy.ended_at if self._ending else self._clock.now(),
            diagnoses=(diagnosis,) if status in ("failed", "timed-out") else (),
            timeline=tuple(self._timeline),
        )

    def _say(self, step: Step, message: str) -> None:
        self._timeline.append(record := Progress(self._clock.now(), step, COMMAND, message))
        self._log.emit(record)


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({strsignal(-code)})"


def _once_undone(wait: WaitResult, how: str) -> WaitResult:
    """Its diagnosis was made before that."""
    if not wait.diagnoses:
        return wait
    first, *others = wait.diagnoses
    kept = [detail for detail in first.details if detail.label not in (CLUSTER_STATE, GO_BACK)]
    details = sorted((*kept, Detail(CLUSTER_STATE, how)), key=lambda each: each.label == "next")
    return replace(wait, diagnoses=(replace(first, details=tuple(details)), *others))
