"""What a label selector can be meant for: pods, and the templates that make them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ciwait.model.kinds import (
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    REPLICA_SET,
    REPLICATION_CONTROLLER,
    STATEFUL_SET,
    Kind,
    Query,
)
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.shapes import Json, as_map, as_maps, as_text, dig
from ciwait.rules.kinds.deployment import speaks_for
from ciwait.rules.kinds.table import is_custom
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.backends import is_route

SERVERS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
_DEEPEST = 6  # where in a custom resource's spec a template is looked for


class PodTemplate(NamedTuple):
    owner: Obj
    labels: Mapping[str, str]
    spec: Json

    @property
    def scaled_to_zero(self) -> bool:
        return self.owner.spec.get("replicas") == 0

    @property
    def runs_to_an_end(self) -> bool:
        return self.owner.group == JOB.group


class Templates(NamedTuple):
    found: Sequence[PodTemplate]
    complete: bool  # false if some may not be read


def live(pods: Iterable[Obj]) -> list[Pod]:
    return [pod for pod in pods if isinstance(pod, Pod) and not (pod.deleting or pod.finished)]


def templates_of(obj: Obj) -> Iterator[PodTemplate]:
    if isinstance(obj, Pod):
        yield PodTemplate(obj, obj.labels, {})
        return
    for labels, spec in _labels_and_specs(obj.spec, _DEEPEST):
        yield PodTemplate(obj, {key: as_text(value) for key, value in labels.items()}, spec)


def _labels_and_specs(value: Json, depth: int) -> Iterator[tuple[Json, Json]]:
    for key, item in value.items():
        if key == "podLabels":
            yield as_map(item), {}
        elif key == "podMetadata":
            yield as_map(dig(item, "labels")), {}
        elif key.lower().endswith(("template", "templatespec")) and key != "jobTemplate":
            yield as_map(dig(item, "metadata", "labels")), as_map(dig(item, "spec"))
            if depth and not dig(item, "spec", "containers"):  # it may wrap the pod's
                yield from _labels_and_specs(as_map(item), depth - 1)
        elif depth:
            for child in [item] if isinstance(item, dict) else as_maps(item):
                yield from _labels_and_specs(child, depth - 1)


def templates_at_hand(namespace: str, scene: Scene, name: str = "") -> Iterator[PodTemplate]:
    """Of the workloads that the run reads anyway."""
    for workload in scene.snapshot.at_hand(SERVERS.__contains__, namespace, name):
        yield from templates_of(workload)


def all_templates(namespace: str, scene: Scene) -> Templates:
    """Lists the namespace's workloads, so it is only for when something looks wrong."""
    snapshot = scene.snapshot
    answers = [snapshot.find(Query(kind, namespace)) for kind in (*SERVERS, JOB, CRON_JOB)]
    owners = [obj for answer in answers for obj in answer or ()]
    for kind in (REPLICA_SET, REPLICATION_CONTROLLER):
        found = snapshot.find_if_allowed(Query(kind, namespace)) or ()
        owners += (obj for obj in found if not speaks_for(obj) and not _is_superseded(obj, found))
    owners += snapshot.at_hand(_may_make_pods, namespace)
    templates = [template for obj in owners if not obj.deleting for template in templates_of(obj)]
    return Templates([each for each in templates if each.labels], None not in answers)


def operator_may_act(scene: Scene) -> bool:
    """A custom resource of the run can pass before its operator has acted, in any namespace."""
    return bool(scene.snapshot.at_hand(_may_make_pods, ""))


def _is_superseded(replica_set: Obj, others: Sequence[Obj]) -> bool:
    """An Argo Rollout, for one, keeps the empty ReplicaSets of its earlier versions."""
    if not replica_set.owner or replica_set.spec.get("replicas") != 0:
        return False
    return any(other.owner == replica_set.owner and other.spec.get("replicas") for other in others)


def _may_make_pods(kind: Kind) -> bool:
    return is_custom(kind.group) and not is_route(kind)
