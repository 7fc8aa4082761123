"""All that the loop asks of a cluster. Tests put a cluster in memory behind it."""

from collections.abc import Callable
from typing import Protocol

from ciwait.kube.clocks import Stopwatch
from ciwait.kube.discovery import StatusSchemaRead
from ciwait.kube.http.transport import Transport
from ciwait.kube.watch.client import Client
from ciwait.kube.watch.feed import Feed
from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.threads import Threads
from ciwait.kube.watch.updates import Refused, Update
from ciwait.model.errors import ClusterError

# Shared by every cluster. Other reads are few, since whatever starts them counts them.
_FEED_THREADS = Threads()


class Read(Protocol):
    """One thing to read, such as a `Feed`. It does not run on the loop's thread."""

    def run(self, reader: Reader) -> None: ...


class Reading(Protocol):
    """A read that is under way."""

    @property
    def progress_at(self) -> float: ...

    def stop(self) -> None:
        """It reports nothing more that counts."""
        return

    def hang_up(self) -> None:
        """It then resumes on a new connection."""
        return


class ClusterApi(Protocol):
    context: str
    namespace: str
    server: str
    names_a_namespace: bool = False  # in its context

    @property
    def has_worked(self) -> bool: ...

    @property
    def server_start(self) -> float:
        """The server's Unix time at the run's start."""

    def start(
        self, read: Read, post: Callable[[Update], None], *, has_worked: bool = False
    ) -> Reading:
        """`has_worked`: this very read has, so a refusal is news."""

    def allow_until(self, deadline: float) -> None:
        """A request may take longer while there is more time left."""
        return

    def holdup(self) -> str:
        """Why requests cannot be sent yet, if so."""
        return ""

    def drop_idle_connections(self) -> None:
        """They may have been frozen silently."""
        return

    def close(self) -> None:
        """Ends a login that is under way."""
        return


class RealApi:
    def __init__(
        self, transport: Transport, stopwatch: Stopwatch, names_a_namespace: bool = False
    ) -> None:
        self.names_a_namespace = names_a_namespace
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
        reader.start(_FEED_THREADS if isinstance(read, Feed | StatusSchemaRead) else None)
        return reader

    def allow_until(self, deadline: float) -> None:
        self._client.deadline = deadline

    def holdup(self) -> str:
        return self._transport.holdup()

    def drop_idle_connections(self) -> None:
        self._transport.drop_idle_connections()

    def close(self) -> None:
        self._transport.close()


class Unconnected(ClusterApi, Reading):
    """A cluster that cannot be connected to. Each read says why, should anything need one."""

    namespace, server = "default", ""
    has_worked = False
    server_start = progress_at = 0.0

    def __init__(self, context: str, error: ClusterError) -> None:
        self.context, self._error = context, error

    def start(
        self, read: Read, post: Callable[[Update], None], *, has_worked: bool = False
    ) -> Reading:
        post(Refused(self._error))
        return self
