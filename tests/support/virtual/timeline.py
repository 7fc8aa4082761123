"""Virtual time: it stands still, except to jump to the next thing that is scheduled."""

import heapq
import itertools
from functools import partial

EPOCH = 1_800_000_000.0


class Timeline:
    """`now` is in seconds since the test began, which was at the Unix time `epoch`."""

    def __init__(self, epoch=EPOCH):
        self.epoch, self.now = epoch, 0.0
        self._due, self._order = [], itertools.count()

    def at(self, when, action, *args, **options):
        entry = max(when, self.now), next(self._order), partial(action, *args, **options)
        heapq.heappush(self._due, entry)

    def after(self, seconds, action, *args, **options):
        self.at(self.now + seconds, action, *args, **options)

    def play(self, steps, *, unless=lambda: False):
        """Run a generator that yields how many seconds to pause."""
        if not unless() and (pause := next(steps, None)) is not None:
            self.after(pause, self.play, steps, unless=unless)

    def advance(self, seconds, *, until=lambda: False):
        """Let time pass, but no longer than `until()` needs to be truthy. Returns its result."""
        end = self.now + seconds
        while not (result := until()):
            if not self._due or self._due[0][0] > end:
                self.now = end
                break
            self.now, _, action = heapq.heappop(self._due)
            action()
        return result
