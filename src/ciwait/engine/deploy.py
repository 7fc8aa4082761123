"""The deploy that the waits are about."""

from dataclasses import dataclass, field
from math import inf

from ciwait.release.calls import Call


@dataclass(slots=True)
class Deploy:
    """While it is under way, no wait's end is final and no deadline comes nearer."""

    has_begun: bool = True
    ended_at: float = 0
    has_failed: bool = False
    began_at: float = 0
    is_one_call: bool = False  # of kubectl, oc or Helm, so no other tool can be at work
    has_unrecorded_calls: bool = False  # of tools whose changes look like other teams'
    calls: list[Call] = field(default_factory=list)
    limit: float = inf  # for the whole run, the deploy included
    ends_at_first_failure: bool = False

    @property
    def is_under_way(self) -> bool:
        return self.ended_at == inf

    @property
    def may_be_interrupted(self) -> bool:
        """A script that has begun to roll back by itself is left to finish."""
        return self.ends_at_first_failure and not any(call.rolls_back for call in self.calls)

    @property
    def succeeded_at(self) -> float:
        """No verdict may rest on an older read."""
        return -inf if self.is_under_way or self.has_failed else self.ended_at

    def deadline(self, timeout: float) -> float:
        return min(self.ended_at + timeout, self.limit) if self.has_begun else inf
