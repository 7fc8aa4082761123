"""A reverse proxy in front of the API server that misbehaves on demand.

with Relay(cluster) as relay:
    kubeconfig = cluster.write_kubeconfig(via=relay)
    relay.answer(429, retry_after=1, times=3)
"""

import contextlib
import email.utils
import http.client
import json
import socket
import ssl
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support.api import eventually
from tests.support.servers.https import Handler, Server
from tests.support.servers.pki import Authority

HOP_BY_HOP = {"connection", "content-length", "date", "host", "transfer-encoding"}


@dataclass
class Request:
    method: str
    path: str  # without the relay's prefix
    query: dict
    headers: dict = field(repr=False)
    at: float  # time.monotonic()
    status: int | None = None  # once the reply has begun

    @property
    def is_watch(self):
        return self.query.get("watch") in ("1", "true")


@dataclass
class Fault:
    status: int
    body: bytes
    headers: dict
    when: Callable
    times: float
    until: float


def status_object(code, message):
    reason = "Expired" if code == 410 else http.HTTPStatus(code).phrase.replace(" ", "")
    failure = {"status": "Failure", "code": code, "reason": reason, "message": message}
    return {"kind": "Status", "apiVersion": "v1", "metadata": {}, **failure}


class Relay:
    """Passes bearer tokens on. `skew` is added to the Date header; `requests` is the log."""

    def __init__(self, cluster, *, prefix="", skew=0):
        self.cluster, self.prefix, self.skew = cluster, prefix, skew
        self.requests = []
        self._lock = threading.Lock()
        self._connections = set()
        self._faults = []
        self._refuse_until = 0
        self._trust = ssl.create_default_context(cafile=cluster.ca_file)

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="ciwait-relay-")
        authority = Authority(self._folder.name)
        self.ca_file = authority.certificate
        self._server = _Gate(_Connection, authority.issue(Path(self._folder.name, "r"), "r"), self)
        self.server = f"https://127.0.0.1:{self._server.server_port}{self.prefix}"
        return self

    def __exit__(self, *_):
        self._server.close()
        self.drop()
        self._folder.cleanup()

    def drop(self):
        """Cut every open connection, without ending its reply."""
        for connection in self._open():
            connection.cut()

    def refuse(self, seconds=float("inf")):
        """Cut every open connection, and each new one before its handshake."""
        self._refuse_until = time.monotonic() + seconds
        self.drop()

    def freeze(self):
        """Every open connection, idle or not, stays open and silent for good. New ones work."""
        for connection in self._open():
            connection.frozen = True

    def answer(self, status, *, seconds=None, times=None, when=None, retry_after=None, text=None):
        """Answer requests (those that `when(request)` picks) with a Status, or plain `text`.

        It lasts for `seconds`, for `times` requests, or until `heal`. Open watches go on: `drop`.
        """
        body = text or json.dumps(status_object(status, f"injected {status}"))
        headers = {"Content-Type": "text/plain" if text else "application/json"}
        if retry_after is not None:
            headers["Retry-After"] = str(retry_after)
        until = time.monotonic() + (seconds or float("inf"))
        fault = Fault(status, body.encode(), headers, when or bool, times or float("inf"), until)
        with self._lock:
            self._faults.append(fault)

    def expire_continue_tokens(self, times=1):
        self.answer(410, times=times, when=lambda request: "continue" in request.query)

    def expire_watches(self):
        """End every open watch with a 410 inside its stream, a frozen one too."""
        for connection in self._open():
            connection.expire()

    def heal(self):
        """Stop refusing and answering."""
        with self._lock:
            self._refuse_until, self._faults = 0, []

    def wait_for(self, picks, *, after=0):
        """The first answered request, from index `after` on, for which `picks(request)` holds."""
        return eventually(
            lambda: next((r for r in self.requests[after:] if r.status and picks(r)), None),
            "a request through the relay",
        )

    def wait_for_watch(self, resource, *, after=0):
        return self.wait_for(
            lambda r: r.is_watch and r.status == 200 and r.path.endswith(f"/{resource}"),
            after=after,
        )

    def _open(self):
        with self._lock:
            return list(self._connections)

    def _admit(self, request):
        """Log a request, and return the fault that applies to it, if any."""
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.times > 0 and request.at < fault.until and fault.when(request):
                    fault.times -= 1
                    return fault
        return None


