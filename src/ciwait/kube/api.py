"""All that the loop asks of a cluster. Tests put a cluster in memory behind it."""

from collections.abc import Callable
from typing import Protocol

from ciwait.kube.client import Client
from ciwait.kube.reader import Reader
from ciwait.kube.stopwatch import Stopwatch
from ciwait.kube.transport import Transport
from ciwait.kube.updates import Update


class Read(Protocol):
    """One thing to read, such as a `Feed`. It runs on a thread of its own."""

    def run(self, reader: Reader) -> None: ...


class Reading(Protocol):
    """A read that is under way."""

    progress_at: float

    def stop(self) -> None: ...

    def hang_up(self) -> None:
        """It then resumes on a new connection."""


class ClusterApi(Protocol):
    context: str
    namespace: str
    server: str

    @property
    def has_worked(self) -> bool: ...

    @property
    def server_start(self) -> float:
        """The server's Unix time at the run's start."""

    def start(
        self, read: Read, post: Callable[[Update], None], *, has_worked: bool = False
    ) -> Reading:
        """`has_worked`: this very read has, so a refusal is news."""

    def holdup(self) -> str:
        """Why requests cannot be sent yet, if so."""

    def drop_idle_connections(self) -> None: ...

    def close(self) -> None: ...


class RealApi:
    def __init__(self, transport: Transport, stopwatch: Stopwatch) -> None:
        self.context, self.namespace = transport.context, transport.namespace
        self.server = transport.server
        self._transport, self._stopwatch = transport, stopwatch
        self._client = Client(transport, stopwatch.now)

    @property
    def has_worked(self) -> bool:
        return self._client.has_worked

    @property
    def server_start(self) -> float:
        return self._stopwatch.start + self._client.clock.offset

    def start(
        self, read: Read, post: Callable[[Update], None], *, has_worked: bool = False
    ) -> Reading:
        reader = Reader(self._client, read.run, post, has_worked=has_worked)
        reader.start()
        return reader

    def holdup(self) -> str:
        return self._transport.holdup()

    def drop_idle_connections(self) -> None:
        self._transport.drop_idle_connections()

    def close(self) -> None:
        self._transport.close()
