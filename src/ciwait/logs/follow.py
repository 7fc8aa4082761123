"""Follows a container's output, capping the lines shown without losing its last ones."""

import re
import threading
from codecs import iterdecode
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime

from ciwait.expr.time_limit import TooSlow
from ciwait.kube.watch.reader import Reader, time_asked_for
from ciwait.kube.watch.updates import Loaded, Printed
from ciwait.logs.read import log_path, wanted_lines
from ciwait.model.errors import ClusterError, Unreachable, status_of
from ciwait.model.questions import LogRequest
from ciwait.model.rate_limit import RateLimit
from ciwait.model.shapes import as_time
from ciwait.model.text import LONGEST_UNMASKED, clip, counted

LINES_AT_ONCE, LINES_A_SECOND = 1000, 100
_HELD = 100
_STAMP = re.compile(r"(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.(\d+))?(Z|[+-][\d:]+) ?")
_QUIET_CONTAINER = 60
_MOST_READ_A_SECOND = 40_000  # lines; a flood must not take the processor from the verdict


class Throttle:
    """A reader's thread admits lines, and the loop takes the rest."""

    def __init__(self) -> None:
        self.dropped = 0
        self._allowance = RateLimit(LINES_AT_ONCE, LINES_A_SECOND)
        self._held: deque[str] = deque(maxlen=_HELD)
        self._waiting = 0  # lines since the last that was shown, of which the newest are held
        self._lock = threading.Lock()

    def admit(self, lines: list[str], now: float) -> tuple[str, ...]:
        with self._lock:
            shown = [] if self._waiting else lines[: self._allowance.take(len(lines), now)]
            self._held.extend(lines[len(shown) :])
            self._waiting += len(lines) - len(shown)
            if self._held and not shown and self._allowance.has(len(self._held), now):
                self._allowance.take(len(self._held), now)
                return self._release()
            return tuple(shown)

    def rest(self) -> tuple[str, ...]:
        with self._lock:
            return self._release()

    def _release(self) -> tuple[str, ...]:
        dropped, lines = self._waiting - len(self._held), tuple(self._held)
        self.dropped += dropped
        self._waiting = 0
        self._held.clear()
        return (f"… {counted(dropped, 'more line')}", *lines) if dropped else lines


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
