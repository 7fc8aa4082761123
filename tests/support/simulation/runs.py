"""A virtual run with no thread of its own: handing the turn over would be most of its cost."""

from tests.support.virtual.runs import TURN, VirtualRun, VirtualRunner


class InlineRunner(VirtualRunner):
    def new_run(self, folder):
        return _InlineRun(folder, self.cluster, self.contexts)

    def close(self):
        """Nothing is left running."""


class _InlineRun(VirtualRun):
    def __init__(self, folder, cluster, contexts):
        super().__init__(folder, cluster, contexts)
        self._inbox = _InlineInbox(cluster.timeline)

    def go_to_the_end(self, within):
        self._inbox.limit = within
        self._inbox.work()


class _InlineInbox:
    """Where the loop sleeps, it moves the timeline on itself."""

    def __init__(self, timeline):
        self.limit = self.work = None
        self._timeline, self._zero = timeline, timeline.now
        self._deliveries, self._is_woken = [], False

    def begin(self, work):
        self.work = work

    def put(self, delivery):
        self._deliveries.append(delivery)
        self.wake()

    def wake(self):
        self._is_woken = True

    def take(self, not_before, until):
        timeline = self._timeline
        assert timeline.now - self._zero < self.limit, "it hangs"
        timeline.advance(max(TURN, self._zero + not_before - timeline.now))
        timeline.advance(max(0, self._zero + until - timeline.now), until=lambda: self._is_woken)
        taken, self._deliveries, self._is_woken = self._deliveries, [], False
        return taken
