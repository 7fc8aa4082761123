"""How a virtual cluster answers each of ciwait's reads."""

import re
from functools import reduce

from ciwait.expr.selectors import parse_selector
from ciwait.kube.discovery import KindsRead, StatusSchemaRead
from ciwait.kube.watch.feed import Feed, Lookup
from ciwait.kube.watch.updates import Changed, Loaded, Printed, Refused, Resumed, Watching
from ciwait.logs.follow import Follower
from ciwait.logs.read import ExcerptRead, RunLogRead, excerpt_of, wanted_lines
from ciwait.model.errors import ApiError, TooMany
from ciwait.model.kinds import DEPLOYMENT, Catalog
from ciwait.model.parse import parse_object
from ciwait.model.questions import LogExcerpt
from ciwait.release.observed import Sightings, SightingsRead
from tests.support.servers.container_logs import container_statuses
from tests.support.virtual.api import LATENCY, RETRY, serves
from tests.support.virtual.objects import clone

_BETWEEN_BOOKMARKS = 60
_FIELD = re.compile(r"([^!=,]+)(!=|==|=)([^,]*)")


@serves(KindsRead)
def kinds(reading, _):
    return reading.load("kinds", lambda: Catalog(tuple(reading.cluster.kinds)))


@serves(StatusSchemaRead)
def status_schema(reading, read):
    schemas = reading.cluster.status_schemas
    return reading.load("schemas", lambda: schemas.get(read.kind.name, "named fields"))


@serves(Feed)
def feed(reading, read):
    query, cluster, options = read.query, reading.cluster, read.options
    subject = query.kind.name

    def listed():
        if query.kind not in cluster.kinds:
            raise ApiError(404, "the server could not find the requested resource")
        return [_parsed(obj, query) for obj in cluster.stored(subject) if _matches(obj, query)]

    if read.most is not None:
        yield from reading.connect(subject)
        everything = query._replace(fields="")
        if (size := sum(_matches(obj, everything) for obj in cluster.stored(subject))) > read.most:
            reading.post(Refused(TooMany(size)))
            return
    while options.mode == "poll":
        yield from reading.load(subject, listed)
        yield options.poll_interval
    watch = _Watch(reading, query)
    yield from reading.load(subject, lambda: watch.begin() or listed())
    while True:
        reading.post(Watching())
        watch.catch_up()
        while not (watch.broken or reading.hung_up):
            yield RETRY
            watch.send_bookmark_if_due()
        watch.is_open = False
        yield from reading.connect(subject)
        if watch.broken:
            reading.post(Resumed())


class _Watch:
    """Changes queue up while it is not open, as they do in a server's history."""

    def __init__(self, reading, query):
        self.subject = query.kind.name
        self.is_open = self.broken = self.frozen = False
        self._reading, self._cluster, self._query = reading, reading.cluster, query
        self._unsent, self._last_due = [], 0
        self._bookmark_at = 0

    def begin(self):
        self._cluster.watchers.append(self._see)
        self._cluster.faults.watches.append(self)

    def catch_up(self):
        self.is_open, self.broken, self.frozen, self._reading.hung_up = True, False, False, False
        self._bookmark_at = self._cluster.timeline.now + _BETWEEN_BOOKMARKS
        self._send()

    def send_bookmark_if_due(self):
        now = self._cluster.timeline.now
        if now >= self._bookmark_at and not (self.broken or self.frozen):
            self._bookmark_at = now + _BETWEEN_BOOKMARKS
            if self.subject != "Event":
                self._cluster.at(max(self._last_due, now), self._reading.post, Changed([]))

    def _see(self, before, after):
        query = self._query
        if self._reading.stopped or (after or before)["kind"] != self.subject:
            return
        was, now = (bool(obj) and _matches(obj, query) for obj in (before, after))
        if was or now:
            type_ = "DELETED" if not now else "MODIFIED" if was else "ADDED"
            self._unsent.append((type_, _parsed(after or before, query)))
            self._send()

    def _send(self):
        if self._unsent and self.is_open and not (self.broken or self.frozen):
            delay = LATENCY + self._cluster.faults.delay_for(self.subject)
            self._last_due = max(self._last_due, self._cluster.timeline.now + delay)
            self._cluster.at(self._last_due, self._reading.post, Changed(self._unsent))
            self._unsent = []


def _parsed(obj, query):
    return parse_object(clone(obj), whole=query.whole)


def _matches(obj, query):
    metadata = obj["metadata"]
    return (
        obj["apiVersion"].rpartition("/")[0] == query.kind.group
        and query.namespace in ("", metadata.get("namespace"))
        and query.name in ("", metadata["name"])
        and parse_selector(query.labels).matches(metadata.get("labels", {}))
        and all(
            (_field(obj, path) == value) == (operator != "!=")
            for path, operator, value in _FIELD.findall(query.fields)
        )
    )


def _field(obj, path):
    value = reduce(lambda value, key: (value or {}).get(key), path.split("."), obj)
    return "" if value is None else str(value)


@serves(Lookup)
def lookup(reading, read):
    query, cluster = read.query, reading.cluster
    stored = cluster.stored(query.kind.name)
    return reading.load(
        query.kind.name, lambda: [_parsed(obj, query) for obj in stored if _matches(obj, query)]
    )


@serves(SightingsRead)
def sightings(reading, read):
    cluster = reading.cluster

    def look():
        kinds = [
            k for k in read.kinds if k.name != "ReplicaSet" and not cluster.faults.error_for(k.name)
        ]
        found = [
            (kind, parse_object(clone(o))) for kind in kinds for o in cluster.stored(kind.name)
        ]
        return Sightings(found, DEPLOYMENT in kinds)

    return reading.load("sightings", look)


@serves(RunLogRead)
@serves(ExcerptRead)
def excerpt(reading, read):
    request, cluster = read.request, reading.cluster

    def look():
        nothing, status = LogExcerpt(request.pod, request.container), _status(cluster, request)
        if not status:
            return nothing._replace(missing=f'missing (pods "{request.pod}" not found)')
        died = status.get("lastState", {}).get("terminated", {})
        moved_on = "running" in status["state"] and 0 < request.deaths <= status["restartCount"]
        run = (died if moved_on or (request.previous and not request.deaths) else status).get(
            "containerID"
        )
        return excerpt_of(request, [text for _, text in cluster.logs[run]])

    return reading.load("logs", look)


@serves(Follower)
def follow(reading, follower):
    cluster, sent = reading.cluster, {}
    yield from reading.connect("logs")
    while True:
        status = _status(cluster, follower.request)
        died = status.get("lastState", {}).get("terminated", {})
        for run in (died.get("containerID"), status.get("containerID")):
            unsent, sent[run] = cluster.logs[run][sent.get(run, 0) :], len(cluster.logs[run])
            lines = [text for at, text in unsent if at >= int(follower.since)]
            lines = wanted_lines(follower.request, lines)
            if shown := follower.throttle.admit(lines, reading.api.clock.now()):
                reading.post(Printed(shown))
        if follower.finished:
            reading.post(Loaded(None, reading.api.clock.now()))
            return
        yield 0.1


def _status(cluster, request):
    pod = cluster.find(f"/api/v1/namespaces/{request.namespace}/pods/{request.pod}") or {}
    return next((each for each in container_statuses(pod) if each["name"] == request.container), {})
