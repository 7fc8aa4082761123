"""The command's flags, and splitting arguments the way kubectl does."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ciwait.config.keys.resources import is_url
from ciwait.config.keys.table import KEYS
from ciwait.config.problems import quoted, suggest
from ciwait.config.sources import is_content, is_content_in_words, misplaced
from ciwait.model.errors import Location, Problem


class Flag(NamedTuple):
    name: str
    metavar: str  # empty for a switch
    help: str = ""  # empty: accepted for kubectl's sake, and not listed
    short: str = ""


_SHORT_KEYS = {"namespace": "n", "selectors": "l"}

GROUPS = {
    "Input": (
        Flag(
            "filename", "PATH", "a wait file or manifests: file, folder, glob or - (repeats)", "f"
        ),
        Flag("all", "", "every workload in the namespace, or every object of KIND"),
        Flag("since", "DURATION|TIME", "whatever was deployed since then"),
        Flag("only-named", "", "with run: judge the waits given, and nothing else"),
        Flag("all-namespaces", "", "look in every namespace", "A"),
        Flag("skip", "KIND[/NAME]", "leave out of a release; takes globs (repeats)"),
        Flag("for", "GOAL", "condition=, jsonpath=, cel=, create or delete (repeats)"),
        Flag("recursive", "", "read subfolders too (true)", "R"),
    ),
    "For each wait that does not set its own": tuple(
        Flag(key.name, key.type.metavar, key.help, _SHORT_KEYS.get(key.name, ""))
        for key in KEYS.values()
    ),
    "Run": (
        Flag("keep-going", "", "let the other waits finish after one fails"),
        Flag("interrupt", "", "with run: stop the deploy when a wait fails"),
        Flag("mode", "auto|watch|poll", "how to follow the cluster (auto)"),
        Flag("poll-interval", "DURATION", "time between polls (1s)"),
        Flag("progress-interval", "DURATION", "how often to repeat what is outstanding (30s)"),
        Flag("connect-timeout", "DURATION", "how long the first contact may take (30s)"),
    ),
    "Output": (
        Flag("junit", "PATH", "write JUnit XML"),
        Flag("summary", "PATH", "write a Markdown summary"),
        Flag("report", "PATH", "write a JSON report"),
        Flag("evidence", "DIR", "save the logs, events and objects of what did not pass"),
        Flag("comment", "", "keep the summary in a comment on the pull or merge request"),
        Flag("output", "text|json", "the format of stdout (text)", "o"),
        Flag("help", "", "show this help", "h"),
        Flag("version", "", "show the version"),
    ),
    "Connection": (
        Flag("kubeconfig", "PATH", "the kubeconfig file"),
        Flag("cluster", "NAME", "the kubeconfig cluster to use"),
        Flag("user", "NAME", "the kubeconfig user to use"),
        Flag("server", "URL", "the API server", "s"),
        Flag("token", "TOKEN", "a bearer token"),
        Flag("github-oidc", "AUDIENCE", "log in with the GitHub job's identity token"),
        Flag("certificate-authority", "PATH", "the CA that signed the server's certificate"),
        Flag("client-certificate", "PATH", "a client certificate"),
        Flag("client-key", "PATH", "its key"),
        Flag("tls-server-name", "NAME", "the name to expect in the server's certificate"),
        Flag("insecure-skip-tls-verify", "", "do not check the server's certificate"),
        Flag("as", "USER", "a user to impersonate"),
        Flag("as-group", "GROUP", "a group to impersonate (repeats)"),
        Flag("as-uid", "UID", "a UID to impersonate"),
    ),
}
# These only tune kubectl itself, so a script that has them still means the same.
WITHOUT_EFFECT = (
    Flag("request-timeout", "DURATION"),
    Flag("cache-dir", "PATH"),
    Flag("kuberc", "PATH"),
    Flag("v", "LEVEL", short="v"),
    Flag("watch", "", short="w"),
    Flag("disable-compression", ""),
    Flag("match-server-version", ""),
    Flag("warnings-as-errors", ""),
    Flag("show-managed-fields", ""),
    Flag("allow-missing-template-keys", ""),
)
_UNSUPPORTED = {
    "local": "ciwait judge -f FILE checks saved objects",
    "template": "print objects with kubectl get after the wait",
    "username": "use --token or a kubeconfig",
    "password": "use --token or a kubeconfig",
}

_LISTED = {flag.name: flag for group in GROUPS.values() for flag in group}
_LONG = _LISTED | {flag.name: flag for flag in WITHOUT_EFFECT}
_LONG |= {"selector": _LONG["selectors"], "file": _LONG["filename"]}
_SHORT = {flag.short: flag for flag in _LONG.values() if flag.short}
_OF_REPORTS = ("junit", "summary", "report", "output")


class Split(NamedTuple):
    words: list[str]
    values: dict[str, list[str]]  # by the flag's long name
    problems: list[Problem]


def split_off_command(argv: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Our arguments, and the command of `run … -- COMMAND`."""
    if "--" in argv[:-1]:
        ours = argv[: argv.index("--")]
        if split_arguments(ours).words[:1] == ["run"]:
            return ours, argv[len(ours) + 1 :]
    return argv, ()


