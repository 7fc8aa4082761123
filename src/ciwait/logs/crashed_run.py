"""The end of a dead run's log, unfiltered. It is read for a verdict, and is never shown."""

from dataclasses import dataclass
from typing import NamedTuple

from ciwait.kube.watch.client import Client
from ciwait.kube.watch.reader import Reader, time_asked_for
from ciwait.kube.watch.updates import Loaded
from ciwait.logs.read import is_gone, log_path
from ciwait.model.errors import ClusterError, status_of
from ciwait.model.pods import DeadRun
from ciwait.model.shapes import as_time

LINES = 200  # a long stack trace, or a usage text
_FEWER_LINES = 5
_MOST_BYTES = 1 << 20
_PAUSES = (0.5, 2)


class _StampedLines(NamedTuple):
    began: float | None  # when the first of these lines was written
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CrashedRunRead:
    """Loads the lines, or None if the node does not have them."""

    of: DeadRun

    def run(self, reader: Reader) -> None:
        began = reader.client.now()
        for pause in _PAUSES:
            try:
                reader.post(Loaded(self._lines(reader.client), began))
                return
            except ClusterError as error:
                if status_of(error) in (401, 403):
                    raise
                reader.sleep(pause + time_asked_for(error))
        reader.post(Loaded(self._lines(reader.client), began))

    def _lines(self, client: Client) -> tuple[str, ...] | None:
        """A restart makes it the previous log, and may come at any moment."""
        current = None if self.of.has_restarted else self._log(client, previous=False)
        if current and current.lines and (current.began or 0) < self.of.ended + 1:
            return current.lines
        if previous := self._log(client, previous=True):
            return previous.lines
        return current.lines if current and not current.lines else None

    def _log(self, client: Client, *, previous: bool) -> _StampedLines | None:
        path = log_path(self.of.namespace, self.of.pod)
        for count in (LINES, _FEWER_LINES):
            parameters = {
                "container": self.of.container,
                "previous": str(previous).lower(),
                "timestamps": "true",
                "tailLines": str(count),
                "limitBytes": str(_MOST_BYTES),
            }
            try:
                body = client.body(path, parameters, "*/*")
            except ClusterError as error:
                if status_of(error) in (400, 404):  # the run has not begun, or has gone
                    return None
                raise
            if len(body) < _MOST_BYTES:  # else the limit has cut off the end
                return _parsed(body.decode(errors="replace"))
        return None


def _parsed(text: str) -> _StampedLines | None:
    if is_gone(text):
        return None
    stamped = [line.partition(" ") for line in text.split("\n") if line]
    began = as_time(stamped[0][0]) if stamped else None
    return _StampedLines(began, tuple(line for _, _, line in stamped))
