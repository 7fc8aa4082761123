"""The signatures of dead runs. Each log is read once, a few at a time, and is not kept."""

from functools import partial

from ciwait.cache.one_off_reads import OneOffReads
from ciwait.cache.subscription import Host, Listener
from ciwait.kube.watch.updates import Loaded, Refused, Update
from ciwait.logs.crashed_run import CrashedRunRead
from ciwait.logs.signatures import signature_of
from ciwait.model.errors import status_of
from ciwait.model.pods import DeadRun, Signature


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
