"""The objects of one feed, indexed so that a change touches only the waits that read it."""

from collections.abc import Collection, Iterable, Sequence

from ciwait.cache.subscription import Host, Listener, Subscription
from ciwait.kube.watch.feed import Feed
from ciwait.model.kinds import EVENT, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import RunOptions
from ciwait.model.pods import Event, Pod, has_finished

# An index is one of these or a label's key, which cannot start with a dot.
ALL, NAME, NAMESPACE, ABOUT, UNREADY = ".all", ".name", ".namespace", ".about", ".unready"
Bucket = tuple[str, str]  # an index and a value in it


def _value(index: str, obj: Obj) -> str | None:
    if index == ALL:
        return ""
    if index == NAME:
        return obj.name
    if index == NAMESPACE:
        return obj.namespace
    if index == ABOUT:
        return obj.about if isinstance(obj, Event) else None
    if index == UNREADY:
        troubled = isinstance(obj, Pod) and obj.owner and not obj.ready
        return obj.namespace if troubled else None
    return obj.labels.get(index)


class Store(Subscription[Sequence[Obj]]):
    def __init__(self, host: Host, query: Query, options: RunOptions, most: int | None) -> None:
        self.query, self._options = query, options
        self.departed: dict[tuple[str, str], Obj] = {}
        self.readers: dict[Bucket, set[Listener]] = {}
        self._objects: dict[tuple[str, str], Obj] = {}
        self._indexes: dict[str, dict[str, dict[int, Obj]]] = {}
        optional = query.kind == EVENT
        super().__init__(host, Feed(query, options, most=most), optional=optional)

    def may_hold(self, namespace: str, name: str) -> bool:
        """Either may be empty, for any."""
        pairs = ((namespace, self.query.namespace), (name, self.query.name))
        return all(not wanted or own in ("", wanted) for wanted, own in pairs)

    def bucket(self, index: str, value: str) -> Collection[Obj]:
        if index not in self._indexes:
            self._indexes[index] = {}
            for obj in self._objects.values():
                self._file(index, obj)
        return self._indexes[index].get(value, {}).values()

    def _read_again(self) -> Feed:
        return Feed(self.query, self._options, self.denied_verbs)

    def _load(self, value: Sequence[Obj]) -> None:
        listed = {(obj.namespace, obj.name): obj for obj in value}
        for key in self._objects.keys() - listed.keys():
            self._put(key, None, self._objects[key])
        for key, obj in listed.items():
            before = self._objects.get(key)
            if before is None or not obj.version or before.version != obj.version:
                self._put(key, obj, obj)

    def _change(self, changes: Iterable[tuple[str, Obj]]) -> None:
        for type_, obj in changes:
            self._put((obj.namespace, obj.name), None if type_ == "DELETED" else obj, obj)

    def _put(self, key: tuple[str, str], now: Obj | None, last_seen: Obj) -> None:
        before = self._objects.pop(key, None)
        if now:
            self._objects[key] = now
            self.departed.pop(key, None)
        elif has_finished(last_seen) and not (isinstance(last_seen, Pod) and last_seen.owner):
            self.departed[key] = last_seen
        for index, buckets in self._indexes.items():
            if before and (value := _value(index, before)) is not None:
                del buckets[value][id(before)]
                if not buckets[value]:
                    del buckets[value]
                self._touch(index, value)
            if now and (value := self._file(index, now)) is not None:
                self._touch(index, value)

    def _file(self, index: str, obj: Obj) -> str | None:
        value = _value(index, obj)
        if value is not None:
            self._indexes[index].setdefault(value, {})[id(obj)] = obj
        return value

    def _touch(self, index: str, value: str) -> None:
        # A reader is judged again, and signs up anew if it still cares.
        for listener in self.readers.pop((index, value), ()):
            listener.touch()
