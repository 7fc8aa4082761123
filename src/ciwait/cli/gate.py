"""`ciwait wait`: from the input to a result, however the run ends."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ciwait.cache.inbox import Inbox, QueueInbox
from ciwait.cli.arguments import Invocation
from ciwait.cli.signals import Cancellation, Interrupted
from ciwait.engine.command import DeployCommand
from ciwait.engine.goals.deployed import release_wait
from ciwait.engine.run import Run
from ciwait.kube.clocks import Stopwatch
from ciwait.model.causes import Cause
from ciwait.model.errors import ClusterError, InputError
from ciwait.model.plan import Plan, Wait
from ciwait.model.records import (
    EXIT_CODES,
    Detail,
    Diagnosis,
    Result,
    RunResult,
    Status,
    WaitResult,
)
from ciwait.release.connections import Connections
from ciwait.release.process import DeployProcess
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
    caveat: str = ""
    command: "DeployCommand | None" = None
    inbox: Inbox = field(init=False)

    def __post_init__(self) -> None:
        self.inbox = QueueInbox(self.stopwatch)

    def take_command(self, argv: Sequence[str], *, may_use_stdout: bool) -> None:
        """For `ciwait run`. It is started once the cluster has been read."""
        process = DeployProcess(argv, self.environ, may_use_stdout=may_use_stdout)
        self.command = DeployCommand(process, self.stopwatch, self.inbox, self.reporter)
        self.cancellation.pass_on = self.command.pass_on

    def decide(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> int:
        try:
            result = self._result_of_the_waits(read_input)
            if self.command:
                result = self.command.conclude(result)
            if signal := self.cancellation.signal:
                diagnosis = Diagnosis(Cause.CANCELLED, f"cancelled by {signal.name}")
                result = replace(
                    result, result="cancelled", exit_code=128 + signal, diagnosis=diagnosis
                )
            self.reporter.finish(result)
        finally:
            if self.command:
                self.command.outlast()
        return result.exit_code

    def _result_of_the_waits(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> RunResult:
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
        return result

    def _wait(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> Result:
        if self.environ.get("CIWAIT_DISABLE", "").strip().lower() not in _OFF:
            return self._skip_everything(read_input)
        call, plan = read_input()
        self.waits = _not_run(_waits_of(plan), "unfinished", "not started")
        self.warnings = plan.warnings

        clock, connections = (
            self.stopwatch,
            Connections(call.connection, self.environ, self.stopwatch),
        )
        if self.command and plan.command:
            self.command.configure(plan.command)
        else:  # a command may log in first, but otherwise a bad kubeconfig is the whole story
            for context in dict.fromkeys(wait.context for wait in _waits_of(plan)):
                connections.named(context)
        run = Run(plan, call.options, connections, self.reporter, clock, self.inbox, self.command)
        self.cancellation.on_signal = run.stop
        try:
            return run.wait()
        finally:
            results, self.warnings, self.caveat = run.close(), run.warnings, run.caveat
            begun = {result.name for result in results}
            held_back = (wait for wait in plan.waits if wait.name not in begun)
            self.waits = results + _not_run(held_back, "unfinished", "not started")

    def _skip_everything(self, read_input: Callable[[], tuple[Invocation, Plan]]) -> Result:
        """The switch is for emergencies, so not even bad input stands in its way."""
        self.warnings = (_DISABLED,)
        try:
            self.waits = _not_run(_waits_of(read_input()[1]), "skipped", _DISABLED)
        except InputError as error:
            self.waits = (WaitResult("ciwait", "skipped", _DISABLED),)
            self.warnings += tuple(f"bad input: {problem}" for problem in error.problems)
        finally:
            self._deploy_regardless()
        return "passed"

    def _deploy_regardless(self) -> None:
        self.cancellation.hold()
        if self.command and not self.cancellation.signal:
            self.command.start()

    def _result(self, result: Result) -> RunResult:
        return RunResult(
            result,
            EXIT_CODES.get(result, 0),
            self.stopwatch.started_at,
            self.stopwatch.now(),
            self.waits,
            warnings=self.warnings,
            caveat=self.caveat,
        )

    def _error(self, cause: Cause, headline: str, *details: Detail) -> RunResult:
        return replace(self._result("error"), diagnosis=Diagnosis(cause, headline, details))


def _waits_of(plan: Plan) -> tuple[Wait, ...]:
    own = (*plan.waits, *filter(None, [plan.sweep]))
    if own or not plan.release:
        return own
    return (replace(release_wait(plan.release), context=plan.release.template.context),)


def _not_run(waits: Iterable[Wait], status: Status, message: str) -> tuple[WaitResult, ...]:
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
        for wait in waits
    )


def _where(error: Exception) -> Detail:
    """Its type and place only: the text of an unforeseen error could hold a credential."""
    place, frame = "", error.__traceback__
    while frame:
        module = frame.tb_frame.f_globals.get("__name__", "")
        place = f"{module}:{frame.tb_lineno}" if module.startswith("ciwait") else place
        frame = frame.tb_next
    return Detail("error", f"{type(error).__name__} in {place}")
