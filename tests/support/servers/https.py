"""A threaded HTTPS server on loopback."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    closes_within = 0.05  # it wakes this often to look

    def __init__(self, handler, key_pair, owner):
        super().__init__(("127.0.0.1", 0), handler)
        self.owner = owner
        self._tls = key_pair.server_context()
        threading.Thread(target=self.serve_forever, args=(self.closes_within,), daemon=True).start()

    def server_bind(self):
        # HTTPServer's own looks up the host's name, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def finish_request(self, request, client_address):
        # Clients hang up at any moment, the handshake included.
        with contextlib.suppress(OSError), self._tls.wrap_socket(request, server_side=True) as tls:
            super().finish_request(tls, client_address)

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def begin(self, status, headers):
        """Start a chunked reply. An empty chunk ends it."""
        self.send_response_only(status)
        for name, value in (headers | {"Transfer-Encoding": "chunked"}).items():
            self.send_header(name, value)
        self.end_headers()

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def reply(self, status, body, headers):
        self.begin(status, headers)
        if body:
            self.chunk(body)
        self.chunk(b"")
