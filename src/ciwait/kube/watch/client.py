"""The Kubernetes API's lists, objects and watches, as parsed objects."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import TypeVar
from urllib.parse import quote

from ciwait.kube.clocks import ServerClock
from ciwait.kube.http.failures import is_from_a_gateway
from ciwait.kube.http.transport import ResponseStream, Transport
from ciwait.model.errors import ApiError, ClusterError, Unreachable, rejects_credentials
from ciwait.model.kinds import BUILT_IN, CONFIG_MAP, SECRET, Query
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_text, dig

T = TypeVar("T")

JSON = "application/json"
PAGE = 500
# How long a request may be silent: half the time that is left, within these bounds.
_LEAST_PATIENCE, _MOST_PATIENCE = 15, 30
# That doubles for what has been as slow before, until the server's own limit has passed.
_UTMOST_PATIENCE = 70
# No watch is trusted through a longer silence, which may be a dead connection.
WATCH_SECONDS = 15
_LATE = 5
_LONG_WATCH = 3600
_AFTER_AN_OUTAGE = 15  # a restarted API server denies everyone for a while

_SAMPLED_LOGS, _LEAST_SAMPLE, _SAMPLES_AHEAD = 48 << 20, 8 << 10, 32
_NOT_FOUND = re.compile(r'\S+ ".+" not found')
_EVENT_TYPES = ("ADDED", "MODIFIED", "DELETED", "BOOKMARK")
_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


class ByteBudget:
    """Bounds what all the samples of logs may cost together."""

    def __init__(self, size: int) -> None:
        self._size = self._left = size
        self._lock = threading.Lock()

    def take(self, wanted: int, *, leaving: float) -> int:
        """Grants less as it runs low, so that a large release gets shorter samples, not none.

        `leaving`: the share of the whole that is kept for reads that matter more.
        """
        with self._lock:
            size = min(wanted, int(self._left - leaving * self._size) // _SAMPLES_AHEAD)
            size = size if size >= _LEAST_SAMPLE else 0
            self._left -= size
            return size

    def give_back(self, size: int) -> None:
        with self._lock:
            self._left += size


class Client:
    def __init__(self, transport: Transport, now: Callable[[], float]) -> None:
        self.transport = transport
        self.now = now  # seconds since the run's start
        self.clock = ServerClock()
        self.log_budget = ByteBudget(_SAMPLED_LOGS)
        self.has_worked = False
        self.last_outage = -inf
        self.answered_at = -inf
        self.rejected_since = inf  # since then, its credentials have only been rejected
        self.deadline = 0.0
        self._slow: dict[str, float] = {}  # how long the last request for a path took
        self._has_metadata_lists = True

    def body(self, path: str, query: Mapping[str, str] | None = None, accept: str = JSON) -> bytes:
        sent = time.monotonic()
        try:
            reply = self.transport.get(
                path, query or {}, accept=accept, timeout=self._patience(path)
            )
        finally:
            took = time.monotonic() - sent
            if 2 * took > _LEAST_PATIENCE:
                self._slow[path] = took
            else:
                self._slow.pop(path, None)
        self.clock.observe(reply.date, sent, sent + took)
        self.has_worked, self.answered_at = True, self.now()
        return reply.body

    def _patience(self, path: str) -> float:
        usual = min(max((self.deadline - self.now()) / 2, _LEAST_PATIENCE), _MOST_PATIENCE)
        return max(usual, min(2 * self._slow.get(path, 0), _UTMOST_PATIENCE))

    def json(self, path: str, query: Mapping[str, str] | None = None, accept: str = JSON) -> Json:
        return decode(self.body(path, query, accept))

    def ping(self) -> None:
        self.transport.get("/version", timeout=_LEAST_PATIENCE)

    def is_ready(self) -> bool | None:
        """A server that is starting answers, but wrongly. None: it may not be asked."""
        try:
            self.body("/readyz", accept="*/*")
        except ApiError as error:
            return False if error.status >= 500 or error.status == 429 else None
        return True

    @contextmanager
    def expecting(self, *, exists: bool) -> Iterator[None]:
        """What a gateway says in the server's place is lost contact, not a denial or an absence."""
        try:
            yield
        except ApiError as error:
            if is_from_a_gateway(error, exists=exists):
                raise Unreachable(
                    f"something other than the API server said {error.status}: {error}"
                ) from None
            raise

    def count(self, query: Query) -> int:
        """Of its kind in its namespace, whatever it selects. One, if the server does not say."""
        with self.expecting(exists=query.kind in BUILT_IN):
            page = self._metadata(partial(self.json, path_of(query), {"limit": "1"}), "List")
        return 1 + as_count(dig(page, "metadata", "remainingItemCount"))

    def list(
        self,
        query: Query,
        known: Mapping[str, Obj],
        on_page: Callable[[], None],
        *,
        paged: bool = True,
    ) -> tuple[list[Obj], str]:
        """The objects and the version to watch from. Those in `known` are reused if unchanged."""
        objects: list[Obj] = []
        parameters = _selection(query) | ({"limit": str(PAGE)} if paged else {})
        while True:
            with self.expecting(exists=query.kind in BUILT_IN):
                page = self._as_needed(
                    partial(self.json, path_of(query), parameters), query, "List"
                )
            # Anything else that answers 200 must not pass for an empty list.
            if "items" not in page:
                raise Unreachable(f"the answer for {query.kind.qualified} is not a list")
            for item in as_maps(page["items"]):
                before = known.get(as_text(dig(item, "metadata", "uid"))) if known else None
                version = dig(item, "metadata", "resourceVersion")
                objects.append(
                    before if before and before.version == version else _read(item, query)
                )
            on_page()
            metadata = as_map(page.get("metadata"))
            if not metadata.get("continue"):
                return objects, as_text(metadata.get("resourceVersion"))
            if metadata["continue"] == parameters.get("continue"):
                raise Unreachable(f"the list of {query.kind.qualified} repeats a page")
            parameters["continue"] = as_text(metadata["continue"])

    def get(self, query: Query) -> Obj | None:
        path = f"{path_of(query)}/{quote(query.name, safe='')}"
        self.has_worked = True  # a get follows a list that the API denied
        with self.expecting(exists=query.kind in BUILT_IN):
            try:
                found = _read(self._as_needed(partial(self.json, path, None), query), query)
            except ApiError as error:
                # Only the API's own words, which name the object, prove that it is not there.
                if error.status == 404 and _NOT_FOUND.fullmatch(str(error)):
                    return None
                raise
        if found.name != query.name:
            raise Unreachable(f"the answer for {query.name} is not that object")
        return found

    def watch(self, query: Query, version: str, *, lasting: bool) -> ResponseStream:
        """Unless it is `lasting`, the server ends it soon, so that silence is an error."""
        seconds = max(_LONG_WATCH, int(self.deadline)) if lasting else WATCH_SECONDS
        parameters = _selection(query) | {
            "watch": "true",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
        }

        def ask(accept: str) -> ResponseStream:
            return self.transport.stream(
                path_of(query),
                parameters,
                accept=accept,
                timeout=WATCH_SECONDS + _LATE,
                silence=seconds + _LATE,
            )

        with self.expecting(exists=query.kind in BUILT_IN):
            return self._as_needed(ask, query)

    def _as_needed(self, ask: Callable[[str], T], query: Query, suffix: str = "") -> T:
        return self._metadata(ask, suffix) if _content_unused(query) else ask(JSON)

    def _metadata(self, ask: Callable[[str], T], suffix: str) -> T:
        """Some proxies refuse to be asked for metadata alone."""
        if self._has_metadata_lists:
            try:
                return ask(_METADATA.format(suffix))
            except ApiError as error:
                if error.status == 500:  # which may be the server's own, and pass
                    return ask(JSON)
                if error.status not in (400, 406, 415):
                    raise
        answer = ask(JSON)
        self._has_metadata_lists = False
        return answer


