"""Small servers on loopback: one that answers from a script, and a proxy."""

import base64
import contextlib
import json
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from select import select
from urllib.parse import urlsplit


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.tls, self.connections, self.stopped = tls, 0, threading.Event()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def finish_request(self, request, client_address):
        self.connections += 1
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not self.tls:
            return super().finish_request(request, client_address)
        with self.tls.wrap_socket(request, server_side=True) as secured:
            return super().finish_request(secured, client_address)

    def handle_error(self, *_):
        """Clients hang up on purpose here."""

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class Scripted(Server):
    """Calls `script(request)` for each request, and keeps them all in `requests`."""

    def __init__(self, script, tls=None):
        self.script, self.requests = script, []
        super().__init__(Request, tls)


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append((self.path, self.headers))
        self.server.script(self)

    def do_PUT(self):
        self.do_GET()

    def do_PATCH(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()

    def answer(self, status=200, body=b"", headers=None):
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def send(self, data, *, then_hang=False):
        self.wfile.write(data)
        self.close_connection = True
        if then_hang:
            self.server.stopped.wait()

    def log_message(self, *_):
        pass


class Proxy(Server):
    """Speaks CONNECT and SOCKS5, and leads to `upstream` whatever host is asked for."""

    def __init__(self, upstream, login=None, tls=None):
        self.upstream, self.login, self.targets = urlsplit(upstream), login, []
        super().__init__(Tunnel, tls)


class Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        if not (self.socks() if self.rfile.read(1) == b"\5" else self.connect()):
            return
        address = (self.server.upstream.hostname, self.server.upstream.port)
        with socket.create_connection(address) as upstream, contextlib.suppress(OSError):
            peers = {self.request: upstream, upstream: self.request}
            while True:
                for source in select(list(peers), [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    peers[source].sendall(data)

    def connect(self):
        target = self.rfile.readline().split()[1].decode()
        headers = b"".join(iter(self.rfile.readline, b"\r\n"))
        login = self.server.login
        if login and b"Basic " + base64.b64encode(":".join(login).encode()) not in headers:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return False
        self.server.targets.append(target.rpartition(":")[0])
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return True

    def socks(self):
        self.counted()
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            accepted = (self.counted().decode(), self.counted().decode()) == self.server.login
            self.wfile.write(b"\1\0" if accepted else b"\1\1")
            if not accepted:
                return False
        by_name = self.rfile.read(4)[3] == 3
        host = self.counted().decode() if by_name else socket.inet_ntoa(self.rfile.read(4))
        self.rfile.read(2)
        self.server.targets.append(host)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return True

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])
