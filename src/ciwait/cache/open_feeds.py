"""The feeds of objects that are open on one cluster, and those that are about to be."""

from collections.abc import Iterator
from math import inf

from ciwait.cache.scopes import Scope, Scopes, exact, wider
from ciwait.cache.store import Store
from ciwait.cache.subscription import Host, Listener
from ciwait.model.errors import TooMany
from ciwait.model.kinds import CONFIG_MAP, SECRET, Kind, Query
from ciwait.model.plan import RunOptions

_GATHER = 0.1  # how long reads may wait for others that they could share a feed with


class OpenFeeds:
    def __init__(self, host: Host, options: RunOptions) -> None:
        self._host, self._options = host, options
        self._feeds: dict[Query, Store] = {}
        self._scopes = Scopes()
        self._merged: dict[Query, Store] = {}  # by each query that it was opened for
        self._first_reads: list[Store] = []  # the latest by name
        self._first_reads_at = -inf
        self._wanted: dict[Query, set[Listener]] = {}
        self._whole: set[Kind] = set()

    def __iter__(self) -> Iterator[Store]:
        return iter(self._feeds.values())

    def find(self, query: Query, listener: Listener) -> Store | None:
        """None: it is opened by `open_wanted`, once all that is wanted is known."""
        if query.whole and query.kind not in (SECRET, CONFIG_MAP):
            self._whole.add(query.kind)
        query = self._as_read(query)
        store = self._existing(query)
        if store is None:
            self._wanted.setdefault(query, set()).add(listener)
        return store

    def open_wanted(self, now: float) -> None:
        gathering = now < self._first_reads_at + _GATHER and any(
            not (store.loaded or store.refused) for store in self._first_reads
        )
        if not self._wanted or gathering:
            return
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

    def remove(self, kind: Kind) -> list[Store]:
        removed = [self._feeds.pop(query) for query in list(self._feeds) if query.kind == kind]
        self._merged = {q: store for q, store in self._merged.items() if store not in removed}
        return removed

    def on_refusal(self, store: Store, error: Exception) -> None:
        """What shared it asks again, and gets narrower feeds."""
        if isinstance(error, TooMany):
            del self._feeds[store.query]
        self._scopes.found_too_large(store.query, error.size if isinstance(error, TooMany) else inf)

    def _as_read(self, query: Query) -> Query:
        """Once one wait needs a kind whole, all read it so, and can share feeds."""
        is_whole = query.whole or query.kind not in self._whole
        return query if is_whole else query._replace(whole=True)

    def _existing(self, query: Query) -> Store | None:
        if store := self._merged.get(query) or self._feeds.get(exact(query)):
            return store
        stores = (self._feeds.get(scope) for scope in wider(query))
        return next((store for store in stores if store and not store.refused), None)

    def _open(self, query: Query, scope: Scope) -> Store:
        if scope.query not in self._feeds:
            self._feeds[scope.query] = Store(self._host, scope.query, self._options, scope.most)
        store = self._feeds[scope.query]
        if scope.query.labels not in ("", query.labels):
            self._merged[query] = store
        return store
