"""From the command line to what was asked for."""

import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from ciwait import __version__
from ciwait.cli.flags import (
    GROUPS,
    WITHOUT_EFFECT,
    Split,
    full_help,
    split_arguments,
    split_off_command,
)
from ciwait.config.keys import values
from ciwait.config.keys.settings import Setting, Settings, inline_node, read_key
from ciwait.config.keys.table import KEYS, Key
from ciwait.config.keys.user_value import UserValue
from ciwait.config.plan import Request
from ciwait.config.positional import without_rollout_status
from ciwait.config.problems import Findings, closest, quoted, refusal
from ciwait.config.yaml.tree import Items, Quoted
from ciwait.expr.duration import parse_duration
from ciwait.model.errors import BadValue, InputError, Location, Problem
from ciwait.model.plan import (
    EVERY_NAMESPACE,
    CommandOptions,
    Connection,
    Outputs,
    RunOptions,
    Since,
)
from ciwait.model.shapes import as_time
from ciwait.report.stream import STDOUT, Stream

Command = Literal["wait", "validate", "judge", "schema"]

COMMANDS: tuple[Command, ...] = ("wait", "validate", "judge", "schema")
_FOR_STATES = {"create": "exists", "delete": "deleted"}
_RUN_USAGE = "write ciwait run [FLAGS] -- COMMAND"
_WEEK = 7 * 24 * 3600.0
_REPORTS = tuple(field.name for field in fields(Outputs) if field.default is None)
_JUDGE_FLAGS = ("filename", "recursive", "output", "namespace", "context", *_REPORTS)


@dataclass(frozen=True, slots=True)
class Invocation:
    command: Command
    request: Request
    connection: Connection
    options: RunOptions
    outputs: Outputs


def parse_arguments(argv: Sequence[str], environ: Mapping[str, str]) -> Invocation:
    ours, deploy = split_off_command(argv)
    split = split_arguments(ours)
    if "help" in split.values or split.words[:1] == ["help"]:
        Stream(sys.stdout).write(full_help())
        raise SystemExit(0)
    if "version" in split.values or split.words == ["version"]:
        Stream(sys.stdout).write(f"ciwait {__version__}\n")
        raise SystemExit(0)
    findings = Findings()
    findings.add(*split.problems)
    flags = _Flags(split.values, findings)
    if split.words[:1] == ["run"]:
        del split.words[0]
        if not deploy:
            hint = f"{_RUN_USAGE}; for a kind called run, write ciwait wait run"
            findings.add(Problem("run needs a command after --", None, hint))
    elif "interrupt" in split.values:
        flags.refuse("interrupt", "there is no command to interrupt", _RUN_USAGE)
    command = "wait" if deploy else _command(split, findings)
    _check_outputs(flags)
    connection, options = _connection(flags), _options(flags)
    request = _request(split.words, flags)
    if deploy:
        request = replace(request, command=_command_options(request, flags))
    if deploy and request.since:
        flags.refuse("since", "run knows when its command began", "remove it")
    if request.only_named and not deploy:
        flags.refuse("only-named", "it is for run", _RUN_USAGE)
    findings.check()
    return Invocation(command, request, connection, options, find_outputs(argv))


def find_command(argv: Sequence[str]) -> Command:
    """What was asked for, even if flags are bad."""
    return _command(split_arguments(split_off_command(argv)[0]), Findings())


def find_outputs(argv: Sequence[str]) -> Outputs:
    """Where reports go, even if other flags are bad."""
    ours, deploy = split_off_command(argv)
    return _outputs(split_arguments(ours).values, shared=bool(deploy))


@dataclass(slots=True)
class _Flags:
    texts: dict[str, list[str]]
    findings: Findings

    def all(self, name: str) -> tuple[str, ...]:
        return tuple(self.texts.get(name, ()))

    def last(self, name: str) -> str | None:
        return self.texts.get(name, [""])[-1] or None

    def read(self, name: str, kind: values.ValueType, default: Any) -> Any:
        if name in self.texts:
            with self.findings.collecting():
                return kind.read(_flag_value(name, self.texts[name][-1]))
        return default

    def refuse(self, name: str, message: str, suggestion: str) -> None:
        self.findings.add(Problem(message, Location(f"--{name}"), suggestion))


