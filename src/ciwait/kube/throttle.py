"""Caps the lines shown of a followed container, without losing its last ones."""

import threading
from collections import deque

from ciwait.model.allowance import Allowance
from ciwait.model.words import counted

LINES_AT_ONCE, LINES_A_SECOND = 1000, 100
_HELD = 100


class Throttle:
    """A reader's thread admits lines, and the loop takes the rest."""

    def __init__(self) -> None:
        self.dropped = 0
        self._allowance = Allowance(LINES_AT_ONCE, LINES_A_SECOND)
        self._held: deque[str] = deque(maxlen=_HELD)
        self._waiting = 0  # lines since the last that was shown, of which the newest are held
        self._lock = threading.Lock()

    def admit(self, lines: list[str], now: float) -> tuple[str, ...]:
        with self._lock:
            shown = [] if self._waiting else lines[: self._allowance.take(len(lines), now)]
            self._held.extend(lines[len(shown) :])
            self._waiting += len(lines) - len(shown)
            if self._held and not shown and self._allowance.has(len(self._held), now):
                self._allowance.take(len(self._held), now)
                return self._release()
            return tuple(shown)

    def rest(self) -> tuple[str, ...]:
        with self._lock:
            return self._release()

    def _release(self) -> tuple[str, ...]:
        dropped, lines = self._waiting - len(self._held), tuple(self._held)
        self.dropped += dropped
        self._waiting = 0
        self._held.clear()
        return (f"… {counted(dropped, 'more line')}", *lines) if dropped else lines
