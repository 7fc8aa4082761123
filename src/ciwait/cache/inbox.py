"""Carries updates from the reads' threads to the loop's, which alone changes any state."""

import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol

from ciwait.kube.clocks import Clock
from ciwait.kube.watch.updates import Update


class Recipient(Protocol):
    def receive(self, update: Update) -> None: ...


class Delivery(NamedTuple):
    recipient: Recipient
    update: Update


class Inbox(Protocol):
    def put(self, delivery: Delivery) -> None: ...

    def wake(self) -> None:
        """Ends a `take`. Safe in a signal handler."""

    def take(self, not_before: float, until: float) -> list[Delivery]:
        """Sleeps until the first moment, and then until the second or a delivery."""


class QueueInbox:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._queue: SimpleQueue[Delivery | None] = SimpleQueue()

    def put(self, delivery: Delivery) -> None:
        self._queue.put(delivery)

    def wake(self) -> None:
        self._queue.put(None)

    def take(self, not_before: float, until: float) -> list[Delivery]:
        time.sleep(max(0, not_before - self._clock.now()))
        taken = []
        with suppress(Empty):
            taken.append(self._queue.get(timeout=max(0, until - self._clock.now())))
        # Only what is there now: a flood must not keep the loop from judging.
        taken += [self._queue.get() for _ in range(self._queue.qsize())]
        return [delivery for delivery in taken if delivery]
