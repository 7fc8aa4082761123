"""What a deploy did to a member of its release."""

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Finding
from ciwait.model.images import images_of
from ciwait.model.kinds import CONTROLLER_REVISION, DEPLOYMENT, REPLICA_SET, Query
from ciwait.model.objects import containers_of, was_written_since
from ciwait.model.pods import is_workload
from ciwait.model.records import ImageChange, Shipped
from ciwait.model.shapes import as_map, as_text
from ciwait.rules.pods.revisions import revision_number, template_in
from ciwait.rules.scene import Scene

_LATELY = 600  # as the deploy's beginning, where nobody saw that


def what_shipped(finding: Finding, scene: Scene) -> Shipped:
    obj = finding.obj
    began = int(scene.deploy.began if scene.deploy else scene.started - _LATELY)
    if (obj.created or 0) >= began:
        return Shipped("created", tuple(ImageChange(name, "", new) for name, new in images_of(obj)))
    if not was_written_since(obj, began):
        return Shipped("unchanged")
    before = _images_before(finding, began, scene) if is_workload(obj) else {}
    changes = (ImageChange(name, before.get(name, ""), new) for name, new in images_of(obj))
    return Shipped("changed", tuple(changes))


def _images_before(finding: Finding, began: float, scene: Scene) -> dict[str, str]:
    workload = finding.obj
    if any((pod.created or 0) < began for pod in finding.pods):  # it was scaled or relabelled
        return dict(images_of(workload))
    kind = REPLICA_SET if workload.kind == DEPLOYMENT.name else CONTROLLER_REVISION
    labels = str(selector_from_spec(workload.spec.get("selector")))
    found = scene.snapshot.find_if_allowed(Query(kind, workload.namespace, labels=labels)) or ()
    history = sorted(
        (r for r in found if r.owner and r.owner.uid == workload.uid), key=revision_number
    )
    earlier = [revision for revision in history[:-1] if (revision.created or 0) < began]
    containers = containers_of(as_map(template_in(earlier[-1]).get("spec"))) if earlier else ()
    return {as_text(each.get("name")): as_text(each.get("image")) for each in containers}
