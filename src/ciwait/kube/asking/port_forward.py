"""Sends a GET through a port-forward: HTTP inside a WebSocket on the cluster's own connections."""

import base64
import http.client
import io
import os
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, cast
from urllib.parse import quote, urlsplit

from urllib3 import HTTPResponse
from urllib3.util.ssltransport import SSLTransport
from websocket import ABNF, WebSocketException, frame_buffer

from ciwait.kube import tls
from ciwait.kube.asking.exchange import MOST_BYTES, AppResponse, path_and_query, time_left
from ciwait.kube.asking.service_proxy import NotRelayed, Obstacle, status_object
from ciwait.kube.transport import Transport
from ciwait.model.questions import Route
from ciwait.model.shapes import as_text

_DATA, _ERRORS = 0, 1  # a message's first byte is its channel
_PORT_BYTES = 2  # each channel begins with the port's number
_REFUSALS = {401: Obstacle.UNAUTHORIZED, 403: Obstacle.DENIED}


@contextmanager
def send_by_port_forward(
    transport: Transport, route: Route, url: str, headers: Mapping[str, str], timeout: float
) -> Iterator[AppResponse]:
    deadline, parts = time.monotonic() + timeout, urlsplit(url)
    with closing(_upgraded(transport, route, timeout)) as upgraded:
        channel: Any = _Tunnel(upgraded, deadline)
        if parts.scheme == "https":  # unverified, as by the proxy and by the kubelet's probes
            channel = SSLTransport(channel, tls.new_context(verify=False), parts.hostname)
        connection = http.client.HTTPConnection(parts.netloc)
        connection.sock = channel
        connection.request("GET", path_and_query(url), headers=headers)
        response = connection.getresponse()

        def read(size: int) -> bytes:
            if not (chunk := response.read1(size)) and response.length:
                raise http.client.IncompleteRead(b"")
            return chunk

        yield AppResponse(response.status, response.getheader("Location", ""), read)


def _upgraded(transport: Transport, route: Route, timeout: float) -> HTTPResponse:
    pod = f"/api/v1/namespaces/{route.namespace}/pods/{quote(route.pod)}"
    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
        "Sec-WebSocket-Protocol": "v4.channel.k8s.io",
    }
    response = transport.relay(f"{pod}/portforward?ports={route.pod_port}", handshake, timeout)
    if response.status == 101:
        return response
    with closing(response):
        message = as_text(status_object(response.read(1 << 14)).get("message"))
    obstacle = _REFUSALS.get(response.status, Obstacle.BLOCKED) if message else Obstacle.BLOCKED
    raise NotRelayed(obstacle, message or f"the upgrade was answered with {response.status}")


class _Tunnel(io.RawIOBase):
    """As much of a socket as HTTP and TLS need. Its response owns the connection."""

    def __init__(self, upgraded: HTTPResponse, deadline: float) -> None:
        connection = cast("http.client.HTTPConnection", upgraded.connection)
        self._socket: socket.socket = connection.sock
        # The first frames may have been buffered together with the headers.
        self._incoming = cast("http.client.HTTPResponse", upgraded._fp).fp
        self._frames = frame_buffer(self._receive, skip_utf8_validation=True)
        self._deadline = deadline
        self._pending, self._received = b"", 0
        self._channel = _DATA
        self._to_skip = {_DATA: _PORT_BYTES, _ERRORS: _PORT_BYTES}
        self._io_refs = 0  # counted by the files that are made of a socket

    def sendall(self, data: bytes) -> None:
        frame = ABNF.create_frame(bytes([_DATA]) + data, ABNF.OPCODE_BINARY)
        self._socket.sendall(frame.format())

    def recv(self, size: int) -> bytes:
        try:
            while not self._pending:
                self._pending = self._next_data()
        except (EOFError, WebSocketException):
            return b""
        data, self._pending = self._pending[:size], self._pending[size:]
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.recv(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def close(self) -> None:
        """http.client closes a socket while its response is still being read."""

    def _decref_socketios(self) -> None:
        """Called when one of those files is closed."""

    def _next_data(self) -> bytes:
        frame = self._frames.recv_frame()
        payload = cast("bytes", frame.data)
        if frame.opcode == ABNF.OPCODE_CLOSE:
            raise EOFError
        if frame.opcode == ABNF.OPCODE_BINARY and payload:
            self._channel, payload = payload[0], payload[1:]
        elif frame.opcode != ABNF.OPCODE_CONT:
            return b""
        skip = self._to_skip.get(self._channel, 0)
        self._to_skip[self._channel], payload = max(skip - len(payload), 0), payload[skip:]
        if self._channel != _DATA and payload:
            message = payload.decode(errors="replace")
            raise ConnectionError("connection refused" if "refused" in message.lower() else message)
        return payload

    def _receive(self, size: int) -> bytes:
        self._socket.settimeout(time_left(self._deadline))
        data = self._incoming.read1(size)
        self._received += len(data)
        if not data or self._received > 4 * MOST_BYTES:
            raise EOFError
        return data
