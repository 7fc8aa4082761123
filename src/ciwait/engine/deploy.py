"""The deploy that the waits are about. Unless the run makes it, it ended as the run began."""

from dataclasses import dataclass
from math import inf

_TO_BEGIN = 60  # at least, to read what is there before it


@dataclass(slots=True)
class Deploy:
    """While it is under way, no wait's end is final and no deadline comes nearer."""

    has_begun: bool = True
    ended_at: float = 0
    has_failed: bool = False
    limit: float = inf  # for the whole run, the deploy included
    ends_at_first_failure: bool = False

    @property
    def is_under_way(self) -> bool:
        return self.ended_at == inf

    @property
    def succeeded_at(self) -> float:
        """No verdict may rest on an older read."""
        return -inf if self.is_under_way or self.has_failed else self.ended_at

    def deadline(self, timeout: float) -> float:
        left = timeout if self.has_begun else max(timeout, _TO_BEGIN)
        return min(self.ended_at + left, self.limit)
