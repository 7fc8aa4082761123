"""A stand-in for the scheduler and the kubelet. It runs no container.

It takes the pods whose schedulerName is `stand-in`; `manifests` says what it can do with them.
On a developer's own cluster it leaves them unbound and serves no logs.
"""

import collections
import contextlib
import functools
import threading
import time

import urllib3

from tests.support import manifests
from tests.support.api import Refused
from tests.support.playback import Playback, tracks
from tests.support.pods import Pods
from tests.support.servers.container_logs import LogHandler, container_statuses
from tests.support.servers.https import Server

NAME = "node1"
SCRIPTS = {
    "": lambda pods, pod: None,
    "ready": Pods.ready,
    "settled": Pods.settle,
    "succeed": Pods.succeed,
    "fail": lambda pods, pod: pods.crash(pod, "FATAL: cannot connect to database"),
}


class Node:
    def __init__(self, cluster):
        self.cluster = cluster
        self._pods = {}  # by uid, as last seen
        self._halts = {}  # by uid; set when the pod's deletion begins
        self._siblings = collections.Counter()
        self._closed = threading.Event()
        self._requests = threading.Semaphore(8)
        self._server = None

    def __enter__(self):
        if self.cluster.throwaway:
            key_pair = self.cluster.authority.issue(self.cluster.folder / "node", NAME)
            self._server = Server(LogHandler, key_pair, self)
            status = manifests.conditions(Ready=True) | {
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": self._server.server_port}},
            }
            self.cluster.create(manifests.resource("v1", "Node", NAME, status=status))
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        for halt in list(self._halts.values()):
            halt.set()
        if self._server:
            self._server.close()

    def is_running(self, pod, container_id):
        """Whether a container's run may print more. `pod` is newer than the watch may be."""
        seen = self._pods.get(pod["metadata"]["uid"])
        if not seen or self._closed.is_set():
            return False
        newest = max(pod, seen, key=lambda each: int(each["metadata"]["resourceVersion"]))
        running = (each for each in container_statuses(newest) if "running" in each["state"])
        return any(each["containerID"] == container_id for each in running)

    def _watch(self):
        ours = {"fieldSelector": f"spec.schedulerName={manifests.SCHEDULER}"}
        while not self._closed.is_set():
            try:
                listed = self.cluster.get("/api/v1/pods", **ours)
                for uid in self._pods.keys() - {pod["metadata"]["uid"] for pod in listed["items"]}:
                    self._forget(uid)
                for pod in listed["items"]:
                    self._see({"apiVersion": "v1", "kind": "Pod", **pod})
                version = listed["metadata"]["resourceVersion"]
                for event in self.cluster.watch("/api/v1/pods", resourceVersion=version, **ours):
                    if event["type"] == "DELETED":
                        self._forget(event["object"]["metadata"]["uid"])
                    elif event["type"] != "ERROR":
                        self._see(event["object"])
            except (Refused, urllib3.exceptions.HTTPError):
                self._closed.wait(0.2)

    def _forget(self, uid):
        self._pods.pop(uid, None)
        self._halts.pop(uid, threading.Event()).set()

    def _see(self, pod):
        metadata = pod["metadata"]
        uid, is_new = metadata["uid"], metadata["uid"] not in self._pods
        self._pods[uid] = pod
        halt = self._halts.setdefault(uid, threading.Event())
        if "deletionTimestamp" in metadata and not halt.is_set():
            halt.set()
            self._spawn(self._deletion(pod), self._closed)
        elif is_new:
            owner = metadata.get("ownerReferences", [metadata])[0]["uid"]
            self._spawn(self._life(pod, self._siblings[owner]), halt)
            self._siblings[owner] += 1

    def _life(self, pod, position):
        """An owner's second pod plays the recording's second, which is how a Job's retry works."""
        annotations = pod["metadata"].get("annotations", {})
        play = annotations.get(manifests.PLAY, "")
        bind = functools.partial(self._bind, pod)
        if play in SCRIPTS:
            yield 0, bind
            yield 0, lambda: SCRIPTS[play](Pods(self.cluster, pod["metadata"]["namespace"]), pod)
        else:
            track = tracks(play)[min(position, len(tracks(play)) - 1)]
            if track.pod["spec"].get("nodeName"):
                yield 0, bind
            speed = float(annotations.get(manifests.SPEED, 1))
            yield from Playback(self.cluster, pod, track, speed).steps()

    def _deletion(self, pod):
        metadata = pod["metadata"]
        due = time.time() + float(metadata.get("annotations", {}).get(manifests.LINGER, 0))
        if pod["spec"].get("nodeName"):
            this_one = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
            yield due, lambda: Pods(self.cluster, metadata["namespace"]).stop(pod)
            yield due, lambda: self.cluster.delete(pod, **this_one)

    def _bind(self, pod):
        if self.cluster.throwaway and not pod["spec"].get("nodeName"):
            metadata = {key: pod["metadata"][key] for key in ("name", "uid")}
            binding = {"metadata": metadata, "target": {"kind": "Node", "name": NAME}}
            self.cluster.request("POST", f"{self.cluster.path(pod)}/binding", binding)

    def _spawn(self, steps, halt):
        def run():
            for due, step in steps:
                while not halt.wait(max(0, due - time.time())) and not self._attempt(step, halt):
                    halt.wait(0.2)
                if halt.is_set():
                    return

        threading.Thread(target=run, daemon=True).start()

    def _attempt(self, step, halt):
        """False if the API server is down or starting, and the step should be tried again."""
        with self._requests, contextlib.suppress(urllib3.exceptions.HTTPError):
            try:
                step()
            except Refused as error:
                if error.status == 429 or error.status >= 500:
                    return False
                # The pod is gone, or an attempt whose answer was lost did the work.
                if error.status not in (404, 409) and not halt.wait(1):
                    raise
            return True
        return False
