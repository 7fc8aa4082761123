"""Names the waits that a fault is put off for. Listed once a turn, since thousands may ask."""

from collections.abc import Callable, Iterable
from itertools import islice
from math import inf

from ciwait.engine.board import Board
from ciwait.engine.tracker import Tracker
from ciwait.model.words import some
from ciwait.rules.policy.patience import retries_soon

_NAMED = 3
_Names = dict[Tracker, str]  # in order


class Prospects:
    def __init__(self, board: Board, server_time: Callable[[Tracker, float], float]) -> None:
        self._board, self._server_time = board, server_time
        self._turn = (-inf, -inf)
        self._lists: dict[int | None, _Names] = {}

    def starting(self, asker: Tracker, now: float) -> str:
        return _without(asker, self._listed(None, self._board.starting, now))

    def retrying(self, asker: Tracker, most: int, now: float) -> str:
        """Those that have failed no more than `most` times, and not yet since the last pass."""
        passed_at, clock = self._board.last_passed, self._server_time
        if passed_at == -inf:
            return ""
        soon = (
            other
            for other in self._board.at_fault
            if other.assessment
            and retries_soon(
                other.assessment,
                most=most,
                last_passed=clock(other, passed_at),
                now=clock(other, now),
            )
        )
        return _without(asker, self._listed(most, soon, now))

    def _listed(self, key: int | None, trackers: Iterable[Tracker], now: float) -> _Names:
        if self._turn != (turn := (now, self._board.last_passed)):
            self._turn, self._lists = turn, {}
        if key not in self._lists:
            self._lists[key] = {t: t.wait.name for t in sorted(trackers, key=lambda t: t.wait.name)}
        return self._lists[key]


def _without(asker: Tracker, names: _Names) -> str:
    first = islice((name for other, name in names.items() if other is not asker), _NAMED)
    return some(list(first), _NAMED, of=len(names) - (asker in names))
