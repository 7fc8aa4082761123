"""A link to the API server on loopback that counts what it carries, and can be slow."""

import contextlib
import queue
import socket
import socketserver
import threading
import time
from urllib.parse import urlsplit


class Link(socketserver.ThreadingTCPServer):
    """It passes TLS through, so `received` counts bytes as they are on the wire."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, cluster, round_trip=0):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.upstream = ("127.0.0.1", urlsplit(cluster.server).port)
        self.server, self.ca_file = f"https://127.0.0.1:{self.server_address[1]}", cluster.ca_file
        self.round_trip, self.sizes, self.connections = round_trip, [], 0
        self.flag = f"--kubeconfig={cluster.write_kubeconfig(via=self)}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def received(self, start):
        self.sizes.clear()
        start().finish()
        return sum(self.sizes)


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        link = self.server
        link.connections += 1
        time.sleep(link.round_trip)  # TCP's own handshake
        with socket.create_connection(link.upstream) as upstream:
            threading.Thread(target=self._carry, args=(self.request, upstream, [])).start()
            self._carry(upstream, self.request, link.sizes)

    def _carry(self, source, sink, sizes):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        under_way = queue.SimpleQueue()
        sender = threading.Thread(target=_deliver, args=(under_way, sink))
        sender.start()
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sizes.append(len(data))
                under_way.put((time.monotonic() + self.server.round_trip / 2, data))
        under_way.put(None)
        sender.join()


def _deliver(under_way, sink):
    with contextlib.suppress(OSError):
        for due, data in iter(under_way.get, None):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_RDWR)