def _flag_value(name: str, text: str) -> UserValue:
    return UserValue(Quoted(text), Location(f"--{name}"), hint="see ciwait --help")


def _command(split: Split, findings: Findings) -> Command:
    """Takes the command off the front of the words."""
    first = split.words[0] if split.words else ""
    command = next((name for name in COMMANDS if name == first), None)
    if command is None:
        if first.isalpha() and (meant := closest(first, COMMANDS, 0.75)):
            hint = f"did you mean {meant}? If it is a kind, put wait before it"
            findings.add(Problem(f"unknown command {quoted(first)}", None, hint))
        return "wait"
    del split.words[0]
    if command in ("judge", "schema"):
        allowed = _JUDGE_FLAGS if command == "judge" else ("output",)
        connection = [flag.name for flag in GROUPS["Connection"]]
        for name in split.values:
            if name not in allowed and name not in connection:
                findings.add(Problem(f"{command} does not take --{name}", None, "remove it"))
        if split.words:
            hint = "pass files with -f" if command == "judge" else "remove them"
            findings.add(Problem(f"{command} takes no resources", None, hint))
    return command


def _command_options(request: Request, flags: _Flags) -> CommandOptions:
    timeout = request.flags["timeout"].value if "timeout" in request.flags else None
    return CommandOptions(flags.read("interrupt", values.BOOLEAN, False), timeout)


def _outputs(texts: Mapping[str, list[str]], *, shared: bool) -> Outputs:
    paths = {name: texts.get(name, [""])[-1] or None for name in _REPORTS}
    as_json = texts.get("output", [""])[-1].lower() == "json"
    comment = False
    with suppress(InputError):  # `_check_outputs` reports that
        comment = values.BOOLEAN.read(_flag_value("comment", texts.get("comment", ["false"])[-1]))
    return Outputs(**paths, format="json" if as_json else "text", shared=shared, comment=comment)


def _check_outputs(flags: _Flags) -> None:
    output = (flags.last("output") or "text").lower()
    if output in ("name", "yaml"):
        message = f"{output} is ignored: stdout is the progress log, not the objects"
        flags.findings.warn(message, Location("--output"))
    elif output not in ("text", "json"):
        hint = "use text or json; print objects with kubectl get after the wait"
        flags.refuse("output", f"unknown format {quoted(output)}", hint)
    flags.read("comment", values.BOOLEAN, False)
    paths = [flags.last(name) for name in _REPORTS]
    for index, name in enumerate(_REPORTS):
        if paths[index] in paths[:index] and paths[index] not in (None, "/dev/null", *STDOUT):
            flags.refuse(name, "another report has the same path", "give each its own")
    for flag in WITHOUT_EFFECT:
        if flag.name in flags.texts:
            flags.findings.warn(
                "a kubectl flag that has no effect here", Location(f"--{flag.name}")
            )


def _connection(flags: _Flags) -> Connection:
    # In `--token= VALUE` and `--token Bearer VALUE`, the token would be shown as a resource.
    if flags.all("token")[-1:] in (("",), ("Bearer",)):
        flags.refuse("token", "the token is missing", "write --token=TOKEN; is a variable empty?")
    if flags.all("github-oidc")[-1:] == ("",):
        flags.refuse("github-oidc", "the audience is missing", "is a variable empty?")
    elif flags.all("github-oidc") and (flags.all("token") or flags.all("client-key")):
        flags.refuse("github-oidc", "it replaces --token and --client-key", "give only one")
    names = (field.name for field in fields(Connection))
    settings: dict[str, Any] = {name: flags.last(name.replace("_", "-")) for name in names}
    settings |= {
        "insecure_skip_tls_verify": flags.read("insecure-skip-tls-verify", values.BOOLEAN, False),
        "as_user": flags.last("as"),
        "as_groups": flags.all("as-group"),
        "kubeconfig_files": (),
    }
    return Connection(**settings)


