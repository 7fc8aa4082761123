"""A claim that cannot be bound, because its StorageClass does not exist."""

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.kinds import STORAGE_CLASS, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_text
from ciwait.rules.pods.faults.attempts import RETRY, attempts_in, by_status, weighed
from ciwait.rules.pods.messages import is_missing_class
from ciwait.rules.scene import Scene


def missing_class(claim: Obj, holds_up: Obj, wait: Wait, scene: Scene) -> Fault | None:
    """It may heal: the class may come, or a volume that was made by hand and bears its name."""
    name = as_text(claim.spec.get("storageClassName"))
    if not name or claim.spec.get("volumeName") or claim.status.get("phase") != "Pending":
        return None
    classes = scene.snapshot.find(Query(STORAGE_CLASS, "", name))
    attempts = attempts_in(list(filter(is_missing_class, scene.events(claim) or ())))
    if classes or (classes is None and not attempts):
        return None
    words = f'claim {claim.name} names StorageClass "{name}", which does not exist'
    outcome = "cannot be bound" if holds_up is claim else "cannot start"
    fault = Fault(Cause.MISSING_VOLUME, holds_up, words, f"{outcome}: {words}")
    if classes is not None:  # else the events may be about a class that has come since
        attempts = by_status(fault, attempts, RETRY, wait, scene)
    return weighed(fault, attempts, wait, scene)
