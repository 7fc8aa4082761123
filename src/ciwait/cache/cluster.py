"""One cluster: which feeds are open on it, and whether it is in reach."""

from collections.abc import Callable, Iterable
from math import inf
from typing import Any

from ciwait.cache.death_logs import DeathLogs
from ciwait.cache.inbox import Delivery, Inbox, Recipient
from ciwait.cache.inquiries import Inquiries
from ciwait.cache.scopes import Scope, Scopes, exact, wider
from ciwait.cache.store import Store
from ciwait.cache.subscription import Listener, Subscription
from ciwait.kube.api import ClusterApi, Read, Reading
from ciwait.kube.discovery import KindsRead, StatusSchemaRead
from ciwait.kube.updates import Loaded, Polling, Refused, Trouble, Update
from ciwait.model.clock import Clock
from ciwait.model.errors import ApiError, ClusterError, TooMany, Unreachable
from ciwait.model.kinds import CONFIG_MAP, SECRET, Kind, StatusSchema
from ciwait.model.options import RunOptions
from ciwait.model.query import Query
from ciwait.model.records import Step
from ciwait.rules.diagnosis.roles import denial
from ciwait.rules.wait.kind_names import Catalog

_GATHER = 0.1  # how long reads may wait for others that they could share a feed with


class Cluster:
    def __init__(
        self,
        api: ClusterApi,
        options: RunOptions,
        clock: Clock,
        inbox: Inbox,
        announce: Callable[[Step, str], None],
    ) -> None:
        self.api, self.clock = api, clock
        self.context, self.namespace = api.context, api.namespace
        self.opened_at = clock.now()
        self.contacted = not api.server  # URLs have none that could be out of reach
        self.denied: set[Query] = set()
        self.last_error: ClusterError | None = None
        self.log_readers: set[Reading] = set()
        self.inquiries = Inquiries(self)
        self.death_logs = DeathLogs(self.start)
        self._options, self._inbox, self._announce = options, inbox, announce
        self._stores: dict[Query, Store] = {}
        self._scopes = Scopes()
        self._merged: dict[Query, Store] = {}  # by each query that it was opened for
        self._first_reads: list[Store] = []  # the latest by name
        self._first_reads_at = -inf
        self._wanted: dict[Query, set[Listener]] = {}
        self._stale: set[Subscription[Any]] = set()
        self._whole: set[Kind] = set()
        self._others: dict[Read, Subscription[Any]] = {}
        self._lost: set[Subscription[Any]] = set()
        self._said: set[str] = set()

    @property
    def out_of_reach(self) -> bool:
        return bool(self._lost)

    @property
    def stores(self) -> Iterable[Store]:
        return self._stores.values()

    def start(self, read: Read, recipient: Recipient, *, has_worked: bool = False) -> Reading:
        def post(update: Update) -> None:
            self._inbox.put(Delivery(recipient, update))

        return self.api.start(read, post, has_worked=has_worked)

    def does_without(self, subscription: Subscription[Any], now: float) -> bool:
        """Evidence that fails while the rest of the cluster answers must not hold a verdict."""
        return subscription.optional and subscription.stalled(now) and not self.out_of_reach

    def subscription(self, read: Read, *, optional: bool = False) -> Subscription[Any]:
        """For anything but objects. Equal reads share one."""
        if read not in self._others:
            self._others[read] = Subscription(self, read, optional=optional)
        return self._others[read]

    def unsubscribe(self, read: Read) -> None:
        if subscription := self._others.pop(read, None):
            self._drop(subscription)

    def discovery(self) -> Subscription[Catalog]:
        return self.subscription(KindsRead())

    def schema(self, kind: Kind) -> Subscription[StatusSchema]:
        return self.subscription(StatusSchemaRead(kind), optional=True)

    def store_for(self, query: Query, listener: Listener) -> Store | None:
        """None: it is opened by `start_reads`, once all that is wanted is known."""
        if query.whole and query.kind not in (SECRET, CONFIG_MAP):
            self._whole.add(query.kind)
        query = self._as_read(query)
        store = self._existing(query)
        if store is None:
            self._wanted.setdefault(query, set()).add(listener)
        return store

    def reread(self, subscription: Subscription[Any]) -> None:
        self._stale.add(subscription)

    def forget(self, kind: Kind) -> None:
        """Its definition has gone. If it comes back, it is read anew."""
        for query in [query for query in self._stores if query.kind == kind]:
            store = self._stores.pop(query)
            self._drop(store)
            self._merged = {q: s for q, s in self._merged.items() if s is not store}
            for listener in store.users:
                listener.touch()

    def start_reads(self, now: float, deadline: float) -> None:
        self.api.allow_until(deadline)
        if stale := [subscription for subscription in self._stale if subscription.can_refresh(now)]:
            self.api.drop_idle_connections()  # they may have been frozen silently
            for subscription in stale:
                subscription.refresh(now)
        self._stale.clear()
        gathering = now < self._first_reads_at + _GATHER and any(
            not (store.loaded or store.refused) for store in self._first_reads
        )
        if self._wanted and not gathering:
            self._open_wanted(now)

    def say_once(self, step: Step, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._announce(step, message)

    def close(self) -> None:
        for subscription in (*self._stores.values(), *self._others.values()):
            subscription.close()
        self.inquiries.close()
        self.api.close()

    def _drop(self, subscription: Subscription[Any]) -> None:
        subscription.close()
        self._lost.discard(subscription)
        self._stale.discard(subscription)

    def _as_read(self, query: Query) -> Query:
        """Once one wait needs a kind whole, all read it so, and can share feeds."""
        is_whole = query.whole or query.kind not in self._whole
        return query if is_whole else query._replace(whole=True)

    def _existing(self, query: Query) -> Store | None:
        if store := self._merged.get(query) or self._stores.get(exact(query)):
            return store
        stores = (self._stores.get(scope) for scope in wider(query))
        return next((store for store in stores if store and not store.refused), None)

    def _open_wanted(self, now: float) -> None:
        wanted: dict[Query, set[Listener]] = {}
        for query, listeners in self._wanted.items():
            wanted.setdefault(self._as_read(query), set()).update(listeners)
        self._wanted.clear()
        chosen = self._scopes.choose([query for query in wanted if not self._existing(query)])
        stores = {
            query: self._existing(query) or self._open(query, chosen[query]) for query in wanted
        }
        for query, store in stores.items():
            store.waiters |= wanted[query]
            if store.loaded or store.refused:
                store.touch_waiters()
        if by_name := [store for store in stores.values() if store.query.name]:
            self._first_reads, self._first_reads_at = by_name, now

    def _open(self, query: Query, scope: Scope) -> Store:
        if scope.query not in self._stores:
            self._stores[scope.query] = Store(self, scope.query, self._options, scope.most)
        store = self._stores[scope.query]
        if scope.query.labels not in ("", query.labels):
            self._merged[query] = store
        return store

    def on_update(self, subscription: Subscription[Any], update: Update) -> None:
        was_lost = self.contacted and self.out_of_reach
        if isinstance(update, Refused) and isinstance(subscription, Store):
            self._on_refusal(subscription, update.error)
        match update:
            case Refused(ApiError(status=404) as error):
                self.contacted, self.last_error = True, error
            case Trouble(error):
                self._on_trouble(subscription, error)
                return
            case Loaded() | Refused(ApiError() | TooMany()):
                self.contacted = True
            case Polling(denied=False):
                self.say_once("note", f"watches on {self._name} keep breaking, so it is polled")
            case Polling(verbs) if isinstance(subscription, Store):
                self.say_once("note", denial(subscription.query, verbs, "so it is polled"))
        if not subscription.lost:
            self._lost.discard(subscription)
        if was_lost and not self.out_of_reach:
            self._announce("note", f"contact with {self._name} is back")

    def _on_refusal(self, store: Store, error: Exception) -> None:
        """What shared it asks again, and gets narrower feeds."""
        if isinstance(error, TooMany):
            del self._stores[store.query]
        self._scopes.found_too_large(store.query, error.size if isinstance(error, TooMany) else inf)

    def _on_trouble(self, subscription: Subscription[Any], error: ClusterError) -> None:
        self.last_error = error
        if isinstance(error, Unreachable):  # what cut this connection may have frozen the others
            for store in self._stores.values():
                store.trusted = False
            if not self._lost and not subscription.optional:
                for store in self._stores.values():
                    store.reconnect()
                for reader in self.log_readers:
                    reader.hang_up()
        if subscription.optional:
            return
        if not self.contacted:
            self.say_once("warning", f"cannot reach {self._name} yet, trying again: {error}")
        elif not self._lost:
            self._announce("warning", f"lost contact with {self._name}, trying again: {error}")
        self._lost.add(subscription)

    @property
    def _name(self) -> str:
        return f"the cluster of context {self.context}" if self.context else "the cluster"
