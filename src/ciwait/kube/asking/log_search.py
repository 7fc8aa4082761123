"""Looks through every line of a container's run. Each read resumes where the last one ended."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import quote

from ciwait.expr.patterns import first_match
from ciwait.expr.wording import shorten
from ciwait.kube.reader import Reader, time_asked_for
from ciwait.model.errors import ClusterError, status_of
from ciwait.model.questions import LogScan, LogSearch
from ciwait.model.shapes import as_time

_LONGEST_READ = 15  # seconds; then others get their turn, and a dead connection is replaced
_LONGEST_LINE = 1 << 20  # a longer one is searched in parts that overlap
_OVERLAP = 1 << 12
_LAST_LINES, _LONGEST_SHOWN = 10, 500
_OUT_OF_ORDER = 1  # stdout and stderr are stamped apart
_MOST_A_SECOND = 200_000  # lines; a flood must leave the processor to the verdict too
_LINE = re.compile(r"^(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)) ?(.*)", re.MULTILINE)
_NO_LOG = (400, 404)  # the node's answers for a run that has not begun, or has gone


def search_log(
    search: LogSearch, before: LogScan | None, reader: Reader, *, follow: bool
) -> LogScan:
    at = reader.client.now()
    scan = replace(before, at=at, problem="", is_gone=False) if before else LogScan(at)
    enough = len(scan.found) + 1 if follow else len(search.patterns)
    is_open = False
    try:
        stream = reader.client.transport.stream(
            _path(search), _parameters(search, scan, follow), accept="*/*", timeout=_LONGEST_READ
        )
        is_open, has_lines = True, False
        with closing(reader.hold(stream)):
            for text in _whole_lines(stream.chunks()):
                # What has no timestamp is not the container's, but the kubelet's own complaint.
                if lines := _LINE.findall(text):
                    scan, has_lines = _after(lines, scan, search), True
                elif not (has_lines or follow):
                    return replace(scan, problem=shorten(text.strip()), is_gone=True)
                if len(scan.found) >= enough or reader.client.now() > at + _LONGEST_READ:
                    return scan
                reader.sleep(len(lines) / _MOST_A_SECOND)
    except ClusterError as error:
        if follow and is_open:
            return scan
        reader.sleep(time_asked_for(error))
        denied = status_of(error) == 403 and before is None
        return replace(scan, problem=str(error), is_gone=status_of(error) in _NO_LOG, denied=denied)
    return scan if follow else replace(scan, complete_at=at)


def _path(search: LogSearch) -> str:
    return f"/api/v1/namespaces/{search.namespace}/pods/{quote(search.pod, safe='')}/log"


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


def _after(stamped: list[tuple[str, str]], scan: LogScan, search: LogSearch) -> LogScan:
    lines = [line.removesuffix("\r") for _, line in stamped]
    found = dict(scan.found)
    for pattern in search.patterns:
        if pattern not in found and (line := first_match(pattern, lines)) is not None:
            found[pattern] = shorten(line, _LONGEST_SHOWN)
    latest = as_time(stamped[-1][0])
    new = [shorten(line, _LONGEST_SHOWN) for line in lines[-_LAST_LINES:]]
    last_lines = [line for line in scan.last_lines if line not in new] + new
    return replace(
        scan,
        found=tuple(found.items()),
        last_lines=tuple(last_lines[-_LAST_LINES:]),
        resume_from=latest - _OUT_OF_ORDER if latest else scan.resume_from,
    )
