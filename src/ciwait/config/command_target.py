"""Where a deploy command deploys to, if its own flags say so. That spares saying it twice."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import PurePath
from typing import NamedTuple

# Programs that take these flags as kubectl does. For others, `-n` can mean anything.
_TOOLS = frozenset(("helm", "helmfile", "kubectl", "nelm", "oc", "skaffold", "werf"))
_SHELLS = frozenset(("sh", "bash"))
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_LITERAL = re.compile(r"[^$`~]+")


class Target(NamedTuple):
    namespace: str | None = None
    context: str | None = None
    kubeconfig: str | None = None


def target_of(argv: Sequence[str]) -> Target:
    if _program(argv) in _SHELLS:
        argv = _words(_script(argv))
    if _program(argv) not in _TOOLS:
        return Target()
    words = list(takewhile(lambda word: word != "--", argv[1:]))
    return Target(
        _value(words, r"--namespace(?:=|$)|-n=?", _NAMESPACE),
        _value(words, r"--(?:kube-)?context(?:=|$)", _LITERAL),
        _value(words, r"--kube-?config(?:=|$)", _LITERAL),
    )


def _program(argv: Sequence[str]) -> str:
    return PurePath(argv[0]).stem if argv else ""


def _script(argv: Sequence[str]) -> str:
    """What follows `-c`, which may be joined to other options, as in `-ec`."""
    scripts = (word for flag, word in pairwise(argv) if re.fullmatch("-[a-z]*c[a-z]*", flag))
    return next(scripts, "")


def _words(script: str) -> list[str]:
    try:
        return shlex.split(script.replace("\\\n", ""))
    except ValueError:
        return []


def _value(words: Sequence[str], flag: str, valid: re.Pattern[str]) -> str | None:
    """None unless every use of the flag agrees."""
    values = {
        word[found.end() :] or ("" if word.endswith("=") else following)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if (found := re.match(flag, word))
    }
    return next(filter(valid.fullmatch, values), None) if len(values) == 1 else None
