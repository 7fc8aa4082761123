"""Which feed answers each query, so that a wait's cost follows its own objects.

One feed for many queries saves requests and connections, but may bring the neighbours too.
Selectors can be merged exactly. Anything wider is read only if it proves to be small enough.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ciwait.expr.selectors import Requirement, parse_selector
from ciwait.model.kinds import SECRET, Query

# Up to these, feeds of their own are always cheap enough.
_MOST_IN_A_NAMESPACE = 4
_MOST_NAMESPACES = 12
_FEW_EVENTS = 100
_NOT_WORTH_COUNTING = 5000  # objects: few namespaces have more of a kind
_LONGEST_SELECTOR = 3000  # proxies refuse long URLs


class Scope(NamedTuple):
    query: Query
    most: int | None = None  # it is not worth reading if it has more objects


def exact(query: Query) -> Query:
    if not query.about:
        return query
    fields = ",".join(filter(None, (query.fields, f"involvedObject.uid={query.about}")))
    return query._replace(fields=fields, about="")


def wider(query: Query) -> tuple[Query, ...]:
    """Its whole namespace, and the whole cluster."""
    if query.kind == SECRET and query.whole:  # never read the content of more than were named
        return ()
    return tuple(
        Query(query.kind, namespace, fields=query.fields, whole=query.whole)
        for namespace in (query.namespace, "")
    )


class Scopes:
    def __init__(self) -> None:
        self._asked: dict[Query, set[Query]] = {}  # by each wider feed that could answer them
        self._namespaces: dict[Query, set[str]] = {}
        self._sizes: dict[Query, float] = {}

    def found_too_large(self, scope: Query, size: float) -> None:
        self._sizes[scope] = size

    def may_be_small(self, scope: Query, most: int) -> bool:
        return self._sizes.get(scope, 0) <= most

    def choose(self, wanted: Collection[Query]) -> dict[Query, Scope]:
        chosen = {query: Scope(exact(query)) for query in wanted}
        groups: dict[tuple[Query, ...], list[Query]] = {}
        for query in wanted:
            if scopes := wider(query):
                groups.setdefault(scopes, []).append(query)
        for scopes, queries in groups.items():
            self._namespaces.setdefault(scopes[1], set()).add(queries[0].namespace)
            for scope in scopes:
                self._asked.setdefault(scope, set()).update(queries)
        for (namespace, everywhere), queries in groups.items():
            chosen |= self._shared(queries, namespace, everywhere)
        return chosen

    def _shared(
        self, queries: Sequence[Query], namespace: Query, everywhere: Query
    ) -> dict[Query, Scope]:
        if everywhere in queries:
            return dict.fromkeys(queries, Scope(everywhere))
        are_events = any(query.about for query in queries)
        is_widespread = len(self._namespaces[everywhere]) > _MOST_NAMESPACES
        if is_widespread and (most := self._worth_reading(everywhere, are_events=are_events)):
            return dict.fromkeys(queries, Scope(everywhere, most))
        if namespace in queries:
            return dict.fromkeys(queries, Scope(namespace))
        shared = dict(_merged(queries))
        is_crowded = are_events or len(self._asked[namespace]) > _MOST_IN_A_NAMESPACE
        if is_crowded and (most := self._worth_reading(namespace, are_events=are_events)):
            scope = Scope(namespace, most if most < _NOT_WORTH_COUNTING else None)
            return dict.fromkeys(queries, scope) | shared
        return shared

    def _worth_reading(self, scope: Query, *, are_events: bool) -> int:
        """How many objects it may have, or zero if it is known to have more.

        That grows faster than the queries do, since feeds past the first few dozen are polled.
        The server has no index of events, so each feed of them costs it a scan.
        """
        count = len(self._asked[scope])
        most = _FEW_EVENTS + 2 * count**2 if are_events else 2 * count + count**2 // 2
        return most if self.may_be_small(scope, most) else 0


def _merged(queries: Sequence[Query]) -> Iterator[tuple[Query, Scope]]:
    """`app=a` and `app=b` as `app in (a,b)`."""
    by_keys: dict[tuple[str, ...], list[Query]] = {}
    for query in queries:
        if not query.name and (keys := tuple(dict(parse_selector(query.labels).equalities))):
            by_keys.setdefault(keys, []).append(query)
    for keys, alike in by_keys.items():
        for batch in _batches(alike) if len(alike) > 1 else ():
            labels = [dict(parse_selector(query.labels).equalities) for query in batch]
            either = (Requirement(k, "in", tuple(sorted({x[k] for x in labels}))) for k in keys)
            scope = Scope(batch[0]._replace(labels=",".join(map(str, either))))
            yield from ((query, scope) for query in batch)


def _batches(queries: Sequence[Query]) -> Iterator[list[Query]]:
    batch: list[Query] = []
    values: set[tuple[str, str]] = set()
    length = 0
    for query in queries:
        if length > _LONGEST_SELECTOR:
            yield batch
            batch, values, length = [], set(), 0
        batch.append(query)
        news = set(parse_selector(query.labels).equalities) - values
        length += sum(len(value) + 1 for _, value in news)
        values |= news
    yield batch
