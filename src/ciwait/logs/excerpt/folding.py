"""Tells stack frames and errors from other lines, and folds frames and repeated lines."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from ciwait.model.text import counted

_KEPT_FRAMES = 3
_FEWEST_REPEATS = 4
_GOROUTINE = re.compile(r"goroutine \d+ .*\[.*\]:$")
_UNDERLINE = re.compile(r"\s+[~^]+")
_READ_OF_A_LINE = 500  # characters

_FRAME = re.compile(
    r"""# JVM, Node, .NET, Rust
      \s+at\ (?:\S.*\)|\S+:\d+|.*\)\ in\ .*:line\ \d+)(?:\ \{|,|\ ~?\[.*\])?$
    | \s+File\ ".*",\ line\ \d+                                  # Python
    | \s+from\ \S+:\d+:in\  | \s*\S+\.rb:\d+:in\ [`'][^']*'$     # Ruby
    | (?:PHP\ +)?\#\d+\ (?:/|\[internal|\{main) | PHP\ +\d+\.\   # PHP
    | \s+\d+:\ +(?:0x[\da-f]+\ -\ )?(?:\S*::\S.*|[\w<>]+)$       # Rust
    | \t\S+\.(?:go|s):\d+                                        # Go: the place, below the call
    | \s+\.\.\.\ \d+\ (?:more$|common\ frames|lines\ matching|levels)
    | \s+---\ End\ of\ inner\ exception | ---\ End\ of\ stack\ trace | \s+\[Previous\ line\ repeated
    """,
    re.VERBOSE,
)
_LIBRARY = re.compile(
    r"at (?:java|jdk|sun|kotlin|scala|jakarta|org\.(?:springframework|apache|hibernate)|System"
    r"|Microsoft)\w?\.|node_modules|node:|(?:site|dist)-packages|/lib/python|<frozen|/gems/|/vendor/"
    r"|/rustc/|\.cargo/|\b(?:core|std|__rustc)::|/pkg/mod/|\bruntime[./]|\.\.\. \d|--- End"
)
_ERROR = re.compile(
    r"\b(?:ERROR|ERR|FATAL|CRIT(?:ICAL)?|SEVERE|PANIC|EMERG)\b|\w(?:Error|Exception)(?::|\)?$| \[)"
    r"|^[EF]\d{4} |Caused by|^\s*---> |\[cause\]|panicked at|Segmentation fault|FAILED TO START"
    r"|(?i:\b(?:error|fatal|panic|exception):|\b(?:level|lvl)=(?:err|fatal|panic|crit)"
    r"|\[(?:error|emerg|crit|alert|fatal)\]|^(?:error|fatal|fail|crit)\b|uncaught|unhandled)"
)
_TROUBLE = re.compile(
    r"error|fatal|panic|exception|fail|cannot|can't|could not|unable|denied|refused|not found"
    r"|no such|missing|invalid|unknown|timed out|not set|required|warn",
    re.IGNORECASE,
)
_ROUTINE_LEVEL = re.compile(r".{0,60}?(?:\b(?:INFO|DEBUG|TRACE)\b|level=(?:info|debug|trace))")
_VARYING = re.compile(r"(?<![a-f])[a-f]*+\d[\da-f]*+")
_NOTE = re.compile(r"\s*… [\d,]* ?(?:more|earlier)")


class Piece(NamedTuple):
    """Lines that are shown or left out together."""

    lines: tuple[str, ...]
    stands_for: int = 1  # lines of the log
    is_stack: bool = False


def folded(lines: Sequence[str]) -> list[Piece]:
    pieces: list[Piece] = []
    for is_stack, run in groupby(_frames_and_lines(lines), key=lambda piece: piece.is_stack):
        alike = list(run)
        pieces += [_stack(alike)] if is_stack else _repeats(alike)
    return list(_without_other_goroutines(pieces))


def _frames_and_lines(lines: Sequence[str]) -> Iterator[Piece]:
    start = 0
    while start < len(lines):
        length = _frame_length(lines[start : start + 8])
        frame = [line for line in lines[start : start + length] if not _UNDERLINE.fullmatch(line)]
        yield Piece(tuple(frame), length, is_stack=True) if length else Piece((lines[start],))
        start += length or 1


def _frame_length(ahead: Sequence[str]) -> int:
    """In lines, or 0 if no frame begins here."""
    line, following = ahead[0], ahead[1] if len(ahead) > 1 else ""
    if not is_frame(line):
        is_go_call = " " not in line.partition("(")[0] or line.startswith("created by ")
        return 2 if is_go_call and ".go:" in following and is_frame(following) else 0
    if line.lstrip().startswith('File "'):  # Python quotes the source below it
        indent = " " * (len(line) - len(line.lstrip()) + 2)
        return next((n for n, s in enumerate(ahead) if n and not s.startswith(indent)), len(ahead))
    is_rust_call = line.lstrip()[0].isdigit() and following.lstrip().startswith("at ")
    return 2 if is_rust_call else 1


def _stack(frames: list[Piece]) -> Piece:
    """Keeps where it was thrown, and the nearest frames of the app's own."""
    total = sum(frame.stands_for for frame in frames)
    inside_out = list(range(len(frames)))
    if frames[0].lines[0].lstrip().startswith('File "'):
        inside_out.reverse()
    distinct = {frames[index].lines[-1]: index for index in reversed(inside_out)}.values()
    nearest = filter(set(distinct).__contains__, inside_out[1:])
    own = [index for index in nearest if not is_library("".join(frames[index].lines))]
    kept = [inside_out[0], *own][:_KEPT_FRAMES] if len(frames) > _KEPT_FRAMES + 1 else inside_out
    indent = frames[0].lines[0].removesuffix(frames[0].lines[0].lstrip())
    lines: list[str] = []
    for is_kept, run in groupby(range(len(frames)), key=kept.__contains__):
        shown = [frames[index].lines for index in run]
        if is_kept or len(shown) == len(shown[0]) == 1:
            lines += (line for frame in shown for line in frame)
        else:
            lines.append(indent + note(len(shown), "frame"))
    return Piece(tuple(lines), total, is_stack=True)


def _repeats(pieces: list[Piece]) -> Iterator[Piece]:
    for _, run in groupby(pieces, key=lambda piece: shape(piece.lines[0])):
        alike = list(run)
        if len(alike) < _FEWEST_REPEATS:
            yield from alike
        else:
            between = note(len(alike) - 2, "line", " like it")
            yield Piece((*alike[0].lines, between, *alike[-1].lines), len(alike))


def _without_other_goroutines(pieces: list[Piece]) -> Iterator[Piece]:
    """Go prints the one that failed first."""
    stacks: list[Piece] = []  # each goroutine's title, and then its frames
    for piece in (*pieces, None):
        if piece and (_GOROUTINE.match(piece.lines[0]) or (stacks and piece.is_stack)):
            stacks.append(piece)
            continue
        if stacks:
            others = sum(not each.is_stack for each in stacks[2:])
            lines = [line for each in stacks[:2] for line in each.lines]
            lines += [note(others, "goroutine")] if others else []
            yield Piece(tuple(lines), sum(each.stands_for for each in stacks), is_stack=True)
            stacks = []
        if piece:
            yield piece


class Gravity(IntEnum):
    ROUTINE = 0
    TROUBLE = 1
    ERROR = 2


def is_frame(line: str) -> bool:
    return _FRAME.match(line[:_READ_OF_A_LINE]) is not None


def is_library(frame: str) -> bool:
    return _LIBRARY.search(frame) is not None


def gravity(line: str) -> Gravity:
    start = line[:_READ_OF_A_LINE]
    if is_frame(start) or is_note(start):
        return Gravity.ROUTINE
    if _ERROR.search(start) and not _ROUTINE_LEVEL.match(start):
        return Gravity.ERROR
    return Gravity.TROUBLE if _TROUBLE.search(start) else Gravity.ROUTINE


def shape(line: str) -> str:
    """Equal for lines that differ only in times, counts and identifiers."""
    return _VARYING.sub("0", line[:_READ_OF_A_LINE])


def note(number: int, noun: str, rest: str = "") -> str:
    return f"… {counted(number, f'more {noun}')}{rest}"


def is_note(line: str) -> bool:
    return _NOTE.match(line) is not None
