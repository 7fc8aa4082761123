"""Reads Secrets for one purpose: to hide their values from every output."""

from collections.abc import Callable, Hashable
from functools import partial

from ciwait.cache.one_off_reads import OneOffReads
from ciwait.cache.subscription import Host, Listener
from ciwait.kube.watch.feed import Lookup
from ciwait.kube.watch.updates import Loaded, Refused, Update
from ciwait.masking.values import secret_values
from ciwait.model.errors import status_of
from ciwait.model.kinds import SECRET, Query
from ciwait.model.plan import SecretValues

_TRIES = 3
_Key = tuple[Query, Hashable]


class SecretReads:
    def __init__(
        self, host: Host, hide: Callable[[SecretValues], None], warn: Callable[[str], None]
    ) -> None:
        self._host, self._hide, self._warn = host, hide, warn
        self._reads = OneOffReads()
        self._done: set[_Key] = set()
        self._waiters: dict[_Key, set[Listener]] = {}
        self._denied: set[Query] = set()

    def has_read(self, namespace: str, name: str, occasion: Hashable, listener: Listener) -> bool:
        """Once for each occasion, as it may have changed. If not yet, the listener is touched."""
        key = (Query(SECRET, namespace, name, whole=True), occasion)
        if key in self._done or key[0] in self._denied:
            return True
        if key not in self._waiters:
            self._start(key, _TRIES)
        self._waiters.setdefault(key, set()).add(listener)
        return False

    def _start(self, key: _Key, tries: int) -> None:
        self._reads.add(self._host, Lookup(key[0]), partial(self._receive, key, tries - 1))

    def _receive(self, key: _Key, tries_left: int, update: Update) -> None:
        if isinstance(update, Loaded):
            self._hide(secret_values(*(secret.raw for secret in update.value)))
        elif isinstance(update, Refused) and status_of(update.error) == 403:
            self._denied.add(key[0])
        elif tries_left:
            self._start(key, tries_left)
            return
        else:
            self._warn(
                f"Secret/{key[0].name} could not be read, so only its shape can mask a value"
            )
        self._done.add(key)
        for listener in self._waiters.pop(key):
            listener.touch()
