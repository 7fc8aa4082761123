"""Runs the regular expressions that users write. Nothing else should.

The `regex` library runs them, since a search by `re` stops every thread and cannot be ended.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import regex

from ciwait.expr.time_limit import TooSlow
from ciwait.expr.wording import shorten
from ciwait.model.text import without_terminal_codes

# Seconds of processor time for one line. Letting other threads run costs more than most searches.
_WHILE_OTHERS_WAIT, _LONGEST_SEARCH = 0.002, 1
# Plain text to Python and Go. The library would take `{d}` for a fuzzy match, and refuse `[[:a:]]`.
_CLASSES = "alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit"
_LITERAL = re.compile(rf"\\[NpP]\{{|\\.|(\{{(?!\d*,?\d*\}})|(?<=\[):(?!\^?(?:{_CLASSES}):\]))")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    return regex.compile(_LITERAL.sub(lambda found: "\\" * bool(found[1]) + found[0], pattern))


def problem_with(pattern: str) -> str | None:
    try:
        _compiled(pattern)
    except Exception as error:  # besides its own, it raises several built-in ones
        return str(error)
    return None


def too_slow(pattern: str) -> TooSlow:
    return TooSlow(f"the regex /{shorten(pattern)}/")


def matches(pattern: str, line: str) -> bool:
    """Raises `TooSlow`."""
    search = _compiled(pattern).search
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
