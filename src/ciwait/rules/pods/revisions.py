"""Which pods are a workload's, and which of them belong to its current revision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Fault
from ciwait.model.images import parse_image
from ciwait.model.kinds import POD, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Pod
from ciwait.model.shapes import Json, as_count, as_map, dig
from ciwait.rules.pods.messages import is_kill_for_an_edit
from ciwait.rules.scene import FirstValue, Scene

# A pod this much older than the run may be left from before what was just applied.
RECENT = 60

REVISION = "deployment.kubernetes.io/revision"
TEMPLATE_HASH = "pod-template-hash"
REVISION_HASH = "controller-revision-hash"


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


def deployment_name(pod: Pod) -> str:
    """A Deployment names each ReplicaSet after itself and the template's hash."""
    suffix = "-" + pod.labels.get(TEMPLATE_HASH, "")
    name = pod.owner.name if pod.owner and pod.owner.kind == "ReplicaSet" else ""
    return name.removesuffix(suffix) if name.endswith(suffix) else ""


def _selected(kind: Kind, workload: Obj, scene: Scene) -> Sequence[Obj] | None:
    labels = str(selector_from_spec(workload.spec.get("selector")))
    return scene.snapshot.find(Query(kind, workload.namespace, labels=labels))


def children(kind: Kind, workload: Obj, scene: Scene) -> list[Obj]:
    selected = _selected(kind, workload, scene) or ()
    return [obj for obj in selected if obj.owner and obj.owner.uid == workload.uid]


def revision_number(revision: Obj) -> int:
    return as_count(revision.raw.get("revision") or revision.annotations.get(REVISION))


def template_in(revision: Obj) -> Json:
    return as_map(revision.spec.get("template") or dig(revision.raw, "data", "spec", "template"))


def selected_pods(workload: Obj, scene: Scene, among: Sequence[Pod] | None) -> list[Pod] | None:
    """None when pods may not be read. `among` saves a read where they are at hand."""
    selected = among if among is not None else _selected(POD, workload, scene)
    return None if selected is None else [pod for pod in selected if isinstance(pod, Pod)]


def own_pods(workload: Obj, scene: Scene, among: Sequence[Pod] | None) -> list[Pod] | None:
    """Those of the selected pods that it owns directly."""
    pods = selected_pods(workload, scene, among)
    if pods is None:
        return None
    return [pod for pod in pods if pod.owner and pod.owner.uid == workload.uid]


def sort_by_revision(
    pods: Sequence[Pod],
    creator: Obj,
    is_current: Callable[[Pod], bool],
    *,
    blocks_its_successor: Callable[[Pod], bool] | None = None,
) -> OwnedPods:
    """A finished pod that blocks its successor counts as leaving."""
    owned = OwnedPods(creator, creator.annotations.get(REVISION, ""))
    for pod in pods:
        if pod.finished and not (blocks_its_successor and blocks_its_successor(pod)):
            if is_current(pod):
                owned.ended.append(pod)
        elif pod.deleting:
            owned.leaving.append(pod)
        elif is_current(pod):
            owned.current.append(pod)
        else:
            owned.old.append(pod)
    return owned


class Lineage(NamedTuple):
    """One container of one revision, in whichever pod."""

    owner: str
    revision: str
    container: str


def lineage(fault: Fault) -> Lineage:
    pod = fault.obj
    owner = pod.owner.uid if pod.owner else pod.uid
    return Lineage(owner, pod.labels.get(REVISION_HASH, ""), fault.container)


# How long a kubelet may take to announce that it replaces a container, and to have done so.
_TO_ANNOUNCE, _TO_REPLACE = 10, 60

_FIRST_SEEN = FirstValue[float]()


def image_not_started(pod: Pod, wait: Wait, scene: Scene) -> str | None:
    """Says which container still runs the image from before an edit, if one does."""
    for container in pod.containers:
        if container.state == "running" and _is_outdated(pod, container, wait, scene):
            old = container.image if _names_another(container) else "the one before"
            return f"image {container.spec.image} has not started; it still runs {old}"
    return None


def _is_outdated(pod: Pod, container: Container, wait: Wait, scene: Scene) -> bool:
    """A runtime may report any tag of an image, or its ID, so the name alone is not enough."""
    written = container.image_written
    if pod.generation == 1 or (pod.owner and written is None):
        return False
    differs = _names_another(container)
    if differs is False:
        return False
    if _is_being_replaced(pod, container, scene):
        return True
    if written is not None and differs and pod.generation:
        return True
    if written is not None:  # its client may only have changed a label, so this must run out
        return not scene.reached(written + (_TO_REPLACE if differs else _TO_ANNOUNCE))
    if not differs or pod.generation:
        return False
    # An old server keeps the time of a client's first write, so nothing but the name may tell.
    seen = scene.first(_FIRST_SEEN, (pod.uid, container.spec.image), scene.now)
    return not scene.reached(min(seen + _TO_ANNOUNCE, scene.deadline(wait)))


def _is_being_replaced(pod: Pod, container: Container, scene: Scene) -> bool:
    # A kill in the second that a run began is the run before's, if there was one.
    return any(
        not container.restarts or event.last > (container.started or 0)
        for event in scene.events(pod) or ()
        if event.container == container.spec.name and is_kill_for_an_edit(event)
    )


def _names_another(container: Container) -> bool | None:
    """None where the status and the spec name their images in ways that cannot be compared."""
    if not container.image or container.image.startswith("sha256:"):
        return None
    wanted, running = parse_image(container.spec.image), parse_image(container.image)
    if wanted.digest and running.digest:
        return wanted.digest != running.digest
    if wanted.digest or (running.digest and not running.tag):
        return None
    return (wanted.name, wanted.tag or "latest") != (running.name, running.tag or "latest")
