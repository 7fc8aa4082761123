"""Collect every problem in the input, and word the suggestions."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from ciwait.config.limits import MAX_DEPTH, MAX_PROBLEMS
from ciwait.model.errors import InputError, Location, Problem

_LONGEST_QUOTE = 80
_LONGEST_LIST = 8


class PastLimit(InputError):
    """Reading on would be pointless, so this is not collected like other problems."""


class Findings:
    def __init__(self) -> None:
        self.problems: dict[Problem, None] = {}
        self.warnings: dict[str, None] = {}

    def add(self, *problems: Problem) -> None:
        self.problems.update(dict.fromkeys(problems))
        if len(self.problems) > MAX_PROBLEMS:
            more = Problem(f"stopped after {MAX_PROBLEMS:,} problems", None, "mend these first")
            raise PastLimit(*list(self.problems)[:MAX_PROBLEMS], more)

    def warn(self, message: str, place: Location | None = None) -> None:
        self.warnings[str(Problem(message, place))] = None

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except PastLimit:
            raise
        except InputError as error:
            self.add(*error.problems)

    def check(self) -> None:
        """Raise what was found, file by file and in line order."""
        if not self.problems:
            return
        files: dict[str, int] = {}

        def position(problem: Problem) -> tuple[int, int]:
            place = problem.location or Location("")
            return files.setdefault(place.file, len(files)), place.line or 0

        raise InputError(*sorted(self.problems, key=position))


def refusal(message: str, place: Location | None, suggestion: str) -> InputError:
    return InputError(Problem(message, place, suggestion))


def too_deep(place: Location) -> PastLimit:
    return PastLimit(Problem(f"nested more than {MAX_DEPTH} levels deep", place, "flatten it"))


def quoted(text: str) -> str:
    """Short, on one line, and with invisible characters spelt out."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def folded(word: str) -> str:
    """The same for `min-ready`, `minReady` and `min_ready`."""
    return re.sub("[-_]", "", word).lower()


def closest(word: str, known: Collection[str], cutoff: float = 0.7) -> str | None:
    by_fold = {folded(candidate): candidate for candidate in known}
    matches = get_close_matches(folded(word[:_LONGEST_QUOTE]), by_fold, 1, cutoff)
    return by_fold[matches[0]] if matches else None


def suggest(word: str, known: Collection[str], otherwise: str = "") -> str:
    if match := closest(word, known):
        return f"did you mean {match}?"
    if len(known) > _LONGEST_LIST:
        return otherwise or "ciwait --help lists them"
    return otherwise or f"use one of {', '.join(known)}"
