"""When each wait is to be judged again, if nothing changes before."""

import heapq
from math import inf

from ciwait.engine.tracker import Tracker


class Timers:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Tracker]] = []
        self._soonest: dict[Tracker, float] = {}
        self._count = 0  # breaks ties, since trackers have no order

    @property
    def next(self) -> float:
        return self._heap[0][0] if self._heap else inf

    def set(self, tracker: Tracker, at: float) -> None:
        if at < self._soonest.get(tracker, inf):
            self._soonest[tracker] = at
            self._count += 1
            heapq.heappush(self._heap, (at, self._count, tracker))

    def touch_those_due(self, now: float) -> None:
        while self.next <= now:
            at, _, tracker = heapq.heappop(self._heap)
            if self._soonest.get(tracker) == at:
                del self._soonest[tracker]
                tracker.touch()
