"""Runs the regular expressions that users write. Nothing else should."""

import re
import warnings
from collections.abc import Iterable
from functools import lru_cache

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore"):
        return re.compile(pattern)


def problem_with(pattern: str) -> str | None:
    try:
        _compiled(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
    return None


def first_match(pattern: str, lines: Iterable[str]) -> str | None:
    """A line also matches as a terminal shows it, without its colour codes."""
    search = _compiled(pattern).search
    for line in lines:
        if search(line) or ("\x1b" in line and search(_COLOUR.sub("", line))):
            return line
    return None
