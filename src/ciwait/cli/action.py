"""Turns a GitHub action's inputs into a command line."""

import base64
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from os.path import exists, expanduser, isdir

from ciwait.cli.arguments import COMMANDS
from ciwait.config.sources import is_content, misplaced
from ciwait.kube.auth.kubeconfig import decode
from ciwait.model.errors import Location, Problem

DEFAULT_JUNIT = "ciwait-junit.xml"

_PLAIN_FLAGS = (
    "context",
    "namespace",
    "timeout",
    "creation-timeout",
    "github-oidc",
    "since",
    "comment",
)
# No exec plugin, deploy command or wait file's ${VAR} has any business with these.
_PRIVATE_INPUTS = ("INPUT_KUBECONFIG", "INPUT_GITHUB-TOKEN", "INPUT_GITHUB_TOKEN")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]{100,}")


@dataclass(frozen=True, slots=True)
class ActionCall:
    argv: list[str] = field(repr=False)
    inline_waits: str | None
    kubeconfig_text: str | None = field(repr=False)
    environ: Mapping[str, str] = field(repr=False)
    problems: tuple[Problem, ...]
    limits_the_command: bool  # `--timeout` in `args` does, and the `timeout` input does not
    github_token: str | None = field(repr=False)


def read_action(environ: Mapping[str, str]) -> ActionCall:
    inputs = {
        name.removeprefix("INPUT_").lower().replace("_", "-"): value
        for name, value in environ.items()
        if name.startswith("INPUT_") and value.strip()
    }
    seen = _run_environment(environ)
    problems: list[Problem] = []
    kubeconfig = inputs.get("kubeconfig", "")
    kubeconfig_text = _kubeconfig_content(kubeconfig)

    paths = [("filename", path) for path in _files(inputs.get("file", ""), problems)]
    paths.append(("junit", inputs.get("junit", DEFAULT_JUNIT)))
    paths.append(("report", inputs.get("report", "")))
    paths.append(("evidence", inputs.get("evidence", "")))
    paths.append(("kubeconfig", "" if kubeconfig_text else kubeconfig))
    # Always `--flag=value`, so that a value which starts with a dash stays a value.
    flags = [f"--{flag}={_visible(path.strip(), seen)}" for flag, path in paths if path]
    flags += [f"--{name}={inputs[name].strip()}" for name in _PLAIN_FLAGS if name in inputs]
    flags += [f"--release={line}" for line in _lines(inputs.get("release", ""))]
    flags += [f"--condition={line}" for line in _lines(inputs.get("condition", ""))]
    if "selectors" in inputs:
        flags.append(f"--selectors={','.join(_lines(inputs['selectors']))}")

    resources = _resources(inputs.get("resources", ""), problems)
    extra = [_with_visible_path(word, seen) for word in _split(inputs.get("args", ""), problems)]
    command = [extra.pop(0)] if extra and extra[0] in COMMANDS else []
    argv = [*command, *flags, *resources, *extra]
    if "run" in inputs and command in ([], ["wait"]):
        shell = ("bash", "-e", "-o", "pipefail")  # as GitHub runs a step's own script
        argv = ["run", *argv[len(command) :], "--", *shell, "-c", inputs["run"]]
    limits = any(word.partition("=")[0] == "--timeout" for word in extra)
    if "comment-key" in inputs:
        seen.setdefault("CIWAIT_COMMENT_KEY", inputs["comment-key"].strip())
    waits, token = inputs.get("waits"), inputs.get("github-token")
    return ActionCall(argv, waits, kubeconfig_text, seen, tuple(problems), limits, token)


def _run_environment(environ: Mapping[str, str]) -> dict[str, str]:
    seen = {name: value for name, value in environ.items() if name not in _PRIVATE_INPUTS}
    if seen.setdefault("CIWAIT_ACTION", "container") == "container" and "KUBECONFIG" in seen:
        visible = (_visible(path, seen) for path in seen["KUBECONFIG"].split(os.pathsep))
        seen["KUBECONFIG"] = os.pathsep.join(visible)
    return seen


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _files(text: str, problems: list[Problem]) -> list[str]:
    if any(map(is_content, _lines(text))):
        problems.append(misplaced("file"))
        return []
    return _lines(text)


def _resources(text: str, problems: list[Problem]) -> list[str]:
    words = text.split()
    if any(word.startswith("-") for word in words):
        advice = "list them with spaces or one a line, without dashes; flags go in args"
        problems.append(Problem("a resource starts with a dash", Location("resources"), advice))
        return []
    return words


def _split(text: str, problems: list[Problem]) -> list[str]:
    # shlex does not join continued lines, and would take a `#` inside a word for a comment.
    text = re.sub(r"\\\r?\n|^[ \t]*#.*$", "", text, flags=re.MULTILINE)
    try:
        return shlex.split(text)
    except ValueError as error:  # its text never quotes the input, which may hold a token
        problems.append(Problem(str(error).lower(), Location("args"), "quote as in a POSIX shell"))
        return []


def _kubeconfig_content(value: str) -> str | None:
    """None for a path. In doubt it is content, since errors repeat a path but never content."""
    text = value.strip()
    if exists(text):  # noqa: PTH110 - unlike pathlib, takes any length
        return None
    if _BASE64.fullmatch(text):
        try:
            return decode(base64.b64decode(text))
        except ValueError:
            return value
    is_content = "\n" in text or ": " in text or text.startswith("{") or len(text) > 1024
    return value if is_content else None


def _with_visible_path(word: str, environ: Mapping[str, str]) -> str:
    match = re.fullmatch(r"(--[\w-]+=)?(/.*)", word)
    return (match[1] or "") + _visible(match[2], environ) if match else word


def _visible(path: str, environ: Mapping[str, str]) -> str:
    """The name that a file of the runner's has here.

    The runner rewrites a variable that starts with a mounted path, but not a path further along.
    It keeps the workspace in WORK/REPO/REPO and temporary files in WORK/_temp.
    """
    if environ["CIWAIT_ACTION"] != "container":
        return expanduser(path)  # noqa: PTH111 - pathlib would also rewrite the rest of a glob
    if not path.startswith("/") or exists(path):  # noqa: PTH110
        return path
    parent = environ.get("RUNNER_WORKSPACE")
    workspace = rf"{re.escape(parent)}/[^/]+" if parent else r".*?/(?P<repo>[^/]+)/(?P=repo)"
    mounts = (
        (workspace, environ.get("GITHUB_WORKSPACE", "")),
        (r".*?/_temp", environ.get("RUNNER_TEMP", "")),
        (r".*?/_temp", "/github/runner_temp"),
    )
    for outside, inside in mounts:
        match = re.match(rf"{outside}(?=/|$)", path)
        if match and isdir(inside):  # noqa: PTH112
            return inside + path[match.end() :]
    return path
