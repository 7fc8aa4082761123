"""One thing that is read from a cluster, and how far it can be trusted right now."""

from collections.abc import Sequence
from math import inf
from typing import Any, Generic, Protocol, TypeVar

from ciwait.cache.inbox import Recipient
from ciwait.kube.api import Read, Reading
from ciwait.kube.clocks import Clock
from ciwait.kube.watch.updates import (
    Changed,
    Loaded,
    Polling,
    Refused,
    Resumed,
    Trouble,
    Update,
    Verbs,
    Watching,
)
from ciwait.model.errors import ClusterError, rejects_credentials
from ciwait.model.objects import Obj
from ciwait.model.pods import has_finished

T = TypeVar("T")

# An optional read that has not answered for this long is done without: later, if a pass needs it.
_OPTIONAL_PATIENCE, _PATIENCE_FOR_PROOF = 3, 15
# A server sends a bookmark about once a minute, on every watch but those of events.
_WATCH_IS_ALIVE = 75
_BETWEEN_REFUSED_READS = 2


class Listener(Protocol):
    def touch(self) -> None:
        """Something that it read has changed."""


class Host(Protocol):
    """The cluster that a subscription reads from."""

    clock: Clock
    watch_heard_at: float  # the latest of any

    def start(self, read: Read, recipient: Recipient, *, has_worked: bool = False) -> Reading: ...

    def on_update(self, subscription: "Subscription[Any]", update: Update) -> None: ...


class _Attempt:
    """Tells one reading's updates from those of the reading that replaces it."""

    def __init__(self, subscription: "Subscription[Any]", host: Host, read: Read) -> None:
        self._subscription = subscription
        self.began_at = host.clock.now()
        self.reading = host.start(read, self, has_worked=subscription.loaded)

    def receive(self, update: Update) -> None:
        self._subscription.receive(self, update)


