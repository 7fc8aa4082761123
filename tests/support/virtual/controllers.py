"""Kubernetes's workload controllers, in brief. Each brings one object a step nearer its spec.

They leave out quotas, admission, ControllerRevisions and events: test those on the real server.
"""

import hashlib
import json
import math
from datetime import datetime

from tests.support import manifests
from tests.support.pods import timestamp
from tests.support.virtual.objects import merged

_REVISION = "deployment.kubernetes.io/revision"
_REVISION_HASH = "controller-revision-hash"
_ROLLING = {"type": "RollingUpdate"}
_POD = {"restartPolicy": "Always"}

DEFAULTS = {
    "Pod": {"spec": _POD, "status": {"phase": "Pending", "qosClass": "BestEffort"}},
    "Deployment": {"spec": {"replicas": 1, "progressDeadlineSeconds": 600, "strategy": _ROLLING}},
    "ReplicaSet": {"spec": {"replicas": 1}},
    "StatefulSet": {"spec": {"replicas": 1, "updateStrategy": _ROLLING}},
    "DaemonSet": {"spec": {"updateStrategy": _ROLLING}},
    "Job": {"spec": {"completions": 1, "parallelism": 1, "backoffLimit": 6}},
    "CustomResourceDefinition": {"status": manifests.conditions(Established=True)},
    "Namespace": {"status": {"phase": "Active"}},
}


def replica_set(cluster, obj):
    pods, wanted = _live(cluster, obj), obj["spec"]["replicas"]
    for _ in range(wanted - len(pods)):
        _add_pod(cluster, obj)
    for pod in sorted(pods, key=_is_ready, reverse=True)[wanted:]:
        cluster.delete(pod)
    return _report(cluster, obj, _counts(cluster, obj))


def deployment(cluster, obj):
    spec, digest = obj["spec"], _digest(obj)
    name = f"{obj['metadata']['name']}-{digest}"
    sets = [replica_set(cluster, each) for each in cluster.children(obj, "ReplicaSet")]
    old = [each for each in sets if each["metadata"]["name"] != name]
    new = next((each for each in sets if each not in old), None)
    if not spec.get("paused"):
        latest = max((int(each["metadata"]["annotations"][_REVISION]) for each in old), default=0)
        if not new:
            hashed = {"pod-template-hash": digest}
            template = merged(spec["template"], {"metadata": {"labels": hashed}})
            new = _child(obj, "apps/v1", "ReplicaSet", name, template["metadata"]["labels"])
            new["spec"] = {"replicas": 0, "template": template}
            new["spec"]["selector"] = merged(spec["selector"], {"matchLabels": hashed})
            new["spec"]["minReadySeconds"] = spec.get("minReadySeconds", 0)
            new = replica_set(cluster, cluster.create(new))
        own = int(new["metadata"].get("annotations", {}).get(_REVISION, 0))
        revised = {"metadata": {"annotations": {_REVISION: str(max(own, latest + 1))}}}
        new, obj = cluster.patch(new, revised), cluster.patch(obj, revised)
        _roll(cluster, spec, new, old)
    sets = cluster.children(obj, "ReplicaSet")
    counts = {
        key: sum(each["status"][key] for each in sets)
        for key in ("replicas", "readyReplicas", "availableReplicas")
    }
    counts["updatedReplicas"] = cluster.get(new)["status"]["replicas"] if new else 0
    enough = counts["availableReplicas"] >= spec["replicas"] - _limits(spec)[1]
    reason = "MinimumReplicasAvailable" if enough else "MinimumReplicasUnavailable"
    conditions = [_condition(cluster, obj, "Available", enough, reason)]
    conditions.append(_progress(cluster, obj, name, counts))
    _report(cluster, obj, counts | {"conditions": conditions})


def _limits(spec):
    """How many pods may be surplus, and how many unavailable."""

    def share(key, rounded):
        value = spec["strategy"].get("rollingUpdate", {}).get(key, "25%")
        return rounded(int(value[:-1]) * spec["replicas"] / 100) if "%" in str(value) else value

    if spec["strategy"]["type"] == "Recreate":
        return 0, 0
    return share("maxSurge", math.ceil), share("maxUnavailable", math.floor)


def _roll(cluster, spec, new, old):
    def scale(each, replicas):
        return replica_set(cluster, cluster.patch(each, {"spec": {"replicas": replicas}}))

    wanted, (surge, unavailable) = spec["replicas"], _limits(spec)
    if spec["strategy"]["type"] == "Recreate":
        left = [pod for each in old for pod in cluster.children(scale(each, 0), "Pod")]
        scale(new, 0 if left else wanted)
        return
    old_pods = sum(each["spec"]["replicas"] for each in old)
    new = scale(new, min(wanted, max(new["spec"]["replicas"], wanted + surge - old_pods)))
    spare = max(0, old_pods + new["status"]["availableReplicas"] - (wanted - unavailable))
    for each in sorted(old, key=lambda each: each["status"]["availableReplicas"]):
        cut = min(spare, each["spec"]["replicas"])
        scale(each, each["spec"]["replicas"] - cut)
        spare -= cut


