"""One cluster for all pytest-xdist workers, started when the first of them asks."""

import contextlib
import threading
from multiprocessing.connection import Client, Listener

from tests.support import binaries
from tests.support.cluster import Cluster
from tests.support.own_cluster import own_cluster
from tests.support.servers.control_plane import ControlPlane
from tests.support.servers.node import Node


class ClusterHost:
    """Lives in pytest's main process, which outlasts the workers."""

    def __init__(self):
        self._stack = contextlib.ExitStack()
        self._listener = self._stack.enter_context(Listener(backlog=64))
        self._starting = threading.Lock()
        self.address = self._listener.address
        self.cluster = None
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        with self._starting:
            self._stack.close()

    def _serve(self):
        answer = None
        with contextlib.suppress(OSError):
            while True:
                with self._listener.accept() as worker:
                    answer = answer or self._start()
                    worker.send(answer)

    def _start(self):
        with self._starting:
            try:
                if kubeconfig := binaries.own_kubeconfig():
                    self.cluster = self._stack.enter_context(own_cluster(kubeconfig))
                else:
                    self.cluster = self._stack.enter_context(ControlPlane()).cluster
                self._stack.enter_context(Node(self.cluster))
            except Exception as error:
                return None, str(error)
            return self.cluster.folder, None


def borrow_cluster(address):
    with Client(address) as host:
        folder, problem = host.recv()
    if problem:
        raise binaries.Unavailable(problem)
    return Cluster(folder)