def _options(flags: _Flags) -> RunOptions:
    default = RunOptions()
    durations = {}
    for name in ("poll-interval", "progress-interval", "connect-timeout"):
        field = name.replace("-", "_")
        durations[field] = flags.read(name, values.DURATION, getattr(default, field))
        if not durations[field]:
            flags.refuse(name, "must be more than zero", "for example 5s")
    return RunOptions(
        connect_timeout_is_given=bool(flags.all("connect-timeout")),
        saves_evidence=bool(flags.last("evidence")),
        keep_going=flags.read("keep-going", values.BOOLEAN, default.keep_going),
        mode=flags.read("mode", values.choice("auto", "watch", "poll"), default.mode),
        **durations,
    )


def _request(words: list[str], flags: _Flags) -> Request:
    if "" in flags.all("filename"):
        flags.refuse("filename", "the path is empty", "is a variable empty?")
    skips = [part.strip() for text in flags.all("skip") for part in text.split(",")]
    for skip in skips:
        if not re.fullmatch(r"[^/\s]+(/[^/\s]+)?", skip):
            flags.refuse(
                "skip", f"{quoted(skip)} is not KIND or KIND/NAME", "for example job/seed-*"
            )
    words = without_rollout_status(words, has_files=bool(flags.all("filename")))
    releases = []
    for name in dict.fromkeys(flags.all("release")):
        with flags.findings.collecting():
            releases.append(read_key(KEYS["release"], _flag_value("release", name)))
    return Request(
        resources=(*words, *flags.all("resource")),
        releases=tuple(releases),
        files=flags.all("filename"),
        flags=_wait_settings(flags),
        all=flags.read("all", values.BOOLEAN, False),
        skips=tuple(skips),
        only_named=flags.read("only-named", values.BOOLEAN, False),
        since=_since(flags),
        recursive=flags.read("recursive", values.BOOLEAN, True),
        warnings=tuple(flags.findings.warnings),
    )


def _since(flags: _Flags) -> Since | None:
    if not flags.all("since"):
        return None
    text = (flags.last("since") or "").strip()
    if re.fullmatch(r"\d{10}(\.\d+)?", text):  # as `date +%s` prints it
        return Since(float(text), is_a_time=True)
    if re.match(r"\d{4}-", text) and (moment := as_time(text.removesuffix(" UTC"))):
        return Since(moment, is_a_time=True)
    with suppress(BadValue):
        if (seconds := parse_duration(text)) > 0:
            return Since(seconds, is_a_time=False)
    hint = "write 10m or 2026-01-31T09:30:00Z; is a variable empty?"
    flags.refuse("since", f"{quoted(text)} is neither a duration nor a time", hint)
    return None


def _wait_settings(flags: _Flags) -> Settings:
    texts = {name: list(flags.all(name)) for name in KEYS if name not in ("resource", "release")}
    for goal in flags.all("for"):
        with flags.findings.collecting():
            name, text = _for_key(goal)
            texts[name].append(text)
    if "for" in flags.texts and len(set(texts["state"])) > 1:
        flags.refuse("for", "asks for two different states", "run ciwait once for each")
    settings: Settings = {}
    for name, entered in texts.items():
        if entered:
            with flags.findings.collecting():
                settings |= _read_flag(KEYS[name], entered, name if name in flags.texts else "for")
    if flags.read("all-namespaces", values.BOOLEAN, False):
        settings["namespace"] = Setting(EVERY_NAMESPACE, Location("--all-namespaces"))
    return settings


def _for_key(goal: str) -> tuple[str, str]:
    word, equals, text = goal.partition("=")
    word = word.strip().lower()
    if word in _FOR_STATES and not equals:
        return "state", _FOR_STATES[word]
    if word in values.LANGUAGES and equals:
        return word, text
    hint = "use condition=TYPE, jsonpath={PATH}=VALUE, create or delete"
    raise refusal(f"unknown goal {quoted(goal)}", Location("--for"), hint)


def _read_flag(key: Key, texts: list[str], flag: str) -> Settings:
    entered = _flag_value(flag, texts[-1])
    if key.name == "timeout" and _is_negative(texts[-1]):
        return {key.name: Setting(_WEEK, entered.place)}
    if key.type.nests:
        items = Items()
        for node in (inline_node(key, text) for text in texts):
            items.extend(node if isinstance(node, Items) else [node])
        items.lines = [1] * len(items)
        entered = entered._replace(node=items)
    return read_key(key, entered)


def _is_negative(duration: str) -> bool:
    try:
        return parse_duration(duration) < 0
    except BadValue:
        return False
