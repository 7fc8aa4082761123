"""Deployments, ReplicaSets and pods for the speed benchmark, as their controllers leave them."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support import manifests
from tests.support.pods import LONG_AGO, timestamp

_HASH = "5d69d68664"


def in_parallel(action, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(action, items))


def _ready_pod():
    """A real kubelet's, so that its size is true to life."""
    lines = (manifests.RECORDINGS / "healthy" / "watch.jsonl").read_text().splitlines()
    return [o for line in lines if (o := json.loads(line)["object"])["kind"] == "Pod"][-1]


def _owned_by(owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"ownerReferences": [reference | {"controller": True}]}


class Fleet:
    """One namespace, on a cluster with no controllers."""

    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, cluster.create_namespace(namespace)
        model = _ready_pod()
        self._spec, self._status = model["spec"], model["status"]

    def deployment(self, name, replicas, *, ready=True, liveness=False):
        """Returns the Deployment and its pods. A liveness probe makes ciwait read their events."""
        spec = self._spec
        if liveness:
            [container] = spec["containers"]
            probed = container | {"livenessProbe": {"exec": {"command": ["true"]}}}
            spec = spec | {"containers": [probed]}
        labels = {"app": name}
        hashed = labels | {"pod-template-hash": _HASH}
        deployment = self._create("Deployment", name, labels, replicas, spec)
        replica_set = self._create(
            "ReplicaSet", f"{name}-{_HASH}", hashed, replicas, spec, _owned_by(deployment)
        )

        def pod(number):
            made = manifests.resource(
                "v1",
                "Pod",
                f"{name}-{_HASH}-{number:05}",
                labels=hashed,
                metadata=_owned_by(replica_set),
                spec=spec,
            )
            created = self.cluster.create(made, self.namespace)
            self.report_pod(created, ready=ready)
            return {key: made[key] for key in ("apiVersion", "kind")} | {
                "metadata": {key: created["metadata"][key] for key in ("name", "namespace", "uid")}
            }

        pods = in_parallel(pod, range(replicas))
        self.report_deployment(deployment, replicas if ready else 0)
        return deployment, pods

    def report_pod(self, pod, *, ready):
        status = json.loads(json.dumps(self._status))
        for condition in status["conditions"]:
            if condition["type"] in ("Ready", "ContainersReady"):
                condition["status"] = str(ready)
        for container in status["containerStatuses"]:
            container["ready"] = ready
            container["state"] = {"running": {"startedAt": timestamp(time.time() - LONG_AGO)}}
        self.cluster.patch_status(pod, status)

    def report_deployment(self, deployment, available):
        desired = deployment["spec"]["replicas"]
        status = {"observedGeneration": 1, "replicas": desired, "updatedReplicas": desired}
        status |= {"readyReplicas": available, "availableReplicas": available}
        status |= manifests.conditions(Available=available == desired)
        self.cluster.patch_status(deployment, status)

    def _create(self, kind, name, labels, replicas, pod_spec, metadata=None):
        template = {"metadata": {"labels": labels}, "spec": pod_spec}
        spec = {"replicas": replicas, "template": template}
        made = manifests.workload(kind, name, labels=labels, metadata=metadata, spec=spec)
        return self.cluster.create(made, self.namespace)
