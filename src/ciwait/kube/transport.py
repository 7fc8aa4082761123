"""GET requests to one cluster, from any thread, one attempt each.

This module is cheap to import: `connect` loads the `kubernetes` package.
"""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING

from ciwait.kube.advice import NO_FILE, advice
from ciwait.model.immutable import immutable
from ciwait.model.options import Connection
from ciwait.model.plan import NO_CLUSTER

if TYPE_CHECKING:
    from urllib3 import HTTPResponse

    from ciwait.kube.session import Session

_NO_QUERY: Mapping[str, str] = MappingProxyType({})
_JSON = "application/json"
_CHUNK = 1 << 16
LONGEST_SILENCE = 7 * 24 * 3600  # sockets overflow on much more


@immutable
class Reply:
    body: bytes
    date: float | None  # the Date header, as Unix time


class ResponseStream:
    """A response that is read as it arrives. One thread reads it, and any may close it."""

    def __init__(self, session: "Session", response: "HTTPResponse", timeout: float) -> None:
        self._session, self._response, self._timeout = session, response, timeout
        self._reading = threading.Lock()
        self._closed = False

    def chunks(self) -> Iterator[bytes]:
        try:
            while chunk := self._read():
                yield chunk
        finally:
            self.close()

    def close(self) -> None:
        self._closed = True
        if self._reading.acquire(blocking=False):
            self._response.close()
            self._reading.release()
            return
        # Closing would wait for the reader. Ending the socket wakes it, and it closes.
        # The response's own shutdown() fails through an https proxy, and wakes nobody on Windows.
        with (
            suppress(OSError, ValueError, AttributeError),  # the reader has just finished
            socket.fromfd(self._response.fileno(), socket.AF_INET, socket.SOCK_STREAM) as twin,
        ):
            twin.shutdown(socket.SHUT_RDWR)

    def _read(self) -> bytes:
        with self._reading:
            if self._closed:
                return b""
            try:
                chunk = self._response.read1(_CHUNK)
            except Exception:
                if self._closed:
                    return b""
                with self._session.explaining(self._timeout):
                    raise
            return b"" if self._closed else chunk


class Transport:
    """`timeout` is always the longest silence, not a limit on the whole answer."""

    def __init__(self, session: "Session", context: str, namespace: str) -> None:
        self._session = session
        self.context = context  # empty for a pod's service account, or for flags alone
        self.namespace = namespace
        self.server = session.server

    def get(
        self,
        path: str,
        query: Mapping[str, str] = _NO_QUERY,
        *,
        accept: str = _JSON,
        timeout: float,
    ) -> Reply:
        from ciwait.kube.failures import parse_date

        response = self._session.open(path, query, accept, timeout, gzip=True)
        with self._session.explaining(timeout):
            return Reply(response.read(), parse_date(response.headers.get("Date")))

    def stream(
        self,
        path: str,
        query: Mapping[str, str] = _NO_QUERY,
        *,
        accept: str = _JSON,
        timeout: float,
        silence: float | None = None,
    ) -> ResponseStream:
        """`silence` takes the place of `timeout` once the answer has begun."""
        # No gzip: a proxy that compresses would hold events back until its buffer fills.
        response = self._session.open(path, query, accept, timeout, gzip=False)
        if silence and response.connection and (sock := getattr(response.connection, "sock", None)):
            sock.settimeout(min(silence, LONGEST_SILENCE))
        return ResponseStream(self._session, response, silence or timeout)

    @property
    def uses_token(self) -> bool:
        """Which may expire during the run."""
        return self._session.uses_token

    def relay(self, path: str, headers: Mapping[str, str], timeout: float) -> "HTTPResponse":
        """For what the server passes on to an app: no status is taken to be the cluster's."""
        return self._session.relay(path, headers, timeout)

    def holdup(self) -> str:
        """Why requests cannot be sent yet, if so: for a deadline that falls during a login."""
        return self._session.holdup()

    def drop_idle_connections(self) -> None:
        self._session.drop_idle_connections()

    def close(self) -> None:
        """Ends a running plugin and refuses new requests. Streams are closed by their owners."""
        self._session.close()


def connect(connection: Connection, context: str | None, environ: Mapping[str, str]) -> Transport:
    """Reads the configuration and checks it. Uses no network and runs no plugin."""
    if context == NO_CLUSTER:
        from ciwait.kube.asking.runner import RunnerTransport

        return RunnerTransport(environ)
    from ciwait.kube.kubeconfig import MissingFile
    from ciwait.kube.profile import choose_profile
    from ciwait.kube.session import Session

    try:
        profile = choose_profile(connection, context, environ)
        return Transport(Session(profile, environ), profile.context, profile.namespace)
    except MissingFile as error:
        raise MissingFile(f"{error}{advice(NO_FILE, environ)}") from None
