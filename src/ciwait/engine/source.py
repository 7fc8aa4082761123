"""One thing that is read from a cluster, and how far it can be trusted right now."""

import time
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, Protocol

from ciwait.kube.client import Client
from ciwait.kube.reader import Changed, Loaded, Polling, Reader, Refused, Resumed, Trouble, Update
from ciwait.model.errors import ClusterError
from ciwait.model.objects import Obj
from ciwait.model.workloads import has_finished

# Hands work to the loop's thread, which alone touches the engine's state.
Post = Callable[[Callable[[], None]], None]
Job = Callable[[Reader], None]

# An optional source that has not answered for this long is done without.
_OPTIONAL_PATIENCE = 3


class Listener(Protocol):
    def touch(self) -> None:
        """Something that it read has changed."""


class Source:
    def __init__(
        self,
        client: Client,
        job: Callable[["Source"], Job],
        post: Post,
        on_update: Callable[["Source", Update], None],
        *,
        optional: bool = False,
    ) -> None:
        self.optional = optional
        self.value: Any = None
        self.loaded = False
        self.read_at = -inf  # the last complete read is at least this recent
        self.heard_at = -inf
        self.trusted = False  # no trouble since that read
        self.lost: ClusterError | None = None
        self.lost_at = inf
        self.refused: Exception | None = None
        self.denied_verbs = ""
        self.users: set[Listener] = set()
        self.waiters: set[Listener] = set()  # touched once, by the next news of any kind
        self._client, self._job, self._post, self._on_update = client, job, post, on_update
        self._reader: Reader | None = None
        self._next: Reader | None = None  # takes over when its read is complete
        self._rest_until = -inf
        self._start()

    @property
    def progress_at(self) -> float:
        """When the outstanding read last got anywhere."""
        return self._next.progress_at if self._next else -inf

    def fresh(self, since: float) -> bool:
        return self.trusted and self.read_at >= since

    def stalled(self, now: float) -> bool:
        since = min(self.lost_at, self._next.progress_at if self._next else inf)
        return now - since > _OPTIONAL_PATIENCE

    def can_refresh(self, now: float) -> bool:
        return not (self._next or self.lost or self.refused) and now >= self._rest_until

    def refresh(self, now: float) -> None:
        """On a thread of its own, since the present one may be stuck on a dead connection."""
        if self.can_refresh(now):
            self._start()

    def reconnect(self) -> None:
        if self._reader:
            self._reader.hang_up()

    def close(self) -> None:
        for reader in filter(None, (self._reader, self._next)):
            reader.stop()
        self._reader = self._next = None

    def _start(self) -> None:
        def post(reader: Reader, update: Update) -> None:
            self._post(partial(self._receive, reader, update))

        self._next = Reader(self._client, self._job(self), post, has_worked=self.loaded)
        self._next.start()

    def _receive(self, reader: Reader, update: Update) -> None:
        now = time.monotonic()
        if reader is not self._next and reader is not self._reader:
            return
        if self._next and reader is not self._next:
            # The read under way may be older than this, and would then undo it.
            if isinstance(update, Changed):
                self._change([change for change in update.changes if _is_for_good(*change)])
            return
        match update:
            case Changed(changes):
                self.heard_at = now
                self._change(changes)
                return
            case Loaded():
                self._loaded(reader, update, now)
            case Trouble(error):
                self.lost, self.lost_at, self.trusted = error, min(self.lost_at, now), False
            case Resumed():
                self.lost, self.lost_at = None, inf
            case Polling(verbs):
                if verbs == self.denied_verbs:
                    return
                self.denied_verbs = verbs
            case Refused(error):
                self.refused, self.lost, self.lost_at = error, None, inf
                self.close()
                self.waiters |= self.users
        self._on_update(self, update)
        for listener in self.waiters:
            listener.touch()
        self.waiters.clear()

    def _loaded(self, reader: Reader, update: Loaded, now: float) -> None:
        if reader is self._next:
            if self._reader:
                self._reader.stop()
                # Rereading something large must leave the server, and us, time for other work.
                self._rest_until = now + (now - update.began)
            self._reader, self._next = reader, None
        self._load(update.value)
        self.read_at = self.heard_at = update.began
        self.loaded = self.trusted = True
        self.lost, self.lost_at = None, inf

    def _load(self, value: Any) -> None:
        if value != self.value:
            self.value = value
            self.waiters |= self.users

    def _change(self, changes: Any) -> None:
        raise AssertionError("only a store is watched")


def _is_for_good(type_: str, obj: Obj) -> bool:
    return type_ == "DELETED" and has_finished(obj)
