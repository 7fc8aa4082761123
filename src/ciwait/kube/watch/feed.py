"""Keeps one query up to date: a paged list and then a watch, or polling."""

import time
from dataclasses import dataclass
from itertools import count

from ciwait.kube.http.transport import ResponseStream
from ciwait.kube.watch.client import WATCH_SECONDS, Client, changes
from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.updates import Changed, Loaded, Polling, Resumed, Verbs, Watching
from ciwait.model.errors import (
    ApiError,
    ClusterError,
    TooMany,
    Unreachable,
    rejects_credentials,
    status_of,
)
from ciwait.model.kinds import Query
from ciwait.model.objects import Obj
from ciwait.model.plan import RunOptions

# A run that the first read decides never opens a watch. Nothing is missed meanwhile.
# On a slow link, the reads that follow from it can then have its connection.
_BEFORE_WATCHING, _LONGEST_BEFORE_WATCHING = 0.05, 1
# Keeps a server or proxy that ends every watch at once from being hammered.
_BETWEEN_WATCHES = 0.5
_HEALTHY = 1  # a watch that stays open this long works
_MOST_BARREN = 2
_CHEAP_TO_LIST = 20  # objects


class Feed:
    def __init__(
        self,
        query: Query,
        options: RunOptions,
        denied: Verbs | None = None,
        *,
        most: int | None = None,
    ) -> None:
        """`most`: it is refused if its namespace, or the cluster, has more objects of the kind."""
        self.most = most
        self.query, self.options = query, options
        self._denied = denied  # verbs known to be denied already
        self._known: dict[str, Obj] = {}
        self._version = ""
        self._broken = False
        self._watches = options.mode != "poll" and not denied
        self._barren = 0  # watches in a row that failed or ended at once
        self._lists_between = 0
        self._listed = 0

    def run(self, reader: Reader) -> None:
        try:
            self._keep_up(reader)
        except ApiError as error:
            # A role may allow `get` alone, or be cut down to it. A selector has no such way out.
            query = self.query
            by_name = (
                query.name and not query.fields and (query.namespace or not query.kind.namespaced)
            )
            if (
                error.status not in (403, 405)
                or not by_name
                or self._denied is Verbs.LIST_AND_WATCH
            ):
                raise
            if self._version and self.options.mode == "watch":
                raise
            self._denied, self._watches = Verbs.LIST_AND_WATCH, False
            self._keep_up(reader)

    def _keep_up(self, reader: Reader) -> None:
        if self.most is not None:
            size = reader.persist(lambda: reader.client.count(self.query))
            if size > self.most:
                raise TooMany(size)
            self.most = None
        began = time.monotonic()
        reader.persist(lambda: self._read(reader))
        if self._watches and reader.may_stay():
            took = time.monotonic() - began
            reader.sleep(min(_BEFORE_WATCHING + took, _LONGEST_BEFORE_WATCHING))
            self._watch_while_allowed(reader)
            self._watches = False
        reader.run_again(self.options.poll_interval)

    def _watch_while_allowed(self, reader: Reader) -> None:
        reader.has_worked = False  # listing has, but watching is another verb
        try:
            reader.repeat(lambda: reader.persist(lambda: self._watch(reader)), 0)
        except ApiError as error:
            if error.status not in (403, 405) or self.options.mode == "watch":
                raise
            reader.post(Polling(Verbs.WATCH))

    def _read(self, reader: Reader) -> None:
        began = reader.client.now()
        if self._denied is Verbs.LIST_AND_WATCH:
            objects = list(filter(None, [reader.client.get(self.query)]))
            reader.progressed()
            reader.post(Polling(self._denied))
        else:
            objects, self._version = self._list(reader)
        self._listed = len(objects)
        if not self._watches:
            self._known = {obj.uid: obj for obj in objects}
        self._broken = False
        reader.post(Loaded(objects, began))

    def _list(self, reader: Reader) -> tuple[list[Obj], str]:
        try:
            return reader.client.list(self.query, self._known, reader.progressed)
        except ApiError as error:
            if error.status != 410:
                raise
        # The continue token expired. One answer cannot.
        try:
            return reader.client.list(self.query, self._known, reader.progressed, paged=False)
        except ApiError as error:
            raise (Unreachable(str(error)) if error.status == 410 else error) from None

    def _watch(self, reader: Reader) -> bool:
        """True when watching is no use here."""
        opened, failure = time.monotonic(), None
        try:
            if not self._version:
                self._read(reader)
            self._follow(reader)
        except ClusterError as error:
            status = status_of(error)
            # Too old, or too new for a server that was restored: only a list can tell the state.
            if status in (410, 504):
                self._version = ""
            if status != 410:
                self._broken, failure = True, error
            asks_for_time = isinstance(error, ApiError) and error.retry_after
            if asks_for_time or (400 <= status < 500 and status != 410):
                raise
        self._barren = (
            0 if time.monotonic() - opened > _HEALTHY and not failure else self._barren + 1
        )
        if self._barren > _MOST_BARREN and self.options.mode == "auto":
            self._read(reader)  # if this works, it is watches that something on the way breaks
            self._lists_between += 1
            if self._lists_between > 1:
                reader.post(Polling(Verbs.WATCH, denied=False))
                return True
        elif failure:
            raise failure
        reader.sleep(max(0, opened + _BETWEEN_WATCHES - time.monotonic()))
        return False

    def _follow(self, reader: Reader) -> None:
        lasting = reader.client.transport.uses_token
        stream = reader.hold(reader.client.watch(self.query, self._version, lasting=lasting))
        reader.progressed()
        reader.post(Watching())
        if self._broken:
            self._broken = False
            reader.post(Resumed())
        guard = SilenceGuard(reader, stream) if lasting else None
        try:
            for batch in filter(None, changes(stream, self.query)):
                self._version, self._barren, self._lists_between = batch[-1][1].version, 0, 0
                reader.post(Changed([change for change in batch if change[0] != "BOOKMARK"]))
                if guard:
                    guard.heard()
        finally:
            if guard:
                guard.end()
        if guard and guard.has_hung_up and self._listed <= _CHEAP_TO_LIST:
            self._version = ""  # a proxy that buffers would hold the same changes back again
        if guard and guard.failure:
            raise guard.failure