class Subscription(Generic[T]):
    def __init__(self, host: Host, read: Read, *, optional: bool = False) -> None:
        self.optional = optional
        self.needed_for_proof = False
        self.value: T | None = None
        self.loaded = False
        self.read_at = -inf  # the last complete read is at least this recent
        self.heard_at = -inf
        self.took = 0.0  # that read
        self.last_try_at = -inf
        self.on_last_try = False
        self.trusted = False  # no trouble since that read
        self.lost: ClusterError | None = None
        self.lost_at = inf
        self.refused: Exception | None = None
        self.rejection: Exception | None = None  # of the credentials, so only its watch goes on
        self.denied_verbs: Verbs | None = None
        self.users: set[Listener] = set()
        self.waiters: set[Listener] = set()  # touched once, by the next news of any kind
        self._host, self._read = host, read
        self._current: _Attempt | None = None
        self._rest_until = -inf
        self._watch_heard_at = -inf
        self._held_back: list[Update] = []  # from the watch, during a new read
        self._next: _Attempt | None = _Attempt(self, host, read)  # takes over once it has read

    @property
    def progress_at(self) -> float:
        """When the outstanding read last got anywhere."""
        return self._next.reading.progress_at if self._next else -inf

    def fresh(self, since: float) -> bool:
        return self.trusted and self.read_at >= since

    def stalled(self, now: float) -> bool:
        since = min(self.lost_at, self.progress_at if self._next else inf)
        return now - since > (_PATIENCE_FOR_PROOF if self.needed_for_proof else _OPTIONAL_PATIENCE)

    def can_refresh(self, now: float) -> bool:
        return not (self._next or self.lost or self.refused) and now >= self._rest_until

    def refresh(self, now: float) -> None:
        """As a new reading, since the present one may be stuck on a dead connection."""
        if self.can_refresh(now):
            self._begin_again()

    def began_before(self, moment: float) -> bool:
        return self._next is not None and self._next.began_at < moment

    def try_afresh(self, now: float) -> None:
        """For a read that has failed, or may be frozen."""
        if self._next:
            self._next.reading.stop()
        self._begin_again()
        self.last_try_at, self.on_last_try = now, True

    def reconnect(self) -> None:
        if self._current:
            self._current.reading.hang_up()

    def close(self) -> None:
        for attempt in filter(None, (self._current, self._next)):
            attempt.reading.stop()
        self._current = self._next = None

    def receive(self, attempt: _Attempt, update: Update) -> None:
        now = self._host.clock.now()
        if attempt is not self._next and attempt is not self._current:
            return
        if attempt is self._current and isinstance(update, Changed | Watching | Trouble | Polling):
            self._watch_heard_at = now if isinstance(update, Changed | Watching) else -inf
            self._host.watch_heard_at = max(self._host.watch_heard_at, self._watch_heard_at)
        if self._next and attempt is not self._next:
            # The read under way may be older than this, and would then undo it.
            if isinstance(update, Changed):
                self._change([change for change in update.changes if _is_for_good(*change)])
            self._held_back.append(update)
        elif attempt is self._next and self._has_only_its_watch(update, now):
            self.rejection = update.error if isinstance(update, Trouble | Refused) else None
            self._rely_on_watch(attempt, now)
        elif not isinstance(update, Watching):
            self._apply(attempt, update, now)

    def _has_only_its_watch(self, update: Update, now: float) -> bool:
        """With a token that has expired nothing can be read afresh, but an open watch goes on."""
        credentials_rejected = isinstance(update, Trouble | Refused) and rejects_credentials(
            update.error
        )
        is_open = self._watch_heard_at > -inf
        is_alive = self.optional or now - self._watch_heard_at < _WATCH_IS_ALIVE
        return credentials_rejected and is_open and is_alive

    def _rely_on_watch(self, refused: _Attempt, now: float) -> None:
        refused.reading.stop()
        if self.lost:  # by that read, before it was refused
            self._apply(refused, Resumed(), now)
        self._next, self.on_last_try = None, False
        # What freezes one watch freezes them all, so the last to speak vouches for the rest.
        self.read_at = now if self.optional else max(self.read_at, self._host.watch_heard_at)
        self.heard_at, self.trusted = now, True
        self._rest_until = now + _BETWEEN_REFUSED_READS
        held_back, self._held_back = self._held_back, []
        for update in held_back:
            if self._current:
                self.receive(self._current, update)
        self.touch_waiters()

    def _apply(self, attempt: _Attempt, update: Update, now: float) -> None:
        self.on_last_try = False
        match update:
            case Changed(changes):
                self.heard_at = now
                self._change(changes)
                return
            case Loaded():
                self._loaded(attempt, update, now)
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
        self._host.on_update(self, update)
        self.touch_waiters()

    def touch_waiters(self) -> None:
        for listener in self.waiters:
            listener.touch()
        self.waiters.clear()

    def _loaded(self, attempt: _Attempt, update: Loaded, now: float) -> None:
        if attempt is self._next:
            if self._current:
                self._current.reading.stop()
                # Rereading something large must leave the server, and us, time for other work.
                self._rest_until = now + (now - update.began)
            self._current, self._next = attempt, None
            self._watch_heard_at, self._held_back = -inf, []
        self._load(update.value)
        self.took = now - update.began
        self.read_at = self.heard_at = update.began
        self.loaded = self.trusted = True
        self.rejection = None
        self.lost, self.lost_at = None, inf

    def _begin_again(self) -> None:
        self._next = _Attempt(self, self._host, self._read_again())

    def _read_again(self) -> Read:
        return self._read

    def _load(self, value: T) -> None:
        if value != self.value:
            self.value = value
            self.waiters |= self.users

    def _change(self, changes: Sequence[tuple[str, Obj]]) -> None:
        raise AssertionError("only a store is watched")


def _is_for_good(type_: str, obj: Obj) -> bool:
    return type_ == "DELETED" and has_finished(obj)
