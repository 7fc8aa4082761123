"""A cap on output, so that a flood delays nothing and fills nothing."""

from math import inf


class RateLimit:
    """A token bucket that counts what it turned away."""

    def __init__(self, at_once: int, per_second: int) -> None:
        self.dropped = 0
        self._most, self._rate = at_once, per_second
        self._left, self._at = float(at_once), -inf

    def has(self, wanted: int, now: float) -> bool:
        return self._left_at(now) >= wanted

    def take(self, wanted: int, now: float) -> int:
        self._left, self._at = self._left_at(now), now
        granted = min(wanted, int(self._left))
        self._left -= granted
        self.dropped += wanted - granted
        return granted

    def _left_at(self, now: float) -> float:
        return min(self._most, self._left + (now - self._at) * self._rate)
