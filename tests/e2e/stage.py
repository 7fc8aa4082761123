"""Plays scenarios on a cluster with real pods, each in a namespace of its own."""

import contextlib
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.binaries import Unavailable
from tests.support.cluster import unique
from tests.support.own_cluster import own_cluster

AT_ONCE = 28  # scenarios, which makes at most about 50 pods
# Seconds between scenarios. A kubelet that is given too many pods together reports minutes late.
START_GAP = float(os.environ.get("E2E_START_GAP") or 3)
SET_UP_PATIENCE = 240


def e2e_cluster():
    path = os.environ.get("E2E_KUBECONFIG", "")
    if not Path(path).is_file():
        raise Unavailable("Set E2E_KUBECONFIG to the kubeconfig file of a disposable cluster.")
    return own_cluster(Path(path).resolve())


class Stage:
    """A namespace, from entry to exit."""

    def __init__(self, cluster):
        self.cluster = cluster

    def __enter__(self):
        self.namespace = self.cluster.create_namespace(unique("ciwait-e2e"))
        self.kubeconfig = self.cluster.write_kubeconfig(namespace=self.namespace)
        return self

    def __exit__(self, *_):
        self.cluster.delete(f"/api/v1/namespaces/{self.namespace}")

    def apply(self, objects):
        for obj in objects:
            self.cluster.apply(obj, self.namespace)

    def list(self, api_version, kind, **query):
        return self.cluster.list(api_version, kind, self.namespace, **query)

    def pods(self, selector):
        return self.list("v1", "Pod", labelSelector=selector)

    def wait_until(self, holds):
        deadline = time.monotonic() + SET_UP_PATIENCE
        while not holds(self):
            assert time.monotonic() < deadline, f"never set up:\n{self.describe()}"
            time.sleep(1)

    def describe(self):
        return self.cluster.kubectl("get", "pods,events", kubeconfig=self.kubeconfig).stdout

    def set_up(self, scenario, release):
        """Play the scenario's past, with `release(objects)` as the way to deploy."""
        for earlier in scenario.earlier:
            release(earlier.objects)
            self.wait_until(earlier.until)

    @contextlib.contextmanager
    def meanwhile(self, scenario):
        """Play the scenario's other actors for as long as the block runs."""
        over = threading.Event()

        def play():
            for step in scenario.meanwhile:
                while not (over.is_set() or step.when(self)):
                    over.wait(1)
                if over.wait(step.delay):
                    return
                step.action(self)

        with ThreadPoolExecutor(1) as pool:
            actors = pool.submit(play)
            try:
                yield
            finally:
                over.set()
        actors.result()


@contextlib.contextmanager
def concurrently(jobs, at_once=AT_ONCE):
    """Start a mapping's functions in its order, and yield their futures under the same keys."""
    turn = threading.Lock()

    def in_turn(job):
        with turn:
            time.sleep(START_GAP)
        return job()

    pool = ThreadPoolExecutor(at_once)
    try:
        yield {key: pool.submit(in_turn, job) for key, job in jobs.items()}
    finally:
        pool.shutdown(cancel_futures=True)  # Those under way finish, and delete their namespaces.