class SilenceGuard:
    """Ends a stream that has been silent for long, in case its connection is dead."""

    def __init__(self, reader: Reader, stream: ResponseStream) -> None:
        self.failure: Unreachable | None = None
        self.has_hung_up = False
        self._reader, self._stream = reader, stream
        self._heard_at = time.monotonic()
        self._ended = False
        reader.meanwhile(self._check, WATCH_SECONDS)

    def heard(self) -> None:
        self._heard_at = time.monotonic()

    def end(self) -> None:
        self._ended = True

    def _check(self) -> None:
        if self._ended:
            return
        left = self._heard_at + WATCH_SECONDS - time.monotonic()
        if left > 0 or self._is_rejected():
            self._reader.meanwhile(self._check, left if left > 0 else WATCH_SECONDS)
        else:
            self.has_hung_up = True
            self._stream.close()

    def _is_rejected(self) -> bool:
        try:
            self._reader.client.ping()
        except ClusterError as error:
            if rejects_credentials(error):
                return True
            if isinstance(error, Unreachable):
                self.failure = error
        return False


@dataclass(frozen=True, slots=True)
class Lookup:
    """Reads a query once."""

    query: Query

    def run(self, reader: Reader) -> None:
        began = reader.client.now()
        reader.post(Loaded(self._objects(reader.client), began))

    def _objects(self, client: Client) -> list[Obj]:
        if self.query.name:
            return list(filter(None, [client.get(self.query)]))
        pages = count(1)

        def stop_after_one_page() -> None:
            if next(pages) > 1:
                raise ClusterError(f"too many {self.query.kind.plural}")

        return client.list(self.query, {}, stop_after_one_page)[0]
