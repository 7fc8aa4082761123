"""The one clock that every wait runs against."""

from typing import Protocol


class Clock(Protocol):
    @property
    def started_at(self) -> float:
        """Unix time."""

    def now(self) -> float:
        """Seconds since the run's start."""
