"""Objects as a cluster reports them, and short ways to put them to the rules."""

from ciwait.model.kinds import Kind
from tests.support.world import Watcher, World, stamp

OF_THE_JOB = {"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "uid": "web-job"}]}
READY = {"conditions": [{"type": "Ready", "status": "True"}]}
QUOTA = 'pods "web-0" is forbidden: exceeded quota: team'


def obj(api_version, kind, name="web", meta=None, **fields):
    metadata = {"name": name, "namespace": "shop", "uid": f"{name}-{kind.lower()}", **(meta or {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def running(since=0):
    return {"running": {"startedAt": stamp(since)}}


def ended(code, since=0, until=1, **more):
    times = {"startedAt": stamp(since), "finishedAt": stamp(until)}
    return {"terminated": {"exitCode": code, **times, **more}}


def container(state, name="app", *, restarts=0, last=None, ready=False, **spec):
    status = {"state": state, "restartCount": restarts, "lastState": last or {}, "ready": ready}
    return {"name": name, **spec}, {"name": name, **status}


def pod(*containers, init=(), phase="Running", meta=None, status=None, **spec):
    spec = {"nodeName": "node1", **spec}
    status = {"phase": phase, **(status or {})}
    for field, statuses, pairs in (
        ("containers", "containerStatuses", containers),
        ("initContainers", "initContainerStatuses", init),
    ):
        spec[field], status[statuses] = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return obj("v1", "Pod", meta=meta, spec=spec, status=status)


def event(reason, message, at=1, about="web-pod", type_="Warning"):
    involved = {"uid": about, "fieldPath": "spec.containers{app}"}
    fields = {"reason": reason, "message": message, "type": type_, "lastTimestamp": stamp(at)}
    return obj("v1", "Event", reason, involvedObject=involved, **fields)


def job(*containers, meta=None, status=None, **options):
    own = pod(*containers, meta=OF_THE_JOB | (meta or {}), restartPolicy="Never", **options)
    return Watcher(World(obj("batch/v1", "Job", status=status or {"active": 1}), own), "Job", "web")


def watch(*objects, **keys):
    return Watcher(World(*objects), "Pod", "web", **keys)


def warned(watcher, at):
    watcher.at(at)
    return [fault.cause for _, fault in watcher.assessment.faults if not fault.quiet]


def told(watcher, at=300):
    watcher.at(at)
    diagnosis = watcher.diagnosis()
    details = (" ".join((detail.text, *detail.quoted)) for detail in diagnosis.details)
    return "\n".join((f"[{diagnosis.cause}] {diagnosis.headline}", *details))


def below(owner, name="web", created=0, **meta):
    """Metadata for an object that `owner` controls."""
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | owner["metadata"]
    times = {"creationTimestamp": stamp(created)}
    return {"name": name, "uid": f"{name}-child", "ownerReferences": [reference], **times, **meta}


def stateful_set(meta=None, **status):
    template = {"metadata": {"labels": {"app": "web"}}}
    status = {"updateRevision": "new", **status}
    return obj("apps/v1", "StatefulSet", meta=meta, spec={"template": template}, status=status)


def member(owner, revision, name="web-0", *, ready=True, **labels):
    labels = {"app": "web", "controller-revision-hash": revision, **labels}
    meta = below(owner, name, labels=labels)
    return pod(container(running(-99), ready=ready), meta=meta, status=READY if ready else {})


def shop(generation, ready=False):
    status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
    return obj("example.com/v1", "Shop", meta={"generation": generation}, status=status)


def watch_shop(*objects, **keys):
    watcher = Watcher(World(*objects), "Pod", "web", **keys)
    watcher.query = watcher.query._replace(kind=Kind("Shop", "example.com", "v1", "shops"))
    return watcher


def failed_attempts(*times, **status):
    job = obj("batch/v1", "Job", status={"failed": len(times), **status})
    pods = [
        pod(container(ended(1, at, at + 1)), phase="Failed", meta=below(job, f"try-{at}", at))
        for at in times
    ]
    return Watcher(World(job, *pods), "Job", "web")
