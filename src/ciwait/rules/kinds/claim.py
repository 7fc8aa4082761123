"""A PersistentVolumeClaim, which may be bound only once a pod uses it."""

from ciwait.model.assessment import Finding, Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import CLAIM, POD, STORAGE_CLASS, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_text
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.pods.faults.setup import missing_class
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    phase = as_text(obj.status.get("phase"))
    if phase == "Bound":
        return ready("Bound")
    if phase == "Lost":
        return failed("its volume is lost", Cause.CLAIM_LOST)
    if not _binds_on_first_use(obj, scene):
        return waiting(phase or "no status yet")
    if wait.from_manifest and not _in_use(obj, scene):
        return ready("exists", note="not bound, since no pod uses it yet (WaitForFirstConsumer)")
    return waiting("Pending until a pod that uses it is scheduled (WaitForFirstConsumer)")


def _binds_on_first_use(obj: Obj, scene: Scene) -> bool:
    name = as_text(obj.spec.get("storageClassName"))
    if not name or obj.spec.get("volumeName"):
        return False
    if storage_class := scene.get(STORAGE_CLASS, "", name):
        return storage_class.raw.get("volumeBindingMode") == "WaitForFirstConsumer"
    # A namespaced role cannot read the class, but the controller says the same in an event.
    return any(event.reason == "WaitForFirstConsumer" for event in scene.events(obj) or ())


def _in_use(obj: Obj, scene: Scene) -> bool:
    if "volume.kubernetes.io/selected-node" in obj.annotations:
        return True
    pods = scene.snapshot.find(Query(POD, obj.namespace)) or ()
    return any(isinstance(pod, Pod) and obj.name in pod.claims and not pod.finished for pod in pods)


def unbound_claims(pod: Obj, scene: Scene) -> list[Obj]:
    """The scheduler does not say which they are, nor why."""
    names = pod.claims if isinstance(pod, Pod) else ()
    claims = (scene.get(CLAIM, pod.namespace, name) for name in names)
    return [claim for claim in claims if claim and claim.status.get("phase") != "Bound"]


def _with_faults(obj: Obj, verdict: Verdict, wait: Wait, scene: Scene) -> Finding:
    is_held = verdict.state == "waiting" and not obj.deleting
    fault = missing_class(obj, obj, wait, scene) if is_held else None
    return Finding(obj, wait, verdict, [fault] if fault else ())


RULES = KindRules(status=_status, with_pods=_with_faults)
