"""The snapshot that a judgement reads. It notes what was read, to judge again when that changes."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, TypeVar, cast

from ciwait.cache import store as index
from ciwait.cache.cluster import Cluster
from ciwait.cache.store import Store
from ciwait.cache.subscription import Listener, Subscription
from ciwait.expr.selectors import parse_selector
from ciwait.model.errors import rejects_credentials, status_of
from ciwait.model.kinds import (
    CONTROLLER_REVISION,
    POD,
    REPLICA_SET,
    Catalog,
    Kind,
    Query,
    StatusSchema,
    built_in,
)
from ciwait.model.objects import Obj
from ciwait.model.pods import DeadRun, Event, Pod, Signature
from ciwait.model.questions import Question
from ciwait.rules.scene import Snapshot

T = TypeVar("T")

# They only tell which pods are new, and so does a workload's status.
_HAVE_A_STAND_IN = (REPLICA_SET, CONTROLLER_REVISION)


class ClusterSnapshot(Snapshot):
    def __init__(self, cluster: Cluster, listener: Listener, now: float) -> None:
        self.loading = False
        self.subscriptions: set[Subscription[Any]] = set()
        self.refusals: dict[Query, Exception] = {}
        self.hidden_by_expiry: dict[Kind, Exception] = {}  # a `find` met rejected credentials
        self.unavailable: set[str] = set()  # optional kinds that did not answer
        self.awaits_schema = False
        self._cluster, self._listener, self._now = cluster, listener, now
        self._stores: dict[Query, Store | None] = {}

    @property
    def denied(self) -> list[Query]:
        return [query for query, error in self.refusals.items() if status_of(error) == 403]

    def find(self, query: Query) -> Sequence[Obj] | None:
        found = self._find(query)
        error = self.refusals.get(query)
        if error and rejects_credentials(error) and query.kind not in _HAVE_A_STAND_IN:
            self.hidden_by_expiry[query.kind] = error
        return found

    def _find(self, query: Query) -> Sequence[Obj] | None:
        store = self._store(query)
        if store is None:
            return None if self._cannot_be_read(query) else ()
        selector = parse_selector(query.labels)
        buckets = [(index.NAME, query.name)] if query.name else list(selector.equalities)
        if not buckets:
            buckets = [(index.NAMESPACE, query.namespace) if query.namespace else (index.ALL, "")]
        found = self._read(store, *min(buckets, key=lambda bucket: len(store.bucket(*bucket))))
        return [
            obj
            for obj in found
            if query.namespace in ("", obj.namespace) and selector.matches(obj.labels)
        ]

    def find_if_allowed(self, query: Query) -> Sequence[Obj] | None:
        was_needed = query in self.refusals
        found = self._find(query)
        if not was_needed and status_of(self.refusals.get(query)) == 403:
            del self.refusals[query], self._stores[query]
        return found

    def at_hand(self, kinds: Callable[[Kind], bool], namespace: str, name: str = "") -> list[Obj]:
        bucket = (index.NAME, name) if name else (index.ALL, "")
        found = {
            obj.uid: obj
            for store in self._cluster.feeds
            if kinds(store.query.kind) and store.may_hold(namespace, name) and self._usable(store)
            for obj in self._read(store, *bucket)
            if namespace in ("", obj.namespace)
        }
        return list(found.values())

    def departed(self, query: Query) -> Sequence[Obj]:
        store = self._store(query)
        if store is None:
            return ()
        if query.name and query.namespace:
            return list(filter(None, [store.departed.get((query.namespace, query.name))]))
        selector = parse_selector(query.labels)
        return [
            obj
            for obj in store.departed.values()
            if query.namespace in ("", obj.namespace)
            and query.name in ("", obj.name)
            and selector.matches(obj.labels)
        ]

    def events(self, query: Query, uid: str) -> Sequence[Event] | None:
        query = query._replace(about=uid)
        store = self._store(query)
        if store is None:
            return None if self._cannot_be_read(query) else ()
        return cast("list[Event]", list(self._read(store, index.ABOUT, uid)))

    def is_overdue(self, query: Query) -> bool:
        store = self._cluster.feeds.find(query, self._listener)
        if store is None:
            self.loading = True
            return False
        store.needed_for_proof = True
        self._usable(store)
        return not store.refused and self._cluster.does_without(store, self._now)

    def unready_pods(self, namespace: str) -> Sequence[Pod] | None:
        if self.loading:  # the judgement that counts may have no need of so wide a read
            return ()
        query = Query(POD, namespace)
        store = self._store(query)
        if store is None:
            return None if self._cannot_be_read(query) else ()
        return cast("list[Pod]", list(self._read(store, index.UNREADY, namespace)))

    def hide_secret(self, namespace: str, name: str, occasion: Hashable) -> None:
        """It is loading until that Secret's values are hidden from every output."""
        if not self._cluster.secrets.has_read(namespace, name, occasion, self._listener):
            self.loading = True

    def signature(self, run: DeadRun) -> Signature:
        return self._cluster.crash_signatures.signature(run, self._listener)

    def catalog(self) -> Catalog | None:
        """If it cannot be read again, as once a token has expired, the last one stands."""
        discovery = self._cluster.discovery()
        self._usable(discovery)
        return discovery.value

    def kind_of(self, group: str, name: str) -> Kind | None:
        if kind := built_in(name, group):
            return kind
        kinds = catalog.kinds if (catalog := self.catalog()) else ()
        return next((kind for kind in kinds if (kind.group, kind.name) == (group, name)), None)

    def status_schema(self, kind: Kind) -> StatusSchema | None:
        schema = self._cluster.schema(kind)
        if self._usable(schema) and schema.value is None:
            self.awaits_schema = True
            if self._now - schema.read_at > 0.5:
                self._cluster.reread(schema)
        return schema.value

    def value_of(self, subscription: Subscription[T]) -> T | None:
        return subscription.value if self._usable(subscription) else None

    def require_read_since(self, moment: float) -> None:
        """What has been asked so far counts as loading, until it has been read since then."""
        for subscription in self.subscriptions:
            if not subscription.fresh(moment):
                self._cluster.reread(subscription)
                subscription.waiters.add(self._listener)
                self.loading = True

    def answer(self, question: Question[T]) -> T | None:
        return self._cluster.inquiries.answer(question, self._listener)

    def ask(self, question: Question[T], *, linger: bool = False) -> None:
        if not self.loading:
            self._cluster.inquiries.ask(question, linger=linger)

    def _read(self, store: Store, name: str, value: str) -> Collection[Obj]:
        store.readers.setdefault((name, value), set()).add(self._listener)
        return store.bucket(name, value)

    def _store(self, query: Query) -> Store | None:
        if query not in self._stores:
            store = self._cluster.feeds.find(query, self._listener)
            if store is None:
                self.loading = True
            elif not self._usable(store):
                if store.refused:
                    self.refusals[query] = store.refused
                elif self._cluster.does_without(store, self._now):
                    self.unavailable.add(query.kind.plural)
                store = None
            self._stores[query] = store
        return self._stores[query]

    def _cannot_be_read(self, query: Query) -> bool:
        return query in self.refusals or query.kind.plural in self.unavailable

    def _usable(self, subscription: Subscription[Any]) -> bool:
        subscription.users.add(self._listener)
        if subscription.refused or self._cluster.does_without(subscription, self._now):
            subscription.waiters.add(self._listener)
            return subscription.loaded and not subscription.refused  # what it has said still stands
        self.subscriptions.add(subscription)
        if not subscription.loaded:
            subscription.waiters.add(self._listener)
            self.loading = True
        return subscription.loaded
