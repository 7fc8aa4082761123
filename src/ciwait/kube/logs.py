"""Container logs: the end of a run that died, and live output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from ciwait.kube.client import Client, path_of
from ciwait.kube.reader import Reader, time_asked_for
from ciwait.kube.updates import Loaded, Printed
from ciwait.model.allowance import Allowance
from ciwait.model.errors import ClusterError, Unreachable, status_of
from ciwait.model.kinds import POD
from ciwait.model.pods import Pod
from ciwait.model.query import LogExcerpt, LogRequest, Query
from ciwait.model.shapes import as_time

LONGEST_LINE = 2000
LINES_AT_ONCE, LINES_A_SECOND = 1000, 100  # shown of each followed container
_MOST_BYTES = 4 << 20
_FILTERED_TAIL = 1000  # lines to look through for those that match
# The kubelet can answer 200 with one of these as the body.
_NO_LOG = re.compile(r"unable to retrieve container logs|failed to try resolving symlinks")
_STAMP = re.compile(r"(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.(\d+))?(Z|[+-][\d:]+) ?")
_QUIET_CONTAINER = 60
_MOST_READ_A_SECOND = 5000  # lines; a flood must not take the processor from the verdict


@dataclass(frozen=True, slots=True)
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
        lines = _tail(client, request, previous)
    except ClusterError as error:
        if status_of(error) == 403:
            raise
        return nothing._replace(missing=f"missing ({error})")
    if lines and _NO_LOG.match(lines[0]):
        return nothing._replace(missing="missing (the node no longer has it)")
    if shown := list(filter(request.shows, lines))[-request.tail :]:
        return nothing._replace(lines=tuple(shown))
    return nothing._replace(missing="no line matches the filter" if lines else "it wrote nothing")


def _tail(client: Client, request: LogRequest, previous: bool) -> list[str]:
    is_filtered = request.regex or request.skip_regex
    parameters = {
        "container": request.container,
        "previous": str(previous).lower(),
        "tailLines": str(max(request.tail, _FILTERED_TAIL) if is_filtered else request.tail),
        "limitBytes": str(_MOST_BYTES),
    }
    body = client.body(_path(request), parameters, "*/*")
    return [_text(line) for line in body.removesuffix(b"\n").split(b"\n")] if body else []


def _path(request: LogRequest) -> str:
    return f"{path_of(Query(POD, request.namespace))}/{quote(request.pod, safe='')}/log"


def _text(line: bytes) -> str:
    text = line[: LONGEST_LINE + 1].decode(errors="replace").removesuffix("\r")
    return text[:LONGEST_LINE] + "…" if len(line) > LONGEST_LINE else text


class Follower:
    """One container's output from a given moment, across its restarts and broken streams."""

    def __init__(self, request: LogRequest, since: float) -> None:
        self.request, self.since = request, since
        self.restarts = 0  # these three are set by the engine
        self.running = True
        self.finished = False
        self.failure: ClusterError | None = None  # why it cannot be opened just now
        self.allowance = Allowance(LINES_AT_ONCE, LINES_A_SECOND)
        self._may_have_restarted = False
        self._restarts_read = 0
        self._drained = -1  # the run that had ended when it was last read
        self._mark = (float(int(since)), "")  # the last line's second, and its nanoseconds

    def run(self, reader: Reader) -> None:
        reader.repeat(lambda: self._catch_up(reader), 0.5)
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
                _path(self.request), parameters, accept="*/*", timeout=_QUIET_CONTAINER
            )
            self.failure = None
            for lines in _split(reader.hold(stream).chunks()):
                self._deliver(list(filter(self.request.shows, self._new(lines, already))), reader)
                reader.sleep(len(lines) / _MOST_READ_A_SECOND)
        except ClusterError as error:
            if status_of(error) == 403:
                raise
            if stream is None and _is_trouble(error):
                self.failure = error
            reader.sleep(time_asked_for(error))
            return error
        return None

    def _deliver(self, lines: list[str], reader: Reader) -> None:
        if granted := self.allowance.take(len(lines), reader.client.now()):
            reader.post(Printed(tuple(lines[:granted])))

    def _new(self, lines: list[bytes], already: tuple[float, str]) -> Iterator[str]:
        for line in map(_text, lines):
            if stamp := _STAMP.match(line):
                moment = (as_time(stamp[1] + stamp[3]) or 0, (stamp[2] or "").ljust(9, "0"))
                if moment > already:
                    self._mark = max(self._mark, moment)
                    yield line[stamp.end() :]


def _is_trouble(error: ClusterError | None) -> bool:
    """400 and 404 are the node's answers for a run that has not begun, or has gone."""
    return error is not None and status_of(error) not in (400, 404)


def _split(chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
    pending = b""
    for chunk in chunks:
        *lines, pending = (pending + chunk).split(b"\n")
        pending = pending[: LONGEST_LINE + 1]
        yield lines
    if pending:
        yield [pending]
