"""Counts and lists as English."""

from collections.abc import Sequence


def plural(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def and_more(number: int) -> str:
    return f"and {number:,} more"


def some(names: Sequence[str], most: int = 3, *, of: int = 0) -> str:
    """`of`: how many there are, where `names` has only the first."""
    shown, more = ", ".join(names[:most]), (of or len(names)) - most
    return f"{shown} {and_more(more)}" if more > 0 else shown
