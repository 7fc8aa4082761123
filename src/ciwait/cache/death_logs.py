"""The signatures of dead runs. Each log is read once, a few at a time, and is not kept."""

from collections import deque
from collections.abc import Callable

from ciwait.cache.inbox import Recipient
from ciwait.cache.subscription import Listener
from ciwait.kube.api import Read
from ciwait.kube.death_log import DeathLogRead
from ciwait.kube.updates import Loaded, Refused, Update
from ciwait.model.deaths import DeadRun, Signature
from ciwait.model.errors import status_of
from ciwait.model.immutable import immutable
from ciwait.rules.pods.faults.signatures import signature_of

_AT_ONCE = 8


class DeathLogs:
    def __init__(self, start: Callable[[Read, Recipient], object]) -> None:
        self._start = start
        self._known: dict[DeadRun, Signature] = {}
        self._waiters: dict[DeadRun, set[Listener]] = {}
        self._queued: deque[DeadRun] = deque()
        self._denied: set[str] = set()  # namespaces

    def signature(self, run: DeadRun, listener: Listener) -> Signature:
        """While it is pending, the listener is touched once it is not."""
        if run in self._known:
            return self._known[run]
        if run.namespace in self._denied:
            return Signature.NO_LOG
        if run not in self._waiters:
            self._waiters[run] = set()
            self._queued.append(run)
            self._start_next()
        self._waiters[run].add(listener)
        return Signature.PENDING

    def receive(self, run: DeadRun, update: Update) -> None:
        lines = update.value if isinstance(update, Loaded) else None
        self._known[run] = Signature.NO_LOG if lines is None else signature_of(lines)
        if isinstance(update, Refused) and status_of(update.error) == 403:
            self._denied.add(run.namespace)
        elif isinstance(update, Refused):
            self._known[run] = Signature.READ_FAILED
        for listener in self._waiters.pop(run):
            listener.touch()
        self._start_next()

    def _start_next(self) -> None:
        if self._queued and len(self._waiters) - len(self._queued) < _AT_ONCE:
            run = self._queued.popleft()
            self._start(DeathLogRead(run), _LogRecipient(self, run))


@immutable
class _LogRecipient:
    logs: DeathLogs
    run: DeadRun

    def receive(self, update: Update) -> None:
        if isinstance(update, Loaded | Refused):
            self.logs.receive(self.run, update)
