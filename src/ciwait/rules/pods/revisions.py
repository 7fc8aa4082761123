"""Which pods are a workload's, and which of them belong to its current revision."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.kinds import CONTROLLER_REVISION, POD, REPLICA_SET, Kind
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.query import Query
from ciwait.model.shapes import as_count, as_map, as_text, dig
from ciwait.rules.kinds.workloads import partition_of, replicas_of
from ciwait.rules.scene import Scene

# A pod this much older than the run may be left from before what was just applied.
RECENT = 60

_REVISION = "deployment.kubernetes.io/revision"
_TEMPLATE_HASH = "pod-template-hash"
_REVISION_HASH = "controller-revision-hash"


@dataclass(slots=True)
class OwnedPods:
    creator: Obj  # the object that a rejected pod is reported on
    revision: str = ""
    current: list[Pod] = field(default_factory=list)
    held_back: list[Pod] = field(default_factory=list)  # below a partition
    old: list[Pod] = field(default_factory=list)
    leaving: list[Pod] = field(default_factory=list)
    ended: list[Pod] = field(default_factory=list)  # of the current revision, and replaced

    @property
    def serving(self) -> list[Pod]:
        """The pods that remain when the rollout is done."""
        return self.current + self.held_back


def pods_of(workload: Obj, scene: Scene, among: Sequence[Pod] | None = None) -> OwnedPods | None:
    """None when pods may not be read. `among` saves a read where they are at hand."""
    creator = workload
    if workload.kind == "Deployment":
        creator = current_replica_set(workload, scene) or workload
    selected = among if among is not None else _selected(POD, workload, scene)
    if selected is None:
        return None
    pods = _owned_among(selected, workload, scene)
    if workload.kind == "Job":
        return OwnedPods(workload, current=pods)
    is_current = _revision_test(workload, creator, [p for p in pods if not p.finished], scene)
    owned = OwnedPods(creator, creator.annotations.get(_REVISION, ""))
    first_updated = partition_of(workload) + as_count(dig(workload.spec, "ordinals", "start"))
    for pod in pods:
        keeps_its_name = workload.kind == "StatefulSet" and pod.deleting and pod.finalizers
        if pod.finished and not keeps_its_name:
            owned.ended += [pod] * is_current(pod)
        elif pod.deleting:
            owned.leaving.append(pod)
        elif is_current(pod):
            owned.current.append(pod)
        elif first_updated and as_count(pod.name.rpartition("-")[2]) < first_updated:
            owned.held_back.append(pod)
        else:
            owned.old.append(pod)
    return owned


def _owned_among(selected: Sequence[Obj], workload: Obj, scene: Scene) -> list[Pod]:
    pods = [pod for pod in selected if isinstance(pod, Pod)]
    if workload.kind != "Deployment":
        return [pod for pod in pods if pod.owner and pod.owner.uid == workload.uid]
    owners = {replica_set.uid for replica_set in _children(REPLICA_SET, workload, scene)}
    # Also by name, since an old ReplicaSet can be gone before its pods, or may not be read.
    return [
        pod
        for pod in pods
        if pod.owner and (pod.owner.uid in owners or deployment_name(pod) == workload.name)
    ]


def deployment_name(pod: Pod) -> str:
    """A Deployment names each ReplicaSet after itself and the template's hash."""
    suffix = "-" + pod.labels.get(_TEMPLATE_HASH, "")
    name = pod.owner.name if pod.owner and pod.owner.kind == "ReplicaSet" else ""
    return name.removesuffix(suffix) if name.endswith(suffix) else ""


def current_replica_set(deployment: Obj, scene: Scene) -> Obj | None:
    """Found by its template, as the controller does: the revision number lags with Recreate."""
    owned = _children(REPLICA_SET, deployment, scene)
    owned.sort(key=lambda replica_set: (replica_set.created or 0, replica_set.name))
    template = _template(deployment)
    for replica_set in owned:
        if _template(replica_set) == template:
            return replica_set
    revision = deployment.annotations.get(_REVISION)
    if revision and replicas_of(deployment).updated:
        return next((rs for rs in owned if rs.annotations.get(_REVISION) == revision), None)
    return None


def replica_set_in_progress(deployment: Obj) -> str:
    progressing = deployment.condition("Progressing")
    named = re.search(r'replica ?set "([^"]+)"', progressing.message, re.I) if progressing else None
    return named[1] if named else ""


def _template(obj: Obj) -> tuple[object, ...]:
    template = as_map(obj.spec.get("template"))
    labels = dict(as_map(dig(template, "metadata", "labels")))
    labels.pop(_TEMPLATE_HASH, None)
    return (labels, dig(template, "metadata", "annotations"), template.get("spec"))


def _selected(kind: Kind, workload: Obj, scene: Scene) -> Sequence[Obj] | None:
    labels = str(selector_from_spec(workload.spec.get("selector")))
    return scene.snapshot.find(Query(kind, workload.namespace, labels=labels))


def _children(kind: Kind, workload: Obj, scene: Scene) -> list[Obj]:
    selected = _selected(kind, workload, scene) or ()
    return [obj for obj in selected if obj.owner and obj.owner.uid == workload.uid]


def _revision_test(
    workload: Obj, creator: Obj, pods: Sequence[Pod], scene: Scene
) -> Callable[[Pod], bool]:
    if creator is not workload:
        return lambda pod: pod.owner is not None and pod.owner.uid == creator.uid
    if workload.kind == "Deployment":
        name = replica_set_in_progress(workload) if replicas_of(workload).updated else ""
        return lambda pod: pod.owner is not None and pod.owner.name == name
    if workload.kind == "StatefulSet":
        revision = as_text(workload.status.get("updateRevision"))
        return lambda pod: pod.labels.get(_REVISION_HASH) == revision
    if workload.kind == "DaemonSet":
        hashes = _daemon_set_hashes(workload, pods, scene)
        return lambda pod: pod.labels.get(_REVISION_HASH) in hashes
    return lambda pod: True


def _daemon_set_hashes(daemon_set: Obj, pods: Sequence[Pod], scene: Scene) -> set[str | None]:
    generation = daemon_set.annotations.get("deprecated.daemonset.template.generation")
    newest = [pod for pod in pods if pod.labels.get("pod-template-generation") == generation]
    updated = replicas_of(daemon_set).updated
    if newest or not updated:
        return {pod.labels.get(_REVISION_HASH) for pod in newest}
    # After a rollback, pods of an earlier generation are current again.
    if history := _children(CONTROLLER_REVISION, daemon_set, scene):
        latest = max(history, key=lambda revision: as_count(revision.raw.get("revision")))
        return {latest.labels.get(_REVISION_HASH)}
    live = [pod for pod in pods if not pod.deleting]
    return {pod.labels.get(_REVISION_HASH) for pod in live} if updated >= len(live) else set()
