"""Container logs: the end of a run that died, and live output."""

import re
import time
from codecs import iterdecode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from math import inf
from urllib.parse import quote

from ciwait.expr.effort import TooSlow
from ciwait.expr.patterns import matches, too_slow
from ciwait.kube.client import Client, path_of
from ciwait.kube.reader import Reader, time_asked_for
from ciwait.kube.throttle import Throttle
from ciwait.kube.updates import Loaded, Printed
from ciwait.model.clipping import LONGEST_UNMASKED, clip
from ciwait.model.errors import ClusterError, Unreachable, status_of
from ciwait.model.immutable import immutable
from ciwait.model.kinds import POD
from ciwait.model.pods import Pod
from ciwait.model.query import UNREAD, WROTE_NOTHING, LogExcerpt, LogRequest, Query
from ciwait.model.shapes import as_time

_MOST_BYTES = 8 << 20
_BYTES_OF_START = 32 << 10
_SEARCHED = 2000  # characters of a line, by a user's regex
_LONGEST_FILTERING = 2  # seconds, since a diagnosis does not wait long for a log
_FILTERED_TAIL = 1000  # lines to look through for those that match
# The kubelet can answer 200 with one of these as the body.
_NO_LOG = re.compile(r"unable to retrieve container logs|failed to try resolving symlinks")
_STAMP = re.compile(r"(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.(\d+))?(Z|[+-][\d:]+) ?")
_QUIET_CONTAINER = 60
_MOST_READ_A_SECOND = 40_000  # lines; a flood must not take the processor from the verdict


@immutable
class ExcerptRead:
    request: LogRequest

    def run(self, reader: Reader) -> None:
        """A restart moves a run from the current log to the previous, so they are read in turn."""
        request, began = self.request, reader.client.now()
        excerpt = _excerpt(reader.client, request, previous=False)
        if request.deaths:
            moved_on = _runs_again(reader.client, request)
            if moved_on or request.previous or not excerpt.lines:
                before = _excerpt(reader.client, request, previous=True)
                excerpt = before if before.lines or moved_on else excerpt
        reader.post(Loaded(excerpt, began))


@immutable
class RunLogRead:
    """The current or the previous run's log, just as the request says."""

    request: LogRequest

    def run(self, reader: Reader) -> None:
        request, began = self.request, reader.client.now()
        reader.post(Loaded(_excerpt(reader.client, request, previous=request.previous), began))


def _runs_again(client: Client, request: LogRequest) -> bool:
    """Then the current log is a new run's, and says nothing about the death."""
    try:
        pod = client.get(Query(POD, request.namespace, request.pod))
    except ClusterError:
        return False
    return isinstance(pod, Pod) and any(
        container.spec.name == request.container
        and container.state == "running"
        and container.restarts >= request.deaths
        for container in pod.containers
    )


def _excerpt(client: Client, request: LogRequest, *, previous: bool) -> LogExcerpt:
    nothing = LogExcerpt(request.pod, request.container)
    try:
        lines = _lines_asked_for(client, request, previous)
    except ClusterError as error:
        if status_of(error) == 403:
            raise
        return nothing._replace(missing=f"missing ({error})")
    if lines and is_gone(lines[0]):
        return nothing._replace(missing="missing (the node no longer has it)")
    return excerpt_of(request, lines)


def excerpt_of(request: LogRequest, lines: list[str]) -> LogExcerpt:
    excerpt = LogExcerpt(request.pod, request.container)
    try:
        shown = wanted_lines(request, lines, _LONGEST_FILTERING)
    except TooSlow as error:
        return excerpt._replace(missing=f"not shown: {error}")
    if shown := shown if request.with_start else shown[-request.tail :]:
        return excerpt._replace(lines=tuple(shown))
    return excerpt._replace(missing="no line matches the filter" if lines else WROTE_NOTHING)


def wanted_lines(request: LogRequest, lines: Iterable[str], seconds: float = inf) -> list[str]:
    until = time.monotonic() + seconds

    def has(pattern: str, line: str) -> bool:
        if time.monotonic() > until:
            raise too_slow(pattern)
        return matches(pattern, line[:_SEARCHED])

    if request.skip_regex:
        lines = [line for line in lines if not has(request.skip_regex, line)]
    return [line for line in lines if not request.regex or has(request.regex, line)]


def _lines_asked_for(client: Client, request: LogRequest, previous: bool) -> list[str]:
    is_filtered = request.regex or request.skip_regex
    wanted = max(request.tail, _FILTERED_TAIL) if is_filtered else request.tail
    lines = _last_lines(client, request, wanted, previous=previous)
    if request.with_start and (len(lines) >= wanted or lines[:1] == [UNREAD]):
        start = []
        with suppress(ClusterError):  # the end is worth having without it
            start = _lines(_body(client, request, previous, limitBytes=_BYTES_OF_START))[:-1]
        # A line that both reads have is shown once.
        start = list(takewhile(lambda line: line != lines[0], start))
        return [*start, UNREAD, *(line for line in lines if line != UNREAD)]
    return lines


