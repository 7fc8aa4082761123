"""The cluster that the deploys share, and one deploy's place in it."""

import contextlib
import os
import threading
import time

from tests.support import manifests
from tests.support.api import eventually
from tests.support.pods import Pods
from tests.support.servers.node import Node

PATIENCE = 180  # for a busy machine, whose controllers have just been restarted
BEGUN = "deploying"


class QuietNode(Node):
    """A request for logs that a restart cuts off is not worth a traceback."""

    def __enter__(self):
        super().__enter__()
        self._server.handle_error = lambda *_: None
        return self


class World:
    """Restarts the API server, but never in the middle of a deploy's own write."""

    def __init__(self, plane):
        self.cluster, self._plane = plane.cluster, plane
        self.widgets = self.cluster.install_crd(manifests.crd(group="soak.example.com"))
        self.outages = []  # [began, ended] in monotonic time
        self._changed = threading.Condition()
        self._writers, self._restarting = 0, False

    @contextlib.contextmanager
    def up(self):
        with self._changed:
            self._changed.wait_for(lambda: not self._restarting)
            self._writers += 1
        try:
            yield
        finally:
            with self._changed:
                self._writers -= 1
                self._changed.notify_all()

    def restart(self, down_for):
        with self._changed:
            self._restarting = True
            self._changed.wait_for(lambda: not self._writers)
        try:
            self.outages.append([time.monotonic(), float("inf")])
            self._plane.kill_apiserver()
            time.sleep(down_for)
            self._plane.start_apiserver()
            self.outages[-1][1] = time.monotonic()
            self._plane.restart_controllers()
        finally:
            with self._changed:
                self._restarting = False
                self._changed.notify_all()


class Stage:
    """A namespace of its own, and a deploy command that ends when it is told to."""

    def __init__(self, world, gateway, folder, seed):
        self._world, self.cluster, self.widgets = world, world.cluster, world.widgets
        self.namespace = self.do(self.cluster.create_namespace, f"soak-{seed}")
        self.pods = Pods(self.cluster, self.namespace)
        self.gateway, self._pipe = gateway, folder / "exit-code"
        self.command = self._command(folder / "kubectl", is_recorded=seed % 2 == 0)
        self.again = lambda: None  # what goes on happening after the last step

    def _command(self, program, *, is_recorded):
        """It logs as kubectl does. A real one would fail of the faults meant for ciwait."""
        web = f"{self.gateway.server}/apis/apps/v1/namespaces/{self.namespace}/deployments/web"
        logged = f"I0101 00:00:00.0 1 round_trippers.go:553] PATCH {web} 200 OK in 1 milliseconds"
        program.write_text(
            f'#!/bin/sh\n[ "$1" = version ] && exit\necho {BEGUN}; read code <{self._pipe}\n'
            f"{f'echo {logged} >&2' if is_recorded else ''}\nexit $code\n"
        )
        program.chmod(0o700)
        return (program, "apply" if is_recorded else "with-its-own-client")

    def __enter__(self):
        os.mkfifo(self._pipe)
        self._exit_code = os.open(self._pipe, os.O_RDWR)
        return self

    def __exit__(self, *_):
        self._pipe.unlink()
        os.close(self._exit_code)

    def end_command(self, code):
        os.write(self._exit_code, b"%d\n" % code)

    def keep_crashing(self, pod, *lines, **death):
        """As under a kubelet. A death that an outage hid is then not the last."""
        self.again = lambda: self.do(self.pods.crash, pod, *lines, **death)
        self.again()

    def do(self, action, *args, **options):
        with self._world.up():
            return action(*args, **options)

    def create(self, obj):
        return self.do(self.cluster.create, obj, self.namespace)

    def apply(self, obj):
        return self.do(self.cluster.apply, obj, self.namespace)

    def status(self, deployment):
        path = f"/apis/apps/v1/namespaces/{self.namespace}/deployments/{deployment}"
        return self.cluster.get(path)["status"]

    def widget(self, **options):
        return self.create(manifests.custom(self.widgets, "one", **options))

    def until(self, probe, what):
        return eventually(lambda: self.do(probe) or time.sleep(1), what, PATIENCE)

    def new_pods(self, app, count=1):
        """Waits for this many pods that the node has taken and that have not started."""

        def enough():
            pods = self.cluster.list("v1", "Pod", self.namespace, labelSelector=f"app={app}")
            new = [p for p in pods if p["spec"].get("nodeName") and "startTime" not in p["status"]]
            return len(new) == count and new  # a restart can leave one too many for a moment

        return self.until(enough, f"{count} pods of {app}")
