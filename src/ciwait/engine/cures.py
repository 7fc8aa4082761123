"""The waits that may cure one's fault, for the patience rule. Listed once a turn."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import islice
from math import inf

from ciwait.engine.other_waits import OtherWaits
from ciwait.engine.tracker import Tracker
from ciwait.rules.policy.patience import Names, Others, retries_soon

_NAMED = 3


class Cures:
    def __init__(self, waits: OtherWaits) -> None:
        self.waits = waits
        self._turn = (-inf, -inf)
        self._lists: dict[int | None, dict[Tracker, str]] = {}

    def seen_by(self, asker: Tracker, now: float) -> Others:
        if self._turn != (turn := (now, self.waits.last_passed)):
            self._turn, self._lists = turn, {}
        return _SeenBy(self, asker, now)

    def names(self, key: int | None, trackers: Iterable[Tracker], asker: Tracker) -> Names:
        if key not in self._lists:  # thousands may ask in one turn
            self._lists[key] = {t: t.wait.name for t in sorted(trackers, key=lambda t: t.wait.name)}
        listed = self._lists[key]
        first = islice((name for other, name in listed.items() if other is not asker), _NAMED)
        return Names(tuple(first), len(listed) - (asker in listed))


@dataclass(frozen=True, slots=True)
class _SeenBy:
    cures: Cures
    asker: Tracker
    now: float

    @property
    def any_starting(self) -> bool:
        starting = self.cures.waits.starting
        return len(starting) > (self.asker in starting)

    @property
    def own_parts_starting(self) -> Set[str]:
        return self.cures.waits.starting_parts.get(self.asker, frozenset())

    @property
    def last_passed(self) -> float:
        return self.asker.server_time(self.cures.waits.last_passed)

    @property
    def run_has_failed(self) -> bool:
        return self.cures.waits.run_has_failed

    def starting(self) -> Names:
        return self.cures.names(None, self.cures.waits.starting, self.asker)

    def retrying(self, most: int) -> Names:
        waits = self.cures.waits
        if waits.last_passed == -inf:
            return Names((), 0)
        soon = (
            other
            for other in waits.at_fault
            if other.assessment
            and retries_soon(
                other.assessment,
                most=most,
                last_passed=other.server_time(waits.last_passed),
                now=other.server_time(self.now),
            )
        )
        return self.cures.names(most, soon, self.asker)
