"""Runs a command line. Each subcommand imports what it needs, to start quickly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO, TextIO

from ciwait.cli.arguments import Invocation, find_command, find_outputs, parse_arguments
from ciwait.cli.flags import split_off_command
from ciwait.cli.signals import Cancellation
from ciwait.cli.usage import SHORT_HELP
from ciwait.config.plan import NothingToWaitFor, build_plan, read_objects
from ciwait.kube.stopwatch import Stopwatch
from ciwait.model.errors import InputError
from ciwait.model.plan import Plan
from ciwait.report.stream import Stream, defuse

if TYPE_CHECKING:
    from ciwait.cli.action import ActionCall


def main(
    argv: Sequence[str],
    environ: Mapping[str, str],
    stdin: BinaryIO,
    stdout: TextIO,
    stderr: TextIO,
    cancellation: Cancellation | None = None,
    action: "ActionCall | None" = None,
) -> int:
    stopwatch, cancellation = Stopwatch(), cancellation or Cancellation()
    call: Invocation | InputError
    try:
        call = _parse(argv, environ, action)
    except InputError as error:
        if find_command(argv) != "wait":
            return _refuse(error, stderr)
        call = error
    except SystemExit:  # --help or --version
        return 0
    if isinstance(call, Invocation) and call.command != "wait":
        cancellation.interrupt_from_now()
        return _offline(call, environ, stdin, stdout, stderr)

    def read_input() -> tuple[Invocation, Plan]:
        if isinstance(call, InputError):
            raise call
        try:
            return call, build_plan(call.request, environ, stdin)
        except NothingToWaitFor:
            Stream(stderr).write("" if action else SHORT_HELP.rstrip() + "\n\n")
            raise

    from ciwait.cli.gate import Gate
    from ciwait.report.reporter import Reporter

    outputs = call.outputs if isinstance(call, Invocation) else find_outputs(argv)
    reporter = Reporter(outputs, environ, stdout, stderr)
    gate = Gate(environ, reporter, stopwatch, cancellation)
    if command := split_off_command(argv)[1]:
        gate.take_command(command, may_use_stdout=outputs.format == "text")
    return gate.decide(read_input)


def _parse(
    argv: Sequence[str], environ: Mapping[str, str], action: "ActionCall | None"
) -> Invocation:
    if action is None:
        return parse_arguments(argv, environ)
    if action.problems:
        raise InputError(*action.problems)
    call = parse_arguments(argv, environ)
    return replace(
        call,
        request=replace(call.request, inline_waits=action.inline_waits),
        connection=replace(call.connection, kubeconfig_text=action.kubeconfig_text),
    )


def _offline(
    call: Invocation, environ: Mapping[str, str], stdin: BinaryIO, stdout: TextIO, stderr: TextIO
) -> int:
    try:
        if call.command == "judge":
            from ciwait.cli.judge import print_verdicts

            documents, rules = read_objects(call.request, environ, stdin)
            return print_verdicts(documents, rules, call.outputs.format, stdout)
        from ciwait.cli.offline import print_plan, print_schema

        if call.command == "schema":
            print_schema(stdout)
        else:
            plan = build_plan(call.request, environ, stdin)
            print_plan(plan, call.outputs.format, stdout)
            if call.outputs.format == "json" and plan.warnings:
                _complain("warning", plan.warnings, stderr)
    except InputError as error:
        return _refuse(error, stderr)
    return 0


def _refuse(error: InputError, stderr: TextIO) -> int:
    from ciwait.model.records import EXIT_CODES

    _complain("error", error.problems, stderr)
    return EXIT_CODES["invalid"]


def _complain(level: str, messages: Sequence[object], stderr: TextIO) -> None:
    from ciwait.report.text import one_line

    stream = Stream(stderr)
    stream.write("".join(defuse(one_line(f"{level}: {message}")) + "\n" for message in messages))
    stream.flush()
