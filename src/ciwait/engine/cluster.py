"""One cluster: which feeds are open on it, and whether it is in reach."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from ciwait.engine.source import Job, Listener, Post, Source
from ciwait.engine.store import Store
from ciwait.kube.client import Client
from ciwait.kube.discovery import discover, read_status_schema
from ciwait.kube.feed import Feed
from ciwait.kube.reader import Loaded, Polling, Reader, Refused, Trouble, Update
from ciwait.kube.transport import Transport
from ciwait.model.errors import ApiError, ClusterError, Unreachable
from ciwait.model.kinds import CONFIG_MAP, EVENT, SECRET, Kind
from ciwait.model.options import RunOptions
from ciwait.model.query import Query
from ciwait.model.records import Step
from ciwait.rules.diagnosis.roles import denial

# Past these, one wider feed is cheaper than many narrow ones.
_MOST_IN_A_NAMESPACE = 4
_MOST_NAMESPACES = 8


class Cluster:
    def __init__(
        self,
        transport: Transport,
        options: RunOptions,
        post: Post,
        announce: Callable[[Step, str], None],
    ) -> None:
        self.client = Client(transport)
        self.context, self.namespace = transport.context, transport.namespace
        self.opened_at = time.monotonic()
        self.contacted = False
        self.denied: set[Query] = set()
        self.last_error: ClusterError | None = None
        self.log_readers: set[Reader] = set()
        self._options, self._post, self._announce = options, post, announce
        self._stores: dict[Query, Store] = {}
        self._queries: dict[Source, Query] = {}
        self._wanted: dict[Query, set[Listener]] = {}
        self._stale: set[Source] = set()
        self._whole: set[Kind] = set()
        self._discovery: Source | None = None
        self._schemas: dict[Kind, Source] = {}
        self._lost: set[Source] = set()
        self._said: set[str] = set()

    @property
    def out_of_reach(self) -> bool:
        return bool(self._lost)

    def does_without(self, source: Source, now: float) -> bool:
        """Evidence that fails while the rest of the cluster answers must not hold a verdict."""
        return source.optional and source.stalled(now) and not self.out_of_reach

    def discovery(self) -> Source:
        self._discovery = self._discovery or self._source(discover)
        return self._discovery

    def schema(self, kind: Kind) -> Source:
        if kind not in self._schemas:
            self._schemas[kind] = self._source(partial(read_status_schema, kind), optional=True)
        return self._schemas[kind]

    def store_for(self, query: Query, listener: Listener) -> Store | None:
        """None: it is opened by `start_reads`, once all that is wanted is known."""
        if query.whole and query.kind not in (SECRET, CONFIG_MAP):
            self._whole.add(query.kind)
        store = self._existing(query)
        if store is None:
            self._wanted.setdefault(query, set()).add(listener)
        return store

    def reread(self, source: Source) -> None:
        self._stale.add(source)

    def forget(self, kind: Kind) -> None:
        """Its definition has gone. If it comes back, it is read anew."""
        for query in [query for query in self._stores if query.kind == kind]:
            store = self._stores.pop(query)
            store.close()
            del self._queries[store]
            self._lost.discard(store)
            self._stale.discard(store)
            for listener in store.users:
                listener.touch()

    def start_reads(self, now: float) -> None:
        if stale := [source for source in self._stale if source.can_refresh(now)]:
            self.client.transport.drop_idle_connections()  # they may have been frozen silently
            for source in stale:
                source.refresh(now)
        self._stale.clear()
        if not self._wanted:
            return
        narrow = {self._scopes(query)[0] for query in self._wanted} | self._stores.keys()
        in_namespace = Counter(self._scopes(query)[1] for query in narrow)
        namespaces = Counter(self._scopes(query)[2] for query in in_namespace)
        for query, listeners in self._wanted.items():
            exact, namespace, everywhere = self._scopes(query)
            scope = exact
            if namespaces[everywhere] > _MOST_NAMESPACES and everywhere not in self._stores:
                scope = everywhere
            elif in_namespace[namespace] > _MOST_IN_A_NAMESPACE and namespace not in self._stores:
                scope = namespace
            (self._existing(query) or self._open(scope)).waiters |= listeners
        self._wanted.clear()

    def say_once(self, step: Step, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._announce(step, message)

    def close(self) -> None:
        for source in (*self._stores.values(), *self._schemas.values(), self._discovery):
            if source:
                source.close()
        self.client.transport.close()

    def _scopes(self, query: Query) -> tuple[Query, Query, Query]:
        """The feeds that can answer a query, narrowest first."""
        kind, whole = query.kind, query.whole or query.kind in self._whole
        exact = Query(kind, query.namespace, query.name, query.labels, query.fields, whole)
        if kind == SECRET and whole:  # never read the content of more Secrets than were named
            return exact, exact, exact
        return (
            exact,
            Query(kind, query.namespace, "", "", query.fields, whole),
            Query(kind, "", "", "", query.fields, whole),
        )

    def _existing(self, query: Query) -> Store | None:
        exact, *wider = self._scopes(query)
        if exact in self._stores:
            return self._stores[exact]
        stores = (self._stores.get(scope) for scope in wider)
        return next((store for store in stores if store and not store.refused), None)

    def _open(self, query: Query) -> Store:
        def job(source: Source) -> Job:
            return Feed(query, self._options, source.denied_verbs).run

        store = Store(self.client, job, self._post, self._on_update, optional=query.kind == EVENT)
        self._stores[query], self._queries[store] = store, query
        return store

    def _source(self, job: Job, *, optional: bool = False) -> Source:
        return Source(self.client, lambda _: job, self._post, self._on_update, optional=optional)

    def _on_update(self, source: Source, update: Update) -> None:
        was_lost = self.contacted and self.out_of_reach
        match update:
            case Refused(ApiError(status=404) as error):
                self.contacted, self.last_error = True, error
            case Trouble(error):
                self._on_trouble(source, error)
                return
            case Loaded() | Refused(ApiError()):
                self.contacted = True
            case Polling(denied=False):
                self.say_once("note", f"watches on {self._name} keep breaking, so it is polled")
            case Polling(verbs):
                polls = denial(self._queries[source], verbs, "so it is polled")
                self.say_once("note", polls)
        if not source.lost:
            self._lost.discard(source)
        if was_lost and not self.out_of_reach:
            self._announce("note", f"contact with {self._name} is back")

    def _on_trouble(self, source: Source, error: ClusterError) -> None:
        self.last_error = error
        if isinstance(error, Unreachable):  # what cut this connection may have frozen the others
            for store in self._stores.values():
                store.trusted = False
            if not self._lost and not source.optional:
                for store in self._stores.values():
                    store.reconnect()
                for reader in self.log_readers:
                    reader.hang_up()
        if source.optional:
            return
        if not self.contacted:
            self.say_once("warning", f"cannot reach {self._name} yet, trying again: {error}")
        elif not self._lost:
            self._announce("warning", f"lost contact with {self._name}, trying again: {error}")
        self._lost.add(source)

    @property
    def _name(self) -> str:
        return f"the cluster of context {self.context}" if self.context else "the cluster"
