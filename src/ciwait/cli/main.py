"""Runs a command line."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO, TextIO

from ciwait.cli.action import ActionCall
from ciwait.cli.arguments import Invocation, find_command, find_outputs, parse_arguments
from ciwait.cli.flags import SHORT_HELP, split_off_command
from ciwait.cli.offline import print_plan, print_schema, print_verdicts
from ciwait.cli.signals import Cancellation
from ciwait.config.plan import NothingToWaitFor, build_plan, read_objects
from ciwait.kube.clocks import Stopwatch
from ciwait.masking.shapes import without_credentials
from ciwait.masking.values import known, secrets_among
from ciwait.model.errors import InputError
from ciwait.model.plan import Plan
from ciwait.model.records import EXIT_CODES
from ciwait.report.reporter import Reporter
from ciwait.report.stream import Stream, defuse
from ciwait.report.text import one_line


def main(
    argv: Sequence[str],
    environ: Mapping[str, str],
    stdin: BinaryIO,
    stdout: TextIO,
    stderr: TextIO,
    cancellation: Cancellation | None = None,
    action: ActionCall | None = None,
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

    # These load `kubernetes` and `requests`, which no other subcommand needs.
    from ciwait.cli.gate import Gate
    from ciwait.comments.comment import keep_comment

    outputs = call.outputs if isinstance(call, Invocation) else find_outputs(argv)
    token = action.github_token if action else None
    comment = partial(keep_comment, environ=environ, token=token) if outputs.comment else None
    reporter = Reporter(outputs, environ, stdout, stderr, comment)
    tokens = (token, environ.get("GITHUB_TOKEN"), environ.get("CIWAIT_GITLAB_TOKEN"))
    reporter.hide(known(*filter(None, tokens)))
    gate = Gate(environ, reporter, stopwatch, cancellation)
    if command := split_off_command(argv)[1]:
        reporter.hide(secrets_among(command, environ))
        gate.take_command(command, may_use_stdout=outputs.format == "text")
    return gate.decide(read_input)


def _parse(
    argv: Sequence[str], environ: Mapping[str, str], action: ActionCall | None
) -> Invocation:
    if action is None:
        return parse_arguments(argv, environ)
    if action.problems:
        raise InputError(*action.problems)
    call = parse_arguments(argv, environ)
    command = call.request.command
    if command and not action.limits_the_command:
        command = replace(command, timeout=None)
    return replace(
        call,
        request=replace(call.request, inline_waits=action.inline_waits, command=command),
        connection=replace(call.connection, kubeconfig_text=action.kubeconfig_text),
    )


def _offline(
    call: Invocation, environ: Mapping[str, str], stdin: BinaryIO, stdout: TextIO, stderr: TextIO
) -> int:
    try:
        if call.command == "judge":
            documents, rules = read_objects(call.request, environ, stdin)
            return print_verdicts(documents, rules, call.outputs.format, stdout)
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
    _complain("error", error.problems, stderr)
    return EXIT_CODES["invalid"]


def _complain(level: str, messages: Sequence[object], stderr: TextIO) -> None:
    stream = Stream(stderr)
    stream.write(
        "".join(
            defuse(one_line(without_credentials(f"{level}: {message}"))) + "\n"
            for message in messages
        )
    )
    stream.flush()
