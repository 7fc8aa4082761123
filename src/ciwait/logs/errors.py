"""Finds the errors in a log, each with a shape that is the same whenever it happens again."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from ciwait.logs.excerpt.folding import is_frame
from ciwait.logs.excerpt.structured import unpacked
from ciwait.model.text import LONGEST_UNMASKED, without_terminal_codes

_READ_OF_A_LINE, _LEVEL_WITHIN = 600, 120
_MOST_LINES = 200  # of one error
_LEVEL = re.compile(
    r"""(?P<error> \b(?:ERROR|ERRO?|FATAL|FATA|FTL|CRIT|CRITICAL|SEVERE|PANIC|EMERG|ALERT)\b
        | ^[EF]\d{4}\  | ^(?:fail|crit):\  | \[(?i:error|emerg|crit|alert|fatal|\w+:error)\]
        | \b(?i:level|lvl|severity)="?(?i:err|fatal|panic|crit)
        | ^[\W\dTZ]*(?i:error|fatal|panic)(?::|\t|\ [-|]) )
    | \b(?:WARN|WARNING|WRN|NOTICE|INFO|INF|INFORMATION|DEBUG|DBG|TRACE|LOG|DETAIL|STATEMENT|HINT)\b
    | ^[IW]\d{4}\  | ^(?:info|warn|dbug|trce):\  | \[(?i:warn|warning|notice|info|debug)\]
    | \b(?i:level|lvl|severity)=\S | ^[\W\dTZ]*(?i:warn|warning|info|debug)(?::|\t|\ [-|])
    """,
    re.VERBOSE,
)
_BEGINS_A_TRACE = re.compile(r"Traceback \(most recent|goroutine \d+ |panicked at|panic serving")
_EXCEPTION = re.compile(
    r"(?:Caused by: |Unhandled exception\. )?[\w.$]*(?:Error|Exception)\b(?::|$| \[)"
)
_GOES_ON = re.compile(r"\s|Caused by: |During handling of the above|The above exception was|[}\]]$")
_REQUEST = re.compile(
    r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD)\b[\s\"]+(?:\w+://[^/\s]+)?(/[^\s\"?]*)"
)
_PATH_FIELD = re.compile(r"(?:path|uri|url)\"?[=:] ?\"?(/[^\s\"?]*)", re.IGNORECASE)
# 499 is nginx's word for a client that gave up waiting.
_SERVER_ERROR = re.compile(
    r"""HTTP/[\d.]+"?\ (?:-\ )?(?:5\d\d|499)\b | \|\ +(?:5\d\d|499)\ +\|
    | ^[A-Z]+\ /\S*\ (?:5\d\d|499)\b
    | (?i:status(?:_?code)?|response_code)"?[=:]\ ?"?(?:5\d\d|499)\b""",
    re.VERBOSE,
)
# Whatever has a digit is a number, a time, an id or an address.
_VARYING = re.compile(
    r"[\w.:@-]*\d[\w.:@-]*|\S+@\S+|(?<=/)[^\s/\"']+|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
)
# The app's complaint of the check on its port.
_OUR_OWN = re.compile(r"/ciwait(?![\w./-])|\\x16\\x03|0x160x03")


class FoundError(NamedTuple):
    at: float
    shape: tuple[str, ...]
    lines: tuple[str, ...]
    has_trace: bool


def errors_in(stamped: Sequence[tuple[float, str]]) -> Iterator[FoundError]:
    """An error is a line at an error level, a stack trace, a panic, or a 5xx in an access log."""
    for at, lines in _entries(stamped):
        first = lines[0][:_READ_OF_A_LINE]
        has_trace = any(map(is_frame, lines[1:]))
        level = _LEVEL.search(first[:_LEVEL_WITHIN])
        is_an_error = level["error"] if level else _EXCEPTION.match(first)
        if any(_OUR_OWN.search(line) for line in (first, lines[-1])):
            continue
        if not has_trace and (failed_request := _failed_request(first)):
            yield FoundError(at, (failed_request,), (lines[0],), False)
        elif has_trace or is_an_error:
            yield FoundError(at, _shape(lines), tuple(lines), has_trace)


def _entries(stamped: Sequence[tuple[float, str]]) -> Iterator[tuple[float, list[str]]]:
    """Each line, together with the trace or the indented text that follows it."""
    began, entry = 0.0, list[str]()
    lines = ((at, part) for at, raw in stamped for part in _plain(raw) if part.strip())
    for (at, line), (_, following) in pairwise(chain(lines, [(0.0, "")])):
        if entry and _continues(entry, line, following):
            entry += [line] if len(entry) < _MOST_LINES else []
        else:
            yield from [(began, entry)] if entry else []
            began, entry = at, [line]
    yield from [(began, entry)] if entry else []


def _plain(line: str) -> list[str]:
    return unpacked(without_terminal_codes(line[:LONGEST_UNMASKED]))


def _continues(entry: Sequence[str], line: str, following: str) -> bool:
    if _GOES_ON.match(line) or is_frame(line):
        return True
    level = _LEVEL.search(entry[0][:_LEVEL_WITHIN])
    is_open = bool(level and level["error"]) or len(entry) > 1 or "panic" in entry[0]
    if _BEGINS_A_TRACE.match(line) or _EXCEPTION.match(line):
        # Python names the exception below its frames, and others above them.
        ends_a_traceback = entry[-1][0].isspace() and any("Traceback" in each for each in entry)
        is_chained = entry[-1].startswith(("During handling", "The above exception"))
        return (
            is_chained
            or (is_open and len(entry) == 1)
            or (ends_a_traceback and "Traceback" not in line)
        )
    is_a_go_call = following.startswith("\t") and is_frame(following) and len(entry) > 1
    return is_a_go_call or (
        entry[-1].startswith("    ")
        and "Traceback" in "".join(entry[:2])
        and not _LEVEL.search(line)
    )


def _failed_request(line: str) -> str | None:
    """As one word, so that it is like no other. The rest of a path is often an id."""
    status, path = _SERVER_ERROR.search(line), _REQUEST.search(line) or _PATH_FIELD.search(line)
    if not (status and path):
        return None
    parts = [part for part in path[1].split("/") if not re.fullmatch(r"|api|.*\d.*", part)]
    return f"5xx /{''.join(parts[:1])}"


def _shape(lines: Sequence[str]) -> tuple[str, ...]:
    """The words of its first line, and of the last that says what went wrong."""
    said = [line for line in lines[1:] if _EXCEPTION.match(line.strip())]
    said = said or [line for line in lines[1:2] if not is_frame(line)]
    text = " ".join(line[:_READ_OF_A_LINE] for line in (lines[0], *said[-1:]))
    return tuple(re.findall(r"[^\W\d]+", _VARYING.sub(" ", text).lower()))
