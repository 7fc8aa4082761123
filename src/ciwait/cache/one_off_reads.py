"""A queue for reads that answer once, so that only a few threads and connections go to them."""

from collections import deque
from collections.abc import Callable

from ciwait.cache.subscription import Host
from ciwait.kube.api import Read
from ciwait.kube.watch.updates import Update

_AT_ONCE = 8


class OneOffReads:
    def __init__(self) -> None:
        self._queued: deque[_OneOff] = deque()
        self._running: set[_OneOff] = set()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def add(self, host: Host, read: Read, on_answer: Callable[[Update], None]) -> None:
        self._queued.append(_OneOff(self, host, read, on_answer))
        self._start_queued()

    def on_update(self, one_off: "_OneOff", update: Update) -> None:
        self._running.discard(one_off)
        self._start_queued()
        one_off.on_answer(update)

    def _start_queued(self) -> None:
        while self._queued and len(self._running) < _AT_ONCE:
            one_off = self._queued.popleft()
            self._running.add(one_off)
            one_off.host.start(one_off.read, one_off)


class _OneOff:
    def __init__(
        self, owner: OneOffReads, host: Host, read: Read, on_answer: Callable[[Update], None]
    ) -> None:
        self._owner, self.host, self.read, self.on_answer = owner, host, read, on_answer

    def receive(self, update: Update) -> None:
        self._owner.on_update(self, update)