def split_arguments(argv: Sequence[str]) -> Split:
    """Flags may stand anywhere. No problem quotes a value, which may be a credential."""
    split = Split([], {}, [])
    rest = list(reversed(argv))
    while rest:
        argument = rest.pop()
        if argument == "--":  # no resource starts with a dash, so there is nothing to protect
            continue
        if not re.match(r"--?\w", argument) and not is_url(argument) and is_content(argument):
            split.problems.append(misplaced("command line"))
        elif argument.startswith("--"):
            _take_long(argument[2:], rest, split)
        elif argument.startswith("-") and argument != "-":
            _take_short(argument[1:], rest, split)
        elif re.search(r"\s-", argument):
            hint = "a variable that holds several must not be quoted"
            split.problems.append(Problem("flags inside another argument", None, hint))
        else:
            split.words.append(argument)
    return _without_content(split, argv) if is_content_in_words(argv) else split


def _without_content(split: Split, argv: Sequence[str]) -> Split:
    """Any word may be part of it, so only the command and where reports go are kept."""
    kept = {name: split.values[name] for name in _OF_REPORTS if name in split.values}
    command = [word for word in argv[:1] if word in ("validate", "judge", "run")]
    return Split(command, kept, [misplaced("command line")])


def _take_long(text: str, rest: list[str], split: Split) -> None:
    name, equals, value = text.partition("=")
    name = name.replace("_", "-")
    negated = _LONG.get(name.removeprefix("no-"))
    if name in _LONG:
        _take(_LONG[name], value if equals else None, rest, split)
    elif negated and not negated.metavar and not equals:
        _take(negated, "false", rest, split)
    elif name in _UNSUPPORTED:
        split.problems.append(Problem("not supported", Location(f"--{name}"), _UNSUPPORTED[name]))
    else:
        # Without its separator, a value is part of the name.
        shown = re.sub(r"(?s)(?<=token).+|(?<=password).+|[^\w-].*", "...", name)
        hint = suggest(shown, [f"--{name}" for name in _LISTED], "see ciwait --help")
        split.problems.append(Problem(f"unknown flag {quoted('--' + shown)}", None, hint))


def _take_short(text: str, rest: list[str], split: Split) -> None:
    name = text.partition("=")[0]
    if len(name) > 1 and name in _LONG:
        split.problems.append(Problem(f"-{name} needs two dashes", None, f"write --{name}"))
        return
    for index, letter in enumerate(text):
        flag, attached = _SHORT.get(letter), text[index + 1 :]
        if flag is None:
            problem = Problem(f"unknown flag {quoted('-' + letter)}", None, "see ciwait --help")
            split.problems.append(problem)
            return
        if flag.metavar or not attached or attached.startswith("="):
            _take(flag, attached.removeprefix("=") if attached else None, rest, split)
            return
        _take(flag, "true", rest, split)


def _take(flag: Flag, value: str | None, rest: list[str], split: Split) -> None:
    if value is None and not flag.metavar:
        value = rest.pop() if rest and rest[-1].lower() in ("true", "false") else "true"
    elif value is None:
        # An empty, unquoted variable would otherwise make the next flag this one's value.
        if not rest or re.match(r"--?[A-Za-z]", rest[-1]):
            hint = f"write --{flag.name}={flag.metavar}; is a variable empty?"
            split.problems.append(Problem("needs a value", Location(f"--{flag.name}"), hint))
            return
        value = rest.pop()
    names_a_file = flag.metavar in ("PATH", "DIR") and flag.name not in KEYS  # unlike --http
    if names_a_file and is_content(value):
        split.problems.append(misplaced(f"--{flag.name}"))
        return
    split.values.setdefault(flag.name, []).append(value)


_COLUMN = 34
_USAGE = """\
Wait for Kubernetes resources, and say what broke.

Usage:
  ciwait run -- helm upgrade shop ./chart -n shop       deploy, and judge what was deployed
  ciwait --since 10m -n shop                            judge what an earlier step deployed
  ciwait deployment/api job/migrate -n shop             wait until each is ready
  ciwait -f waits.yaml --junit junit.xml                read a wait file (default: ./ciwait.yaml)
  ciwait --release shop -n shop                         wait for a Helm release
  kustomize build prod | ciwait -n shop -f -            wait for everything in manifests
  ciwait --all -n shop                                  wait for every workload in a namespace
  ciwait wait --for=condition=Ready pods -l app=api     take kubectl wait's arguments
  ciwait validate -f waits.yaml                         check the input and print the plan
  ciwait judge -f objects.yaml                          say whether saved objects are ready
  ciwait schema                                         print the wait file's JSON Schema
"""
_EXIT_CODES = """
Exit codes: 0 passed, 1 failed, 2 bad input, 3 timed out, 4 cluster error, over 128 cancelled.
"""

SHORT_HELP = _USAGE + "\nRun ciwait --help for every flag.\n"


def full_help() -> str:
    groups = (f"\n{title}:\n" + "".join(map(_line, flags)) for title, flags in GROUPS.items())
    return _USAGE + "".join(groups) + _EXIT_CODES


def _line(flag: Flag) -> str:
    short = f"-{flag.short}," if flag.short else ""
    left = f"  {short:3} --{flag.name} {flag.metavar}".rstrip()
    if len(left) >= _COLUMN:
        return f"{left}\n{'':{_COLUMN}} {flag.help}\n"
    return f"{left:{_COLUMN}} {flag.help}\n"
