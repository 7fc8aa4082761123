"""Drive pods by hand, with the statuses, events and logs that a kubelet would write."""

import hashlib
import time
from datetime import UTC, datetime

from tests.support import manifests

LONG_AGO = 3600


def timestamp(at=None):
    return datetime.fromtimestamp(at or time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def container_id(pod, run):
    digest = hashlib.sha256(f"{pod['metadata']['uid']}/{run}".encode()).hexdigest()
    return f"containerd://{digest}"


class Pods:
    """Methods take a pod or its name, and act on its first container unless one is named."""

    def __init__(self, cluster, namespace):
        self._cluster, self._namespace = cluster, namespace

    def create(self, name, **options):
        """A pod that has not started. The options are `manifests.pod`'s."""
        return self._cluster.create(manifests.pod(name, **options), self._namespace)

    def matching(self, selector, count=1):
        """Wait for `count` pods that are not being deleted, and return all such, oldest first."""

        def enough():
            pods = self._cluster.list("v1", "Pod", self._namespace, labelSelector=selector)
            live = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
            return len(live) >= count and live

        pods = self._cluster.eventually(enough, f"{count} pods with {selector}")
        return sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])

    def start(self, pod, *, ready=False, age=0):
        """Run every container, as of `age` seconds ago. One that had died is restarted."""
        pod, at = self._fresh(pod), self._cluster.time() - age
        statuses = _statuses(pod)
        for status in statuses:
            _run(pod, status, at)
            status["ready"] = ready
        return self._report(pod, statuses, at=at)

    def ready(self, pod):
        return self.start(pod, ready=True)

    def settle(self, pod):
        """Ready for so long that no stability period applies."""
        return self.start(pod, ready=True, age=LONG_AGO)

    def crash(self, pod, *lines, code=1, reason="Error", container=None, age=0):
        """One more run prints `lines` and exits. A pod that may not restart it ends too."""
        if lines:
            self._cluster.require_throwaway("the stand-in node's logs")
        pod, at = self._fresh(pod), self._cluster.time() - age
        statuses = _statuses(pod)
        status = _choose(statuses, container)
        _run(pod, status, at)
        self._cluster.append_log(status["containerID"], lines, at)
        _terminate(status, code, reason, at)
        policy = pod["spec"]["restartPolicy"]
        ends = policy == "Never" or (policy == "OnFailure" and code == 0)
        phase = ("Failed" if code else "Succeeded") if ends else "Running"
        return self._report(pod, statuses, phase, at)

    def succeed(self, pod, *lines):
        return self.crash(pod, *lines, code=0, reason="Completed")

    def stop(self, pod):
        """End the containers of a pod that is being deleted."""
        pod = self._fresh(pod)
        if pod["status"]["phase"] in ("Succeeded", "Failed"):
            return pod
        statuses = _statuses(pod)
        for status in statuses:
            if "running" in status["state"]:
                _terminate(status, 143, "Error", self._cluster.time())
        return self._report(pod, statuses, "Failed")

    def hold(self, pod, reason, message="", *, container=None):
        """Put a container in a waiting state, such as CrashLoopBackOff."""
        pod = self._fresh(pod)
        statuses = _statuses(pod)
        status = _choose(statuses, container)
        if "terminated" in status["state"]:
            status["lastState"] = status["state"]
        state = {"waiting": {"reason": reason, "message": message}}
        status.update(state=state, ready=False, started=False)
        return self._report(pod, statuses, "Running" if "containerID" in status else "Pending")

    def fail_pull(self, pod, error="not found", *, container=None):
        """One more failed attempt to pull the image."""
        pod = self._fresh(pod)
        status = _choose(_statuses(pod), container)
        name, image = status["name"], status["image"]
        detail = (
            f'failed to pull and unpack image "{image}": '
            f'failed to resolve reference "{image}": {image}: {error}'
        )
        self.event(pod, "Pulling", f'Pulling image "{image}"', type="Normal", container=name)
        self.event(pod, "Failed", f'Failed to pull image "{image}": {detail}', container=name)
        self.event(pod, "Failed", "Error: ErrImagePull", container=name)
        return self.hold(pod, "ErrImagePull", detail, container=name)

    def log(self, pod, *lines, container=None):
        """Print lines (text or bytes) from a container that has started."""
        self._cluster.require_throwaway("the stand-in node's logs")
        status = _choose(_statuses(self._fresh(pod)), container)
        self._cluster.append_log(status["containerID"], lines, self._cluster.time())

    def event(self, pod, reason, message, *, type="Warning", container=None, age=0):
        """Report an event. As with a kubelet, a repeat raises the count of the first."""
        self._cluster.require_throwaway("pods bound to the stand-in node")
        pod, now = self._fresh(pod), timestamp(self._cluster.time() - age)
        about = reference(pod)
        if container:
            about["fieldPath"] = f"spec.containers{{{container}}}"
        key = hashlib.sha256(repr((about, reason, message)).encode()).hexdigest()[:16]
        event = manifests.resource("v1", "Event", f"{about['name']}.{key}")
        if known := self._cluster.find(self._cluster.path(event, self._namespace)):
            return self._cluster.patch(known, {"count": known["count"] + 1, "lastTimestamp": now})
        event |= {"involvedObject": about, "reason": reason, "message": message, "type": type}
        event |= {"count": 1, "firstTimestamp": now, "lastTimestamp": now}
        event |= {"source": {"component": "kubelet"}, "reportingComponent": "kubelet"}
        return self._cluster.create(event, self._namespace)

    def _fresh(self, pod):
        """The pod as it is now, once the node has taken it: only then are its logs served."""
        name = pod if isinstance(pod, str) else pod["metadata"]["name"]

        def taken():
            found = self._cluster.get(f"/api/v1/namespaces/{self._namespace}/pods/{name}")
            spec = found["spec"]
            ours = self._cluster.throwaway and spec["schedulerName"] == manifests.SCHEDULER
            return found if spec.get("nodeName") or not ours else None

        return self._cluster.eventually(taken, f"the node to take {name}")

    def _report(self, pod, statuses, phase="Running", at=None):
        now, before = timestamp(at or self._cluster.time()), pod["status"]
        ready = str(all(status["ready"] for status in statuses))
        values = {"PodScheduled": "True", "Initialized": "True"}
        values |= {"ContainersReady": ready, "Ready": ready}
        known = {(c["type"], c["status"]): c for c in before.get("conditions", ())}
        conditions = [
            known.get((name, value), {"type": name, "status": value, "lastTransitionTime": now})
            for name, value in values.items()
        ]
        status = {"phase": phase, "startTime": before.get("startTime", now)}
        status |= {"conditions": conditions, "containerStatuses": statuses}
        return self._cluster.replace_status(pod, status)


def reference(pod):
    names = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
    return {"apiVersion": "v1", "kind": "Pod", **names}


def _statuses(pod):
    blank = {"imageID": "", "ready": False, "restartCount": 0}
    return pod["status"].get("containerStatuses") or [
        {"name": c["name"], "image": c["image"], **blank}
        | {"state": {"waiting": {"reason": "ContainerCreating"}}}
        for c in pod["spec"]["containers"]
    ]


def _choose(statuses, container):
    return next(status for status in statuses if container in (None, status["name"]))


def _run(pod, status, at):
    if "running" in status["state"]:
        return
    if "terminated" in status["state"]:
        status["lastState"] = status["state"]
    status["restartCount"] += "containerID" in status
    status["containerID"] = container_id(pod, f"{status['name']}/{status['restartCount']}")
    status.update(state={"running": {"startedAt": timestamp(at)}}, started=True)


def _terminate(status, code, reason, at):
    ended = {"exitCode": code, "reason": reason, "containerID": status["containerID"]}
    ended |= {"startedAt": status["state"]["running"]["startedAt"], "finishedAt": timestamp(at)}
    status.update(state={"terminated": ended}, ready=False, started=False)
