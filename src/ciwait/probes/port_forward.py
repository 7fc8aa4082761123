"""Sends a GET through a port-forward: HTTP inside a WebSocket to the API server."""

import http.client
import io
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlsplit

from urllib3.util.ssltransport import SSLTransport
from websocket import (
    ABNF,
    WebSocket,
    WebSocketBadStatusException,
    WebSocketConnectionClosedException,
    WebSocketException,
    WebSocketTimeoutException,
)

from ciwait.kube.http import tls
from ciwait.kube.http.responses import FinalResponse
from ciwait.kube.http.transport import Transport
from ciwait.model.questions import Route
from ciwait.model.shapes import as_text
from ciwait.probes.exchange import ABOUT_AN_ANSWER, AppResponse, path_and_query, time_left
from ciwait.probes.service_proxy import NotRelayed, Obstacle, status_object

_DATA, _ERRORS = 0, 1  # a message's first byte is its channel
_PORT_BYTES = 2  # each channel begins with the port's number
_REFUSALS = {401: Obstacle.UNAUTHORIZED, 403: Obstacle.DENIED}


@contextmanager
def send_by_port_forward(
    transport: Transport, route: Route, url: str, headers: Mapping[str, str], timeout: float
) -> Iterator[AppResponse]:
    parts = urlsplit(url)
    with open_tunnel(transport, route, timeout) as tunnel:
        channel: Any = tunnel
        if parts.scheme == "https":  # unverified, as by the proxy and by the kubelet's probes
            channel = SSLTransport(channel, tls.new_context(verify=False), parts.hostname)
        connection = http.client.HTTPConnection(parts.netloc)
        connection.sock, connection.response_class = _ForHttp(channel), FinalResponse
        connection.request("GET", path_and_query(url), headers=headers)
        response = connection.getresponse()

        def read(size: int) -> bytes:
            if not (chunk := response.read1(size)) and response.length:
                raise http.client.IncompleteRead(b"")
            return chunk

        location, type_ = (response.getheader(name, "") for name in ABOUT_AN_ANSWER)
        yield AppResponse(response.status, location, type_, read)


@contextmanager
def open_tunnel(transport: Transport, route: Route, timeout: float) -> Iterator["Tunnel"]:
    deadline = time.monotonic() + timeout
    pod = f"/api/v1/namespaces/{route.namespace}/pods/{quote(route.pod)}"
    path = f"{pod}/portforward?ports={route.pod_port}"
    try:
        with transport.websocket(path, "v4.channel.k8s.io", timeout) as upgraded:
            yield Tunnel(upgraded, deadline)
    except WebSocketBadStatusException as error:
        status = error.status_code
        message = as_text(status_object(error.resp_body or b"").get("message"))
        obstacle = _REFUSALS.get(status, Obstacle.BLOCKED) if message else Obstacle.BLOCKED
        raise NotRelayed(obstacle, message or f"the upgrade was answered with {status}") from None
    except WebSocketTimeoutException:
        raise TimeoutError from None
    except WebSocketException:
        raise ConnectionError("the port-forward was closed") from None


class Tunnel:
    """The bytes to and from one port of a pod."""

    def __init__(self, upgraded: WebSocket, deadline: float) -> None:
        self._websocket, self.deadline = upgraded, deadline
        self._pending = b""
        self._to_skip = {_DATA: _PORT_BYTES, _ERRORS: _PORT_BYTES}

    def sendall(self, data: bytes) -> None:
        self._websocket.send_binary(bytes([_DATA]) + data)

    def recv(self, size: int) -> bytes:
        with suppress(EOFError, WebSocketConnectionClosedException):
            while not self._pending:
                self._pending = self._next_data()
        data, self._pending = self._pending[:size], self._pending[size:]
        return data

    def _next_data(self) -> bytes:
        self._websocket.settimeout(time_left(self.deadline))
        opcode, message = self._websocket.recv_data()
        if opcode == ABNF.OPCODE_CLOSE:
            raise EOFError
        if opcode != ABNF.OPCODE_BINARY or not message:
            return b""
        channel, skip = message[0], self._to_skip.get(message[0], 0)
        payload: bytes = message[1 + skip :]
        self._to_skip[channel] = max(skip + 1 - len(message), 0)
        if channel != _DATA and payload:
            text = payload.decode(errors="replace")
            raise ConnectionError("connection refused" if "refused" in text.lower() else text)
        return payload


class _ForHttp(io.RawIOBase):
    """As much of a socket as http.client needs."""

    def __init__(self, channel: Tunnel) -> None:
        self.sendall, self._recv = channel.sendall, channel.recv

    def readinto(self, buffer: Any) -> int:
        data = self._recv(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def close(self) -> None:
        """http.client closes a socket while its response is still being read."""
