"""The run's clock, and the API server's."""

import time
from math import inf
from typing import Protocol


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.monotonic()
        self.started_at = time.time()

    def now(self) -> float:
        return time.monotonic() - self.start


class ServerClock:
    """Maps this machine's monotonic time to the server's Unix time."""

    def __init__(self) -> None:
        self._local = time.time() - time.monotonic()
        self._least, self._most = -inf, inf

    def observe(self, date: float | None, sent: float, received: float) -> None:
        """A Date header is cut to the second, and was written between the two moments."""
        if date is not None:
            self._least = max(self._least, date - received)
            self._most = min(self._most, date + 1 - sent)

    @property
    def offset(self) -> float:
        # The local clock is finer, where it agrees. Else err towards less time having passed.
        return self._local if self._least <= self._local <= self._most else self._least


class Clock(Protocol):
    @property
    def started_at(self) -> float:
        """Unix time."""

    def now(self) -> float:
        """Seconds since the run's start."""
