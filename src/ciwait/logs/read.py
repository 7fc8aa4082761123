"""Reads the end of a container's log."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from math import inf
from urllib.parse import quote

from ciwait.expr.patterns import matches, too_slow
from ciwait.expr.time_limit import TooSlow
from ciwait.kube.watch.client import Client, path_of
from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.updates import Loaded
from ciwait.model.errors import ClusterError, status_of
from ciwait.model.kinds import POD, Query
from ciwait.model.pods import Pod
from ciwait.model.questions import UNREAD, WROTE_NOTHING, LogExcerpt, LogRequest
from ciwait.model.text import LONGEST_UNMASKED

_MOST_BYTES = 8 << 20
_BYTES_OF_START = 32 << 10
_SEARCHED = 2000  # characters of a line, by a user's regex
_LONGEST_FILTERING = 2  # seconds, since a diagnosis does not wait long for a log
_FILTERED_TAIL = 1000  # lines to look through for those that match
# The kubelet can answer 200 with one of these as the body.
_NO_LOG = re.compile(r"unable to retrieve container logs|failed to try resolving symlinks")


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


@dataclass(frozen=True, slots=True)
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