class _Gate(Server):
    def verify_request(self, *_):
        return time.monotonic() >= self.owner._refuse_until


class _Connection(Handler):
    """A client's connection, and the one to the API server that serves it."""

    def setup(self):
        super().setup()
        self.relay, self.frozen = self.server.owner, False
        self._was_cut = threading.Event()
        self._watching = self._expired = False
        address = urlsplit(self.relay.cluster.server)
        self._upstream = http.client.HTTPSConnection(address.netloc, context=self.relay._trust)
        with self.relay._lock:
            self.relay._connections.add(self)
        if not self.server.verify_request():  # refusing began during the handshake
            self.cut()

    def finish(self):
        with self.relay._lock:
            self.relay._connections.discard(self)
        self._upstream.close()
        super().finish()

    def cut(self):
        self._was_cut.set()
        _shut(self.connection)
        _shut(self._upstream.sock)

    def expire(self):
        if self._watching:
            self._expired = True
            _shut(self._upstream.sock)

    def do_GET(self):  # noqa: N802
        self._stall_if_frozen()
        target = self.path.removeprefix(self.relay.prefix)
        url, headers = urlsplit(target), dict(self.headers)
        query = dict(parse_qsl(url.query))
        request = Request(self.command, url.path, query, headers, time.monotonic())
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        date = {"Date": email.utils.formatdate(time.time() + self.relay.skew, usegmt=True)}
        fault = self.relay._admit(request)
        if not self.path.startswith(f"{self.relay.prefix}/"):
            request.status = 404
            self.reply(404, b"404 page not found\n", date)
        elif fault:
            request.status = fault.status
            self.reply(fault.status, fault.body, fault.headers | date)
        else:
            try:
                self._upstream.request(self.command, target, body or None, _end_to_end(headers))
                self._pass_back(request, self._upstream.getresponse(), date)
            except (http.client.HTTPException, OSError, ValueError):
                self._stall_if_frozen()
                self.close_connection = True

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def _pass_back(self, request, response, date):
        self._stall_if_frozen()
        self.begin(response.status, _end_to_end(dict(response.headers)) | date)
        self._watching = request.is_watch and response.status == 200
        request.status = response.status
        if self._watching:
            self._pass_events(response)
        else:
            while data := response.read1(1 << 16):
                self._stall_if_frozen()
                self.chunk(data)
        response.close()
        self._watching = False
        if self._expired:
            event = {"type": "ERROR", "object": status_object(410, "too old resource version")}
            self.chunk(json.dumps(event).encode() + b"\n")
            self._expired = False
            self._upstream.close()
        else:
            self._stall_if_frozen()
        self.chunk(b"")

    def _pass_events(self, response):
        """Whole events only, so that an injected one never lands inside another."""
        rest = b""
        try:
            while data := response.read1(1 << 16):
                whole, newline, rest = (rest + data).rpartition(b"\n")
                if newline and not self.frozen:
                    self.chunk(whole + newline)
        except (http.client.HTTPException, OSError):
            if not self._expired:
                raise
        if self._expired:
            self.frozen = False

    def _stall_if_frozen(self):
        if self.frozen:
            self._was_cut.wait()
            raise ConnectionAbortedError


def _end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in HOP_BY_HOP}


def _shut(tls_socket):
    # SSLSocket.shutdown would drop the TLS state under the thread that is reading.
    with contextlib.suppress(OSError, TypeError):
        socket.socket.shutdown(tls_socket, socket.SHUT_RDWR)