def _last_lines(client: Client, request: LogRequest, most: int, *, previous: bool) -> list[str]:
    """The server's limit cuts off a log's end, so fewer lines are asked for until they fit."""
    count = most
    while True:
        body = _body(client, request, previous, tailLines=count, limitBytes=_MOST_BYTES)
        lines = _lines(body)
        if len(body) < _MOST_BYTES:
            return lines if count == most else [UNREAD, *lines]
        if count == 1:
            return [UNREAD, f"{_without_last_word(lines[0])} …"]
        count = max(min(count // 4, len(lines) // 2), 1)


def _body(client: Client, request: LogRequest, previous: bool, **limits: int) -> bytes:
    parameters = {"container": request.container, "previous": str(previous).lower()}
    parameters |= {name: str(limit) for name, limit in limits.items()}
    return client.body(log_path(request.namespace, request.pod), parameters, "*/*")


def _lines(body: bytes) -> list[str]:
    lines = body.decode(errors="replace").removesuffix("\n").split("\n") if body else []
    return [line.removesuffix("\r") for line in lines]


def _without_last_word(line: str) -> str:
    """It may be half of a secret, which masking would not know."""
    return line[:LONGEST_UNMASKED].rsplit(" ", 1)[0]


def is_gone(log: str) -> bool:
    return _NO_LOG.match(log) is not None


def log_path(namespace: str, pod: str) -> str:
    return f"{path_of(Query(POD, namespace))}/{quote(pod, safe='')}/log"


class Follower:
    """One container's output from a given moment, across its restarts and broken streams."""

    def __init__(self, request: LogRequest, since: float) -> None:
        self.request, self.since = request, since
        self.restarts = 0  # these three are set by the engine
        self.running = True
        self.finished = False
        self.failure: ClusterError | None = None  # why it cannot be opened just now
        self.throttle = Throttle()
        self._may_have_restarted = False
        self._restarts_read = 0
        self._drained = -1  # the run that had ended when it was last read
        self._mark = (float(int(since)), "")  # the last line's second, and its nanoseconds

    def run(self, reader: Reader) -> None:
        try:
            reader.repeat(lambda: self._catch_up(reader), 0.5)
        except TooSlow as error:
            reader.post(Printed((f"… no longer followed: {error}",)))
        reader.post(Loaded(None, reader.client.now()))

    def _catch_up(self, reader: Reader) -> bool:
        finished, running, restarts = self.finished, self.running, self.restarts
        # Between two streams, a new run's lines would hide the old one's last.
        if restarts > self._restarts_read or self._may_have_restarted:
            self._restarts_read = restarts
            self._may_have_restarted = isinstance(self._read(reader, previous=True), Unreachable)
        if not self._may_have_restarted and (running or restarts != self._drained):
            error = self._read(reader, previous=False)
            self._may_have_restarted = not error or _is_trouble(error)
            if not error:
                self._drained = -1 if running else restarts
        return self.finished and (finished or restarts == self.restarts)

    def _read(self, reader: Reader, *, previous: bool) -> ClusterError | None:
        parameters = {
            "container": self.request.container,
            "previous" if previous else "follow": "true",
            "timestamps": "true",
            "sinceTime": datetime.fromtimestamp(self._mark[0], UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        already = self._mark  # sinceTime has whole seconds, so each read repeats some lines
        stream = None
        try:
            stream = reader.client.transport.stream(
                log_path(self.request.namespace, self.request.pod),
                parameters,
                accept="*/*",
                timeout=_QUIET_CONTAINER,
            )
            self.failure = None
            for lines in _split(reader.hold(stream).chunks()):
                self._deliver(self._new(lines, already), reader)
                reader.sleep(0 if self.finished else len(lines) / _MOST_READ_A_SECOND)
        except ClusterError as error:
            if status_of(error) == 403:
                raise
            if stream is None and _is_trouble(error):
                self.failure = error
            reader.sleep(time_asked_for(error))
            return error
        return None

    def _deliver(self, lines: Iterator[str], reader: Reader) -> None:
        wanted = wanted_lines(self.request, lines)
        if shown := self.throttle.admit(wanted, reader.client.now()):
            reader.post(Printed(shown))

    def _new(self, lines: list[str], already: tuple[float, str]) -> Iterator[str]:
        for line in lines:
            if stamp := _STAMP.match(line):
                moment = (as_time(stamp[1] + stamp[3]) or 0, (stamp[2] or "").ljust(9, "0"))
                if moment > already:
                    self._mark = max(self._mark, moment)
                    yield line[stamp.end() :]


def _is_trouble(error: ClusterError | None) -> bool:
    """400 and 404 are the node's answers for a run that has not begun, or has gone."""
    return error is not None and status_of(error) not in (400, 404)


def _split(chunks: Iterator[bytes]) -> Iterator[list[str]]:
    pending = ""
    for text in iterdecode(chunks, "utf-8", "replace"):
        *lines, pending = (pending + text).split("\n")
        pending = clip(pending, LONGEST_UNMASKED)
        yield [clip(line.removesuffix("\r"), LONGEST_UNMASKED) for line in lines]
    if pending:
        yield [pending]
