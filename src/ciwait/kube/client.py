"""The Kubernetes API's lists, objects and watches, as parsed objects."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import inf
from urllib.parse import quote

from ciwait.kube.clock import ServerClock
from ciwait.kube.gateway import is_from_a_gateway
from ciwait.kube.transport import ResponseStream, Transport
from ciwait.model.errors import ApiError, Unreachable
from ciwait.model.kinds import BUILT_IN, CONFIG_MAP, SECRET
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.query import Query
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_text, dig

JSON = "application/json"
PAGE = 500
READ_TIMEOUT = 12
# The server ends each watch after this long, so a longer silence means a dead connection.
WATCH_SECONDS = 15
WATCH_TIMEOUT = WATCH_SECONDS + 5

_NOT_FOUND = re.compile(r'\S+ ".+" not found')
_EVENT_TYPES = ("ADDED", "MODIFIED", "DELETED", "BOOKMARK")
_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


class Client:
    def __init__(self, transport: Transport, now: Callable[[], float]) -> None:
        self.transport = transport
        self.now = now  # seconds since the run's start
        self.clock = ServerClock()
        self.has_worked = False
        self.last_outage = -inf

    def body(self, path: str, query: Mapping[str, str] | None = None, accept: str = JSON) -> bytes:
        sent = time.monotonic()
        reply = self.transport.get(path, query or {}, accept=accept, timeout=READ_TIMEOUT)
        self.clock.observe(reply.date, sent, time.monotonic())
        self.has_worked = True
        return reply.body

    def json(self, path: str, query: Mapping[str, str] | None = None, accept: str = JSON) -> Json:
        return decode(self.body(path, query, accept))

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
                page = self.json(path_of(query), parameters, _accept(query, "List"))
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
                found = _read(self.json(path, accept=_accept(query, "")), query)
            except ApiError as error:
                # Only the API's own words, which name the object, prove that it is not there.
                if error.status == 404 and _NOT_FOUND.fullmatch(str(error)):
                    return None
                raise
        if found.name != query.name:
            raise Unreachable(f"the answer for {query.name} is not that object")
        return found

    def watch(self, query: Query, version: str) -> ResponseStream:
        parameters = _selection(query) | {
            "watch": "true",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        accept = _accept(query, "")
        with self.expecting(exists=query.kind in BUILT_IN):
            return self.transport.stream(
                path_of(query), parameters, accept=accept, timeout=WATCH_TIMEOUT
            )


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
    return {k: v for k, v in (("labelSelector", query.labels), ("fieldSelector", fields)) if v}


def _accept(query: Query, suffix: str) -> str:
    content_unused = query.kind in (SECRET, CONFIG_MAP) and not query.whole
    return _METADATA.format(suffix) if content_unused else JSON


def _read(item: Json, query: Query) -> Obj:
    item["apiVersion"], item["kind"] = query.kind.api_version, query.kind.name
    return parse_object(item, whole=query.whole)
