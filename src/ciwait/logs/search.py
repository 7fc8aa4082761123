"""Looks through every line of a container's run. Each read resumes where the last one ended."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from ciwait.expr.patterns import first_match
from ciwait.expr.time_limit import TooSlow
from ciwait.expr.wording import shorten
from ciwait.kube.watch.client import is_lasting, why_rejected
from ciwait.kube.watch.reader import Reader, time_asked_for
from ciwait.logs.read import log_path
from ciwait.model.errors import ClusterError, rejects_credentials, status_of
from ciwait.model.questions import LogScan, LogSearch
from ciwait.model.shapes import as_time

_LONGEST_READ = 15  # seconds; then others get their turn, and a dead connection is replaced
_LONGEST_LINE = 1 << 20  # a longer one is searched in parts that overlap
_OVERLAP = 1 << 12
_LAST_LINES, _LONGEST_SHOWN = 10, 500
_OUT_OF_ORDER = 1  # stdout and stderr are stamped apart
_LINES_BETWEEN_RESTS, _REST = 2000, 0.01  # a flood must leave the processor to the verdict too
_LINE = re.compile(r"^(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)) ?(.*)", re.MULTILINE)
_NO_LOG = (400, 404)  # the node's answers for a run that has not begun, or has gone


class Scanner:
    """A kubelet sends each line on its own, so little may be done for each."""

    def __init__(self, patterns: tuple[str, ...], before: LogScan) -> None:
        self._found, self._too_slow = dict(before.found), before.too_slow
        self.lines_read = 0
        self._patterns, self._before = patterns, before
        self._last: deque[tuple[str, str]] = deque(maxlen=_LAST_LINES)

    @property
    def settled(self) -> int:
        return len(self._found) + len(self._too_slow)

    def take(self, text: str) -> None:
        # What has no timestamp is not the container's, but the kubelet's own complaint.
        stamped = [(stamp, line.removesuffix("\r")) for stamp, line in _LINE.findall(text)]
        self.lines_read += len(stamped)
        self._last.extend(stamped)
        for pattern in self._patterns:
            if pattern not in self._found and pattern not in self._too_slow:
                self._search(pattern, [line for _, line in stamped])

    def _search(self, pattern: str, lines: list[str]) -> None:
        try:
            if (match := first_match(pattern, lines)) is not None:
                self._found[pattern] = shorten(match, _LONGEST_SHOWN)
        except TooSlow:
            self._too_slow += (pattern,)

    def scan(self) -> LogScan:
        before = self._before
        new = [shorten(line, _LONGEST_SHOWN) for _, line in self._last]
        last_lines = [line for line in before.last_lines if line not in new] + new
        latest = as_time(self._last[-1][0]) if self._last else None
        return replace(
            before,
            found=tuple(self._found.items()),
            too_slow=self._too_slow,
            last_lines=tuple(last_lines[-_LAST_LINES:]),
            resume_from=latest - _OUT_OF_ORDER if latest else before.resume_from,
        )


def search_log(
    search: LogSearch, before: LogScan | None, reader: Reader, *, follow: bool
) -> LogScan:
    at = reader.client.now()
    start = replace(
        before or LogScan(at), at=at, problem="", is_gone=False, credentials_rejected=False
    )
    scanner = Scanner(search.patterns, start)
    enough = scanner.settled + 1 if follow else len(search.patterns)
    stream, rested_at = None, 0
    try:
        stream = reader.client.transport.stream(
            log_path(search.namespace, search.pod),
            _parameters(search, start, follow),
            accept="*/*",
            timeout=_LONGEST_READ,
        )
        with closing(reader.hold(stream)):
            for text in _whole_lines(stream.chunks()):
                scanner.take(text)
                if not (scanner.lines_read or follow):
                    return replace(start, problem=shorten(text.strip()), is_gone=True)
                if scanner.settled >= enough or reader.client.now() > at + _LONGEST_READ:
                    return scanner.scan()
                if scanner.lines_read > rested_at + _LINES_BETWEEN_RESTS:
                    rested_at = scanner.lines_read
                    reader.sleep(_REST)
    except ClusterError as error:
        if follow and stream:
            return scanner.scan()
        reader.sleep(time_asked_for(error))
        # The 401 may be the node's, to the API server.
        if rejects_credentials(error) and (problem := why_rejected(reader.client)):
            return replace(scanner.scan(), problem=problem, credentials_rejected=True)
        status, has_just_worked = status_of(error), before is not None and not before.problem
        denied = status == 403 and is_lasting(reader.client, has_just_worked=has_just_worked)
        return replace(scanner.scan(), problem=str(error), is_gone=status in _NO_LOG, denied=denied)
    return scanner.scan() if follow else replace(scanner.scan(), complete_at=at)


def _parameters(search: LogSearch, scan: LogScan, follow: bool) -> dict[str, str]:
    parameters = {"container": search.container, "timestamps": "true"}
    if search.previous or follow:
        parameters["previous" if search.previous else "follow"] = "true"
    if scan.resume_from:
        since = datetime.fromtimestamp(scan.resume_from, UTC)
        parameters["sinceTime"] = since.strftime("%Y-%m-%dT%H:%M:%SZ")
    return parameters


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[str]:
    """Each text is one or more lines."""
    pending = b""
    for chunk in chunks:
        complete, _, pending = (pending + chunk).rpartition(b"\n")
        if complete:
            yield complete.decode(errors="replace")
        if len(pending) > _LONGEST_LINE:
            yield pending.decode(errors="replace")
            pending = pending.partition(b" ")[0][:_OVERLAP] + b" " + pending[-_OVERLAP:]
    if pending:
        yield pending.decode(errors="replace")
