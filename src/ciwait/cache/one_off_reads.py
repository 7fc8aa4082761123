"""Reads that answer once, a few at a time, such as those of the logs of dead runs."""

from collections import deque
from collections.abc import Callable
from functools import partial

from ciwait.cache.subscription import Host, Listener
from ciwait.kube.api import Read
from ciwait.kube.watch.updates import Loaded, Refused, Update
from ciwait.logs.crashed_run import CrashedRunRead
from ciwait.logs.signatures import signature_of
from ciwait.model.errors import status_of
from ciwait.model.pods import DeadRun, Signature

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


class CrashSignatures:
    def __init__(self, host: Host) -> None:
        self._host, self._reads = host, OneOffReads()
        self._known: dict[DeadRun, Signature] = {}
        self._waiters: dict[DeadRun, set[Listener]] = {}
        self._denied: set[str] = set()  # namespaces

    def signature(self, run: DeadRun, listener: Listener) -> Signature:
        """While it is pending, the listener is touched once it is not."""
        if run in self._known:
            return self._known[run]
        if run.namespace in self._denied:
            return Signature.NO_LOG
        if run not in self._waiters:
            self._waiters[run] = set()
            self._reads.add(self._host, CrashedRunRead(run), partial(self._receive, run))
        self._waiters[run].add(listener)
        return Signature.PENDING

    def _receive(self, run: DeadRun, update: Update) -> None:
        if not isinstance(update, Loaded | Refused):
            return
        lines = update.value if isinstance(update, Loaded) else None
        self._known[run] = Signature.NO_LOG if lines is None else signature_of(lines)
        if isinstance(update, Refused) and status_of(update.error) == 403:
            self._denied.add(run.namespace)
        elif isinstance(update, Refused):
            self._known[run] = Signature.READ_FAILED
        for listener in self._waiters.pop(run):
            listener.touch()