def _progress(cluster, obj, name, counts):
    spec, before = obj["spec"], obj.get("status", {})
    known, about = _find(obj, "Progressing"), f'ReplicaSet "{name}"'

    def progressing(status, reason, message):
        return _condition(cluster, obj, "Progressing", status, reason, message)

    if spec.get("paused"):
        return progressing("Unknown", "DeploymentPaused", "Deployment is paused")
    same = about in known.get("message", "")
    was_done = same and known["reason"] == "NewReplicaSetAvailable"
    if was_done or set(counts.values()) == {spec["replicas"]}:
        return progressing(True, "NewReplicaSetAvailable", f"{about} has successfully progressed.")
    if not same or any(counts[key] > before.get(key, 0) for key in counts):
        moving = progressing(True, "ReplicaSetUpdated", f"{about} is progressing.")
        return moving | {"lastUpdateTime": timestamp(cluster.time())}
    if cluster.has_passed(_unix(known["lastUpdateTime"]) + spec["progressDeadlineSeconds"] + 1):
        return progressing(False, "ProgressDeadlineExceeded", f"{about} has timed out progressing.")
    return known


def stateful_set(cluster, obj):
    spec, name = obj["spec"], obj["metadata"]["name"]
    revision, ordered = f"{name}-{_digest(obj)}", spec.get("podManagementPolicy") != "Parallel"
    names = [f"{name}-{ordinal}" for ordinal in range(spec["replicas"])]
    pods = {pod["metadata"]["name"]: pod for pod in cluster.children(obj, "Pod")}
    for each in names:
        if each not in pods:
            _add_pod(cluster, obj, each, {_REVISION_HASH: revision})
        elif _has_ended(pods[each]):
            cluster.delete(pods[each])
        if ordered and not (each in pods and _is_available(cluster, obj, pods[each])):
            break
    else:
        for surplus in sorted(pods.keys() - names):
            cluster.delete(pods[surplus])
        partition = spec["updateStrategy"].get("rollingUpdate", {}).get("partition", 0)
        _replace_next(cluster, obj, [pods.get(each) for each in names[partition:]], revision)
    counts = _counts(cluster, obj) | {"updatedReplicas": _updated(cluster, obj, revision)}
    done = set(counts.values()) == {spec["replicas"]}
    current = revision if done else obj.get("status", {}).get("currentRevision", revision)
    counts["currentReplicas"] = _updated(cluster, obj, current)
    _report(cluster, obj, counts | {"currentRevision": current, "updateRevision": revision})


def daemon_set(cluster, obj):
    revision, generation = _digest(obj), str(obj["metadata"]["generation"])
    noted = {"deprecated.daemonset.template.generation": generation}
    obj = cluster.patch(obj, {"metadata": {"annotations": noted}})
    pods = cluster.children(obj, "Pod")
    for _ in range(cluster.nodes - len(pods)):
        labels = {_REVISION_HASH: revision, "pod-template-generation": generation}
        _add_pod(cluster, obj, labels=labels)
    if len(pods) == cluster.nodes:
        _replace_next(cluster, obj, pods, revision)
    counts = _counts(cluster, obj)
    status = {"desiredNumberScheduled": cluster.nodes, "currentNumberScheduled": counts["replicas"]}
    status |= {"numberReady": counts["readyReplicas"]}
    status |= {"numberAvailable": counts["availableReplicas"]}
    _report(cluster, obj, status | {"updatedNumberScheduled": _updated(cluster, obj, revision)})


def _replace_next(cluster, obj, pods, revision):
    """One at a time, from the last."""
    for pod in reversed(pods if obj["spec"]["updateStrategy"]["type"] != "OnDelete" else ()):
        if pod and pod["metadata"]["labels"][_REVISION_HASH] != revision:
            cluster.delete(pod)
            return
        if not (pod and _is_available(cluster, obj, pod)):
            return


