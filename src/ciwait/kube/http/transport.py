"""GET requests to one cluster with its current credential, from any thread, one attempt each."""

import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from types import MappingProxyType
from urllib.parse import urlencode

from kubernetes.client.rest import RESTClientObject
from urllib3 import HTTPHeaderDict, HTTPResponse
from websocket import WebSocket, create_connection

from ciwait import __version__
from ciwait.kube.http.credentials import Credential, Credentials, CredentialSource, expiry_note
from ciwait.kube.http.endpoint import Endpoint, on_the_wire
from ciwait.kube.http.failures import NETWORK_ERRORS, explain_failure, explain_status, parse_date
from ciwait.model.errors import ApiError, CredentialsError, Unreachable

_NO_QUERY: Mapping[str, str] = MappingProxyType({})
_JSON = "application/json"
_CHUNK = _LARGEST_ERROR = 1 << 16
_SHORTEST_TIMEOUT = 0.001  # to the package, zero means no limit
LONGEST_SILENCE = 7 * 24 * 3600  # sockets overflow on much more


@dataclass(frozen=True, slots=True)
class Reply:
    body: bytes
    date: float | None  # the Date header, as Unix time


class ResponseStream:
    """A response that is read as it arrives. One thread reads it, and any may close it."""

    def __init__(self, transport: "Transport", response: "HTTPResponse", timeout: float) -> None:
        self._transport, self._response, self._timeout = transport, response, timeout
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
                with self._transport.explaining(self._timeout):
                    raise
            return b"" if self._closed else chunk


class Transport:
    """`timeout` is always the longest silence, not a limit on the whole answer."""

    def __init__(
        self,
        endpoint: Endpoint,
        source: CredentialSource,
        headers: Sequence[tuple[str, str]],
        context: str,
        namespace: str,
    ) -> None:
        self.context = context  # empty for a pod's service account, or for flags alone
        self.namespace, self.server = namespace, endpoint.address.url
        self._endpoint, self._credentials = endpoint, Credentials(source, endpoint.mask)
        self._headers = [("User-Agent", f"ciwait/{__version__}"), *headers]
        self._lock = threading.Lock()
        self._closed = False
        self._accepted: tuple[Credential, float] | None = None  # the latest, and when
        first = self._credentials.get() if source.is_instant else Credential()
        self._certificate, self._client = first.certificate, endpoint.client(first)

    def get(
        self,
        path: str,
        query: Mapping[str, str] = _NO_QUERY,
        *,
        accept: str = _JSON,
        timeout: float,
    ) -> Reply:
        response = self._open(path, query, accept, timeout, gzip=True)
        with self.explaining(timeout):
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
        response = self._open(path, query, accept, timeout, gzip=False)
        if silence and (sock := getattr(response.connection, "answered_on", None)):
            sock.settimeout(min(silence, LONGEST_SILENCE))
        return ResponseStream(self, response, silence or timeout)

    def _open(
        self, path: str, query: Mapping[str, str], accept: str, timeout: float, *, gzip: bool
    ) -> HTTPResponse:
        """A successful response, with its body still unread."""
        url = self.server + path + (f"?{urlencode(query)}" if query else "")
        headers = HTTPHeaderDict({"Accept": accept})
        if gzip and self._endpoint.compress:
            headers["Accept-Encoding"] = "gzip"
        credential = self._credentials.get()
        try:
            try:
                return self._send(url, headers, credential, timeout)
            except ApiError as error:
                if (
                    error.status != 401
                    or (fresh := self._credentials.get(credential)) == credential
                ):
                    raise
            return self._send(url, headers, fresh, timeout)
        except ApiError as error:
            if error.status != 401:
                raise
            refused = self._credentials.source.description
            last = self._accepted
            accepted_at = last[1] if last and last[0] == credential else None
            note = expiry_note(credential.authorization, accepted_at, time.time())
            raise ApiError(401, f"{error}, using {refused}{note}") from None

    @property
    def uses_token(self) -> bool:
        return bool(self._accepted and self._accepted[0].authorization.startswith("Bearer "))

    def relay(self, path: str, headers: Mapping[str, str], timeout: float) -> HTTPResponse:
        """Any response. A 401 renews no credential, and silence drops no connection."""
        return self._request(self.server + path, headers, self._credentials.get(), timeout)

    @contextmanager
    def websocket(self, path: str, protocol: str, timeout: float) -> Iterator[WebSocket]:
        """Raises websocket-client's errors, a refused upgrade among them."""
        credential = self._credentials.get()
        headers = [*self._headers, ("Authorization", credential.authorization)]
        # websocket-client knows fewer proxies, so it takes over a connection that is open.
        with closing(self._endpoint.client(credential)) as client:
            response = self._request(f"{self.server}/version", {}, credential, timeout, client)
            opened = getattr(response.connection, "sock", None)
            response.drain_conn()
            if opened is None:
                raise Unreachable(f"{self.server} keeps no connection open")
            yield create_connection(
                "ws" + self.server.removeprefix("http") + path,
                timeout,
                socket=opened,
                header=[f"{name}: {value}" for name, value in headers if value],
                subprotocols=[protocol],
                suppress_origin=True,
                redirect_limit=0,
            )

    @contextmanager
    def explaining(self, timeout: float) -> Iterator[None]:
        try:
            yield
        except NETWORK_ERRORS as error:
            # Whatever broke or froze this connection has probably got the idle ones too.
            self.drop_idle_connections()
            raise explain_failure(error, self._endpoint, timeout) from None

    def holdup(self) -> str:
        """Why requests cannot be sent yet, if so: for a deadline that falls during a login."""
        return self._credentials.source.holdup()

    def drop_idle_connections(self) -> None:
        """Connections in use carry on, but return to a pool that nobody draws from."""
        self._client.close()

    def close(self) -> None:
        """Ends a running plugin and refuses new requests. Streams are closed by their owners."""
        self._closed = True
        self._credentials.source.close()
        self._client.close()

    def _request(
        self,
        url: str,
        extra: Mapping[str, str],
        credential: Credential,
        timeout: float,
        client: RESTClientObject | None = None,
    ) -> HTTPResponse:
        if self._closed:
            raise Unreachable(f"the connection to {self.server} was closed")
        headers = HTTPHeaderDict([(name, on_the_wire(value)) for name, value in self._headers])
        headers.update(extra)
        headers.discard("Authorization")
        if credential.authorization:
            headers["Authorization"] = credential.authorization
        client = client or self._client_for(credential)
        limit = min(max(timeout, _SHORTEST_TIMEOUT), LONGEST_SILENCE)
        answer = client.request("GET", url, headers, _request_timeout=(limit, limit))  # type: ignore[no-untyped-call]
        response: HTTPResponse = answer.response
        return response

    def _send(
        self, url: str, headers: HTTPHeaderDict, credential: Credential, timeout: float
    ) -> HTTPResponse:
        with self.explaining(timeout):
            response = self._request(url, headers, credential, timeout)
        if 200 <= response.status < 300:
            self._accepted = (credential, time.time())
            return response
        body = b""
        with suppress(*NETWORK_ERRORS):  # the status says enough
            body = response.read(_LARGEST_ERROR)
        response.close()
        if response.status == 407:
            raise CredentialsError(f"the proxy to {self.server} wants a valid user and password")
        raise explain_status(response.status, response.headers, body, self._endpoint.mask)

    def _client_for(self, credential: Credential) -> RESTClientObject:
        with self._lock:
            if credential.certificate != self._certificate:
                self._client = self._endpoint.client(credential)
                self._certificate = credential.certificate
            return self._client
