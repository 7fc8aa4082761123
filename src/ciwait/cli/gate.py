"""`ciwait wait`: from the input to a result, however the run ends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ciwait.cli.arguments import Invocation
from ciwait.cli.signals import Cancellation, Interrupted
from ciwait.kube.stopwatch import Stopwatch
from ciwait.model.causes import Cause
from ciwait.model.errors import ClusterError, InputError
from ciwait.model.plan import Plan
from ciwait.model.records import (
    EXIT_CODES,
    Detail,
    Diagnosis,
    Result,
    RunResult,
    Status,
    WaitResult,
)

if TYPE_CHECKING:
    from ciwait.report.reporter import Reporter

_DISABLED = "CIWAIT_DISABLE is set: NOTHING WAS CHECKED"
_OFF = ("", "0", "false", "no", "off")


@dataclass(slots=True)
class Gate:
    environ: Mapping[str, str]
    reporter: "Reporter"
    stopwatch: Stopwatch
    cancellation: Cancellation
    waits: tuple[WaitResult, ...] = ()
    warnings: tuple[str, ...] = ()

    def decide(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> int:
        try:
            try:
                self.cancellation.interrupt_from_now()
                result = self._result(self._wait(read_input))
            finally:
                self.cancellation.hold()
        except Interrupted:
            result = self._result("cancelled")
        except InputError as error:
            result = replace(self._result("invalid"), problems=error.problems)
        except ClusterError as error:
            result = self._error(Cause.CREDENTIALS, f"no cluster to read: {error}")
        except Exception as error:
            result = self._error(
                Cause.INTERNAL_ERROR, "ciwait has a bug; please report it", _where(error)
            )
        if signal := self.cancellation.signal:
            diagnosis = Diagnosis(Cause.CANCELLED, f"cancelled by {signal.name}")
            result = replace(
                result, result="cancelled", exit_code=128 + signal, diagnosis=diagnosis
            )
        self.reporter.finish(result)
        return result.exit_code

    def _wait(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> Result:
        if self.environ.get("CIWAIT_DISABLE", "").strip().lower() not in _OFF:
            return self._skip_everything(read_input)
        call, plan = read_input()
        self.waits, self.warnings = _not_run(plan, "unfinished", "not started"), plan.warnings

        # Imported late, so that bad input is refused at once.
        from ciwait.cache.inbox import QueueInbox
        from ciwait.engine.run import Run
        from ciwait.kube.api import RealApi
        from ciwait.kube.transport import connect

        contexts = dict.fromkeys(wait.context for wait in (*plan.waits, plan.sweep) if wait)
        clock = self.stopwatch
        apis = {
            name: RealApi(connect(call.connection, name, self.environ), clock) for name in contexts
        }
        run = Run(plan, call.options, apis, self.reporter, clock, QueueInbox(clock))
        self.cancellation.on_signal = run.stop
        try:
            return run.wait(self.reporter.prepare)
        finally:
            self.waits, self.warnings = run.close(), run.warnings

    def _skip_everything(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> Result:
        """The switch is for emergencies, so not even bad input stands in its way."""
        self.warnings = (_DISABLED,)
        try:
            self.waits = _not_run(read_input()[1], "skipped", _DISABLED)
        except InputError as error:
            self.waits = (WaitResult("ciwait", "skipped", _DISABLED),)
            self.warnings += tuple(f"bad input: {problem}" for problem in error.problems)
        return "passed"

    def _result(self, result: Result) -> RunResult:
        return RunResult(
            result,
            EXIT_CODES.get(result, 0),
            self.stopwatch.started_at,
            self.stopwatch.now(),
            self.waits,
            warnings=self.warnings,
        )

    def _error(self, cause: Cause, headline: str, *details: Detail) -> RunResult:
        return replace(self._result("error"), diagnosis=Diagnosis(cause, headline, details))


def _not_run(plan: Plan, status: Status, message: str) -> tuple[WaitResult, ...]:
    return tuple(
        WaitResult(
            wait.name,
            status,
            message,
            wait.resource.kind,
            wait.resource.name,
            wait.namespace,
            wait.context,
            wait.location,
            wait.blocking,
        )
        for wait in (*plan.waits, plan.sweep)
        if wait
    )


def _where(error: Exception) -> Detail:
    """Its type and place only: the text of an unforeseen error could hold a credential."""
    place, frame = "", error.__traceback__
    while frame:
        module = frame.tb_frame.f_globals.get("__name__", "")
        place = f"{module}:{frame.tb_lineno}" if module.startswith("ciwait") else place
        frame = frame.tb_next
    return Detail("error", f"{type(error).__name__} in {place}")
