"""Follow owner references upward from pods."""

from collections.abc import Sequence

from ciwait.model.kinds import WORKLOADS
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.rules.kinds import deployment
from ciwait.rules.scene import Scene


def by_owner(pods: Sequence[Pod]) -> list[list[Pod]]:
    groups: dict[str, list[Pod]] = {}
    for pod in pods:
        if pod.owner:
            groups.setdefault(pod.owner.uid, []).append(pod)
    return list(groups.values())


def owner_of(obj: Obj, scene: Scene) -> Obj | None:
    kind = scene.snapshot.kind_of(obj.owner.group, obj.owner.kind) if obj.owner else None
    if not obj.owner or not kind:
        return None
    owner = scene.get(kind, obj.namespace, obj.owner.name)
    return owner if owner and owner.uid == obj.owner.uid else None


def workload_of(pod: Pod, scene: Scene) -> Obj | None:
    """A Deployment speaks for its ReplicaSets."""
    if not pod.owner or (pod.owner.group, pod.owner.kind) not in WORKLOADS:
        return None
    owner = owner_of(pod, scene)
    if owner is None:
        return deployment.named_by(pod, scene)
    return owner_of(owner, scene) if deployment.speaks_for(owner) else owner
