"""Counts a large text before any of it is built, which takes far longer.

Huge input repeats a few shapes, so each is outlined once and then only looked up.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ciwait.config import limits, outline
from ciwait.config.outline import CannotOutline, Outliner, Position, shape_of
from ciwait.config.problems import PastLimit
from ciwait.config.yaml.tree import (
    too_deep,
    too_large_an_object,
    too_many_documents,
    too_many_values,
    too_many_waits,
)
from ciwait.model.errors import Location

# Too short to pass a limit between two resets, so only a block's ends need counting.
_BLOCK = 1 << 14
_LONGEST_BLOCK = 1 << 22  # no object that a cluster stores has so long a line
# A shape that is new is cut after each of these in turn, to find parts that are not.
_CUTS = "\n},"
_NEXT_CUT = re.compile(f"[{_CUTS}]")
# New shapes and their tokens. This bounds the time and memory spent on text that does not repeat.
_MOST_WORK = 200_000


class Survey(NamedTuple):
    may_have_collections: bool
    first_text: Location | None = None  # of a text that has none


@dataclass(slots=True)
class _Tally:
    mark: str
    most: int
    refusal: Callable[[Location], PastLimit]
    resets: str = ""
    count: int = 0

    def add(self, marks: str) -> int | None:
        """The index of the mark that passes the limit, if one does."""
        first = min((marks.find(reset) for reset in self.resets if reset in marks), default=None)
        room = self.most - self.count
        if self.mark in marks:  # far quicker than counting none
            self.count += marks.count(self.mark, 0, first)
        if self.count > self.most:
            return len(marks) - len(marks.split(self.mark, room + 1)[-1]) - 1
        if first is not None:
            self.count = marks.count(self.mark, max(map(marks.rfind, self.resets)))
        return None


def survey(text: str, file: str, *, kinds_are_objects: bool) -> Survey:
    """Refuses a text that is past a limit.

    With `kinds_are_objects`, no document that has a kind would be ignored.
    """
    tallies = _tallies(kinds_are_objects)
    line, has_collections, first_text = 1, False, None
    try:
        for marks in outline_of(text):
            for tally in tallies:
                if (index := tally.add(marks)) is not None:
                    # What ends with the text is marked after its last line.
                    last_line = text.count("\n", 0, -1) + 1
                    place = Location(file, min(line + _line_ends(marks[:index]), last_line))
                    raise tally.refusal(place)
            has_collections |= outline.ROOT_COLLECTION in marks
            if not first_text and (index := marks.find(outline.ROOT_TEXT)) >= 0:
                first_text = Location(file, line + _line_ends(marks[:index]))
            line += _line_ends(marks)
    except CannotOutline:
        has_collections = True
    return Survey(True) if has_collections else Survey(False, first_text)


def _line_ends(marks: str) -> int:
    return marks.count(outline.LINE_END)


def _tallies(kinds_are_objects: bool) -> list[_Tally]:
    document, value = outline.DOCUMENT, outline.VALUE
    tallies = [
        _Tally(outline.TOO_DEEP, 0, too_deep),
        _Tally(outline.LISTED, limits.MAX_WAITS, too_many_waits, document + outline.TOP_KEY_END),
        # The document itself is a value too, which has no mark.
        _Tally(value, limits.MAX_VALUES - 1, too_many_values, document),
        _Tally(value, limits.MAX_OBJECT_VALUES, too_large_an_object, document + outline.OBJECT_END),
        _Tally(document, limits.MAX_DOCUMENTS, too_many_documents),
    ]
    if kinds_are_objects:
        tallies.append(_Tally(outline.KIND, limits.MAX_WAITS, too_many_waits))
    return tallies


def outline_of(text: str) -> Iterator[str]:
    """The marks, block by block."""
    outlines = _Outlines()
    position = outlines.number(Position())
    for block in _blocks(text):
        position, marks = outlines.of([shape_of(block)], position, _CUTS)
        yield marks
    last = Outliner(outlines.positions[position])
    last.end_document()
    yield "".join(last.marks)


def _blocks(text: str) -> Iterator[str]:
    start = 0
    while cut := _NEXT_CUT.search(text, start + _BLOCK, start + _LONGEST_BLOCK):
        yield text[start : cut.end()]
        start = cut.end()
    if len(text) - start > _LONGEST_BLOCK:
        raise CannotOutline
    yield text[start:] + "\n"


class _Outlines:
    """What each shape comes to, from each position. Positions go by number, which is quicker."""

    def __init__(self) -> None:
        self.positions: list[Position] = []
        self._numbers: dict[Position, int] = {}
        self._known: list[dict[str, tuple[int, str]]] = []
        self._work_left = _MOST_WORK

    def number(self, position: Position) -> int:
        if position not in self._numbers:
            self._numbers[position] = len(self.positions)
            self.positions.append(position)
            self._known.append({"": (self._numbers[position], "")})
        return self._numbers[position]

    def of(self, shapes: list[str], position: int, cuts: str) -> tuple[int, str]:
        """The position after the shapes, and their marks."""
        known, found = self._known, []
        for shape in shapes:
            try:
                position, marks = known[position][shape]
            except KeyError:
                known[position][shape] = step = self._of_new(shape, position, cuts)
                position, marks = step
            found.append(marks)
        return position, "".join(found)

    def _of_new(self, shape: str, position: int, cuts: str) -> tuple[int, str]:
        for index, cut in enumerate(cuts):
            if cut in shape[:-1]:
                self._work_left -= 1
                if self._work_left < 0:
                    raise CannotOutline
                parts = (
                    shape.splitlines(True)
                    if cut == "\n"
                    else shape.replace(cut, cut + "\0").split("\0")
                )
                return self.of(parts, position, cuts[index + 1 :])
        outliner = Outliner(self.positions[position])
        outliner.read(shape, self._work_left)
        self._work_left -= 1 + outliner.tokens
        return self.number(outliner.at), "".join(outliner.marks)
