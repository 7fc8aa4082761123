"""Runs the regular expressions that users write. Nothing else should.

Python's `re` defines their syntax, but a search of its own stops every thread and cannot be
ended. So the `regex` library does the searching.
"""

import re
import warnings
from collections.abc import Iterable
from functools import lru_cache

import regex

from ciwait.expr.regex_dialect import for_the_library
from ciwait.expr.time_limit import TooSlow
from ciwait.expr.wording import shorten
from ciwait.model.text import without_terminal_codes

# Seconds of processor time for one line. Letting other threads run costs more than most searches.
_WHILE_OTHERS_WAIT, _LONGEST_SEARCH = 0.002, 1


@lru_cache(maxsize=256)
def _compiled(pattern: str, for_plain_text: bool) -> "regex.Pattern[str]":
    return regex.compile(for_the_library(pattern, for_plain_text=for_plain_text), regex.VERSION0)


def problem_with(pattern: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
    return None


def too_slow(pattern: str) -> TooSlow:
    return TooSlow(f"the regex /{shorten(pattern)}/")


def matches(pattern: str, line: str) -> bool:
    """Raises `TooSlow`."""
    search = _compiled(pattern, line.isascii() and line.isprintable()).search
    try:
        try:
            return bool(search(line, concurrent=False, timeout=_WHILE_OTHERS_WAIT))
        except TimeoutError:
            return bool(search(line, concurrent=True, timeout=_LONGEST_SEARCH))
    except (TimeoutError, MemoryError):
        raise too_slow(pattern) from None


def first_match(pattern: str, lines: Iterable[str]) -> str | None:
    """A line also matches as a terminal shows it, without its colour codes."""
    for line in lines:
        if any(matches(pattern, text) for text in {line, without_terminal_codes(line)}):
            return line
    return None
