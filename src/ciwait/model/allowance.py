"""A cap on output, so that a flood delays nothing and fills nothing."""

from math import inf


class Allowance:
    """A token bucket that counts what it turned away."""

    def __init__(self, at_once: int, per_second: int) -> None:
        self.dropped = 0
        self._most, self._rate = at_once, per_second
        self._left, self._at = float(at_once), -inf

    def take(self, wanted: int, now: float) -> int:
        self._left, self._at = min(self._most, self._left + (now - self._at) * self._rate), now
        granted = min(wanted, int(self._left))
        self._left -= granted
        self.dropped += wanted - granted
        return granted
