"""Chooses a log's errors and its end, and marks what is left out."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ciwait.logs.excerpt.folding import (
    Gravity,
    Piece,
    folded,
    gravity,
    is_frame,
    is_note,
    note,
    shape,
)
from ciwait.logs.excerpt.structured import unpacked
from ciwait.masking.specs import without_dumps
from ciwait.model.questions import UNREAD
from ciwait.model.text import LONGEST_UNMASKED, clip, without_terminal_codes

_USUAL, _MOST = 20, 36  # lines, without and with errors further up
_OF_THE_END = 6  # pieces
_AFTER_AN_ERROR = 2  # pieces, since a message can go on
_OF_A_COMMAND = 12  # lines
_NEAR_THE_END = 5  # lines; stdout and stderr interleave


def chosen(log: Sequence[str]) -> tuple[str, ...]:
    lines = (part for line in log for part in unpacked(without_terminal_codes(line)))
    pieces = folded([clip(line, LONGEST_UNMASKED) for line in lines if line.strip()])
    kept: set[int] = set()

    def keep(index: int, room: int) -> bool:
        if fits := sum(len(pieces[each].lines) for each in kept | {index}) <= room:
            kept.add(index)
        return fits

    if sum(len(piece.lines) for piece in pieces) <= _MOST:
        return tuple(line for piece in pieces for line in piece.lines)
    # Lines that take turns, such as requests and their answers, are shown once.
    latest = {shape("".join(piece.lines)): index for index, piece in enumerate(pieces)}
    backwards = sorted(latest.values(), reverse=True)
    kept.add(backwards[0])
    all(keep(index, _USUAL // 2) for index in backwards[:_OF_THE_END])
    for index in _by_importance(pieces):
        keep(index, _MOST)
    all(keep(index, _USUAL) for index in backwards)
    return tuple(_with_gaps_marked(pieces, kept))


def telling(excerpt: Sequence[str], most: int = 1) -> list[str]:
    """The errors near the end, or else the last lines."""
    lines = [line for line in excerpt if line.strip() and not is_note(line)]
    said = [piece.lines[-1].strip() for piece in folded(lines) if not piece.is_stack]
    last = [line for line in said or lines if not is_frame(line)][-_NEAR_THE_END:]
    worst = max(map(gravity, last), default=Gravity.ROUTINE)
    found = [
        f"{line} {following}".strip() if line.endswith(":") else line
        for line, following in zip(last, [*last[1:], ""], strict=False)
        if gravity(line) == worst
    ]
    return found[-most:]


def differ(first: Sequence[str], last: Sequence[str]) -> bool:
    """Does the first run's log have an error, or an end, that the last one's lacks?"""
    known = "\n".join(shape(line.strip()) for line in (*last, *telling(last)))
    return any(shape(line) not in known for line in telling(first))


def _by_importance(pieces: list[Piece]) -> Iterator[int]:
    """Each distinct error, then what surrounds the errors, then lesser trouble."""
    latest = {shape(piece.lines[0]): n for n, piece in enumerate(pieces) if not piece.is_stack}
    gravities = {index: gravity(pieces[index].lines[0]) for index in sorted(latest.values())}
    # Whatever stands just above or below a stack trace is its message.
    errors = [
        index
        for index in gravities
        if gravities[index] == Gravity.ERROR
        or any(p.is_stack for p in pieces[index + 1 : index + 2])
    ]
    errors = _ends_first(errors)[: _MOST // 3]
    yield from errors
    for index in errors:
        for after in range(index + 1, min(index + 1 + _AFTER_AN_ERROR, len(pieces))):
            yield after
            if pieces[after].is_stack:
                break
        if index and pieces[index - 1].is_stack:  # Python's comes before its message
            yield index - 1
    trouble = [index for index in gravities if gravities[index] == Gravity.TROUBLE]
    yield from _ends_first(trouble)[: _MOST // 6]
    yield from (index - 1 for index in errors if index)


def _ends_first(indexes: list[int]) -> list[int]:
    """The last error ended the run, and the first is often what caused the rest."""
    return list(dict.fromkeys([*indexes[-1:], *indexes[:1], *reversed(indexes)]))


def _with_gaps_marked(pieces: list[Piece], kept: set[int]) -> Iterator[str]:
    for is_kept, run in groupby(range(len(pieces)), key=kept.__contains__):
        each = [pieces[index] for index in run]
        left_out = sum(piece.stands_for for piece in each)
        if is_kept or left_out == 1:
            yield from (line for piece in each for line in piece.lines)
        elif any(piece.lines == (UNREAD,) for piece in each):
            yield note(left_out - 1, "line", ", and others that were not read")
        else:
            yield note(left_out, "line")


def last_errors(stderr: str, *, is_mixed: bool = False) -> tuple[str, ...]:
    """Of a program that failed. `is_mixed`: its stdout is in there too, so only errors are kept."""
    lines = [without_dumps(line) for line in without_terminal_codes(stderr).splitlines()]
    last = [line for line in lines if line.strip()][-_MOST:]
    return tuple(line for line in last if not is_mixed or gravity(line))[-_OF_A_COMMAND:]