def job(cluster, obj):
    spec, before = obj["spec"], obj.get("status", {})
    if ended := _find(obj, "Complete") or _find(obj, "Failed"):
        keep = spec.get("ttlSecondsAfterFinished")
        if keep is not None and cluster.has_passed(_unix(ended["lastTransitionTime"]) + keep):
            cluster.delete(obj)
        return
    pods, live = cluster.children(obj, "Pod"), _live(cluster, obj)
    failed = [pod for pod in pods if pod["status"]["phase"] == "Failed"]
    succeeded = sum(pod["status"]["phase"] == "Succeeded" for pod in pods)
    restarts = sum(status["restartCount"] for pod in live for status in _containers(pod))
    now = timestamp(cluster.time())
    status = {"startTime": before.get("startTime", now), "succeeded": succeeded}
    status["failed"] = max(len(failed), before.get("failed", 0))
    deadline = _unix(status["startTime"]) + spec.get("activeDeadlineSeconds", math.inf)
    end = None
    if succeeded >= spec["completions"]:
        end, status["completionTime"] = ("Complete", True, "CompletionsReached"), now
    elif status["failed"] > spec["backoffLimit"] or restarts >= max(spec["backoffLimit"], 1):
        end = "Failed", True, "BackoffLimitExceeded", "Job has reached the specified backoff limit"
    elif cluster.has_passed(deadline):
        end = "Failed", True, "DeadlineExceeded", "Job was active longer than specified deadline"
    if end:
        status["conditions"] = [_condition(cluster, obj, *end)]
        for pod in live:
            cluster.delete(pod)
    elif not spec.get("suspend") and cluster.has_passed(_retry_time(failed)):
        for _ in range(min(spec["parallelism"], spec["completions"] - succeeded) - len(live)):
            _add_pod(cluster, obj)
    live = _live(cluster, obj)
    cluster.replace_status(obj, status | {"active": len(live), "ready": sum(map(_is_ready, live))})


def _retry_time(failed):
    ends = (each["state"].get("terminated") for pod in failed for each in _containers(pod))
    last = max((_unix(end["finishedAt"]) for end in ends if end), default=0)
    return last + min(10 * 2 ** (len(failed) - 1), 360)


CONTROLLERS = {
    "ReplicaSet": replica_set,
    "Deployment": deployment,
    "StatefulSet": stateful_set,
    "DaemonSet": daemon_set,
    "Job": job,
}


def _child(owner, api_version, kind, name, labels):
    about = owner["metadata"]
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {"name": about["name"], "uid": about["uid"], "controller": True}
    metadata = {"name": name, "namespace": about["namespace"], "labels": labels}
    metadata["ownerReferences"] = [reference]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def _add_pod(cluster, owner, name=None, labels=None):
    name = name or f"{owner['metadata']['name']}-{cluster.version:05}"
    pod = _child(owner, "v1", "Pod", name, labels or {})
    if owner["kind"] == "Job":
        pod["metadata"]["labels"] = owner["spec"]["selector"]["matchLabels"]
    cluster.create(merged(owner["spec"]["template"], pod))


def _report(cluster, obj, status):
    generation = {"observedGeneration": obj["metadata"]["generation"]}
    return cluster.replace_status(obj, status | generation)


def _counts(cluster, owner):
    pods = _live(cluster, owner)
    counts = {"replicas": len(pods), "readyReplicas": sum(map(_is_ready, pods))}
    return counts | {"availableReplicas": sum(_is_available(cluster, owner, pod) for pod in pods)}


def _updated(cluster, owner, revision):
    labels = (pod["metadata"]["labels"] for pod in _live(cluster, owner))
    return sum(each[_REVISION_HASH] == revision for each in labels)


def _live(cluster, owner):
    pods = cluster.children(owner, "Pod")
    return [p for p in pods if "deletionTimestamp" not in p["metadata"] and not _has_ended(p)]


def _has_ended(pod):
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def _is_ready(pod):
    return _find(pod, "Ready").get("status") == "True"


def _is_available(cluster, owner, pod):
    if not _is_ready(pod) or "deletionTimestamp" in pod["metadata"]:
        return False
    since = _unix(_find(pod, "Ready")["lastTransitionTime"])
    return cluster.has_passed(since + owner["spec"].get("minReadySeconds", 0))


def _containers(pod):
    return pod["status"].get("containerStatuses", ())


def _find(obj, type_):
    conditions = obj.get("status", {}).get("conditions", ())
    return next((each for each in conditions if each["type"] == type_), {})


def _condition(cluster, obj, type_, status, reason, message=""):
    """Its times stay while nothing else of it changes."""
    made = {"type": type_, "status": str(status), "reason": reason, "message": message}
    known, now = _find(obj, type_), timestamp(cluster.time())
    times = {"lastUpdateTime": now, "lastTransitionTime": now}
    return known if made.items() <= known.items() else made | times


def _digest(obj):
    text = json.dumps(obj["spec"]["template"], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _unix(text):
    return datetime.fromisoformat(text).timestamp()
