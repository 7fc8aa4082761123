"""Lets whoever has a clock bound the time that users' expressions take."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

from ciwait.model.errors import InputError, Problem

T = TypeVar("T")

NEEDS_TOO_MUCH_MEMORY = "needs too much memory"


class TooSlow(InputError):
    """An expression was given up on. That is neither a yes nor a no."""

    def __init__(self, expression: str, fault: str = "is too slow") -> None:
        super().__init__(Problem(f"{expression} {fault}", None, "make it simpler"))


class Meter(Protocol):
    def run(self, expression: str, work: Callable[[], T], *, can_stall: bool) -> T:
        """May raise `TooSlow`. `can_stall`: even one evaluation has no bound of its own."""


_METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def metered_by(meter: Meter) -> Iterator[None]:
    token = _METER.set(meter)
    try:
        yield
    finally:
        _METER.reset(token)


def metered(expression: str, work: Callable[[], T], *, can_stall: bool = False) -> T:
    meter = _METER.get()
    return meter.run(expression, work, can_stall=can_stall) if meter else work()
