"""Keeps JSONPath and CEL, which run in the loop, from holding up the deadline or a signal."""

import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from ciwait.expr.time_limit import NEEDS_TOO_MUCH_MEMORY, TooSlow

T = TypeVar("T")

# In processor time, so that neither a busy machine nor many objects make an expression slow.
_ORDINARY = 0.001  # for one evaluation
_MOST_EXCESS = 1  # over that, for all of them together, once the deadline has passed
_BLAMELESS_EXCESS = 0.1
# By the clock.
_LONGEST_EVALUATION, _LONGEST_WHEN_LATE = 10, 2
_LOOK_AGAIN = 0.05
_MOST_MEMORY = 512 << 20  # that the process may grow by during one evaluation


class RunStopped(Exception):
    """What was being judged is abandoned."""


class ExpressionTime:
    def __init__(
        self,
        is_stopped: Callable[[], bool] = lambda: False,
        is_late: Callable[[], bool] = lambda: False,
        processor_time: Callable[[], float] = time.thread_time,
    ) -> None:
        self._is_stopped, self._is_late, self._processor_time = is_stopped, is_late, processor_time
        self._excess: defaultdict[str, float] = defaultdict(float)
        self._all_excess = 0.0
        self._given_up: dict[str, TooSlow] = {}

    def begin_turn(self) -> None:
        if not self._is_late():
            self._excess.clear()
            self._all_excess = 0

    def run(self, expression: str, work: Callable[[], T], *, can_stall: bool) -> T:
        self._go_on_or_raise(expression)
        result, cost = self._on_a_thread(expression, work) if can_stall else self._timed(work)
        self._excess[expression] += cost - _ORDINARY
        self._all_excess += cost - _ORDINARY
        return result

    def _go_on_or_raise(self, expression: str, under_way_for: float = 0) -> None:
        if self._is_stopped():
            raise RunStopped
        is_slow = self._all_excess > _MOST_EXCESS and self._excess[expression] > _BLAMELESS_EXCESS
        delays_the_end = (is_slow or under_way_for > _LONGEST_WHEN_LATE) and self._is_late()
        if delays_the_end or under_way_for > _LONGEST_EVALUATION:
            self._given_up.setdefault(expression, TooSlow(expression))
        if expression in self._given_up:
            raise self._given_up[expression].with_traceback(None)

    def _timed(self, work: Callable[[], T]) -> tuple[T, float]:
        began = self._processor_time()
        return work(), self._processor_time() - began

    def _on_a_thread(self, expression: str, work: Callable[[], T]) -> tuple[T, float]:
        """CEL cannot be interrupted, but it lets other threads run, so it can be left behind."""
        outcomes: list[tuple[T, float] | Exception] = []

        def evaluate() -> None:
            try:
                outcomes.append(self._timed(work))
            except Exception as error:
                outcomes.append(error)

        thread, began = threading.Thread(target=evaluate, daemon=True), time.monotonic()
        most_memory = _peak_memory() + _MOST_MEMORY
        try:
            thread.start()
        except RuntimeError:  # the system has none to give
            return self._timed(work)
        thread.join(_LOOK_AGAIN)
        while not outcomes:
            if _peak_memory() > most_memory:
                self._given_up[expression] = TooSlow(expression, NEEDS_TOO_MUCH_MEMORY)
            self._go_on_or_raise(expression, time.monotonic() - began)
            thread.join(_LOOK_AGAIN)
        if isinstance(outcomes[0], Exception):
            raise outcomes[0]
        return outcomes[0]


def _peak_memory() -> int:
    """In bytes. Zero where the system does not say."""
    if sys.platform == "win32":
        return 0
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