def changes(stream: ResponseStream, query: Query) -> Iterator[list[tuple[str, Obj]]]:
    """A watch's events, in the batches in which they arrive."""
    pending = b""
    for chunk in stream.chunks():
        *lines, pending = (pending + chunk).split(b"\n")
        batch: list[tuple[str, Obj]] = []
        for line in filter(bytes.strip, lines):
            event = decode(line)
            item = as_map(event.get("object"))
            if event.get("type") == "ERROR":  # inside a 200, as for a version that has expired
                yield batch
                raise ApiError(as_count(item.get("code"), 500), as_text(item.get("message")))
            if event.get("type") not in _EVENT_TYPES:
                raise Unreachable(f"the answer for {query.kind.qualified} is not a watch")
            batch.append((as_text(event.get("type")), _read(item, query)))
        yield batch


def decode(body: bytes) -> Json:
    try:
        value = json.loads(body.decode(errors="replace"))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Unreachable("the answer is not the Kubernetes API's JSON")
    return value


def path_of(query: Query) -> str:
    kind = query.kind
    root = f"/apis/{kind.api_version}" if kind.group else f"/api/{kind.version}"
    scope = f"/namespaces/{quote(query.namespace, safe='')}" if query.namespace else ""
    return f"{root}{scope}/{kind.plural}"


def _selection(query: Query) -> dict[str, str]:
    name = "metadata.name=" + re.sub(r"([\\,=])", r"\\\1", query.name) if query.name else ""
    fields = ",".join(filter(None, (name, query.fields)))
    parameters = {"labelSelector": query.labels, "fieldSelector": fields}
    return {key: value for key, value in parameters.items() if value}


def _content_unused(query: Query) -> bool:
    return query.metadata_only or (query.kind in (SECRET, CONFIG_MAP) and not query.whole)


def _read(item: Json, query: Query) -> Obj:
    if _content_unused(query):
        item = {"metadata": item.get("metadata")}
    item["apiVersion"], item["kind"] = query.kind.api_version, query.kind.name
    return parse_object(item, whole=query.whole)


def is_lasting(client: Client, *, has_just_worked: bool) -> bool:
    return not has_just_worked and time.monotonic() - client.last_outage > _AFTER_AN_OUTAGE


def why_rejected(client: Client) -> str:
    """A request for the server itself renews a token, or says when it expired."""
    try:
        client.ping()
    except ClusterError as error:
        if rejects_credentials(error):
            return f"the server rejects the credentials: {error}"
    return ""
