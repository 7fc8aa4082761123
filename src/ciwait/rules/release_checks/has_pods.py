"""Has pods: a workload with no replicas is ready at once, but its Service then has nobody."""

import re
from collections.abc import Iterator, Mapping

from ciwait.model.causes import Cause
from ciwait.model.kinds import RELEASERS, Query, built_in
from ciwait.model.objects import HELM_RELEASE, Obj, Writer, is_controller
from ciwait.model.pods import is_workload
from ciwait.model.shapes import dig
from ciwait.rules.kinds.service import pods_behind
from ciwait.rules.release_checks.checked import Checked, names_the_service, settings_text
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity
from ciwait.rules.wiring.pod_templates import all_templates, live
from ciwait.rules.wiring.services import uses_of

# Each kind, and where it names its workload. An ordinary autoscaler never starts from zero.
_AUTOSCALERS = {("autoscaling", "HorizontalPodAutoscaler"): "scaleTargetRef"}
_SCALE_TO_ZERO = {("keda.sh", "ScaledObject"): "scaleTargetRef", **RELEASERS}
# Calls that change a part of a spec, and so leave `replicas` as somebody else set it.
_KEEP_THE_REPLICAS = ("set", "rollout", "label", "annotate")
_BY_HAND = re.compile(r"(kubectl|oc)(-edit|-patch|\.exe)?|k9s|dashboard|Mozilla|node-fetch")


def check(checked: Checked) -> Iterator[Flaw]:
    obj, scene = checked.obj, checked.scene
    is_at_zero = is_workload(obj) and obj.spec.get("replicas") == 0
    if not (checked.is_deployed and is_at_zero and checked.is_ready) or checked.wait.is_bystander:
        return
    setter = next((writer for writer in obj.writers if writer.sets_replicas), None)
    if (setter and is_controller(setter)) or _is_autoscaled(obj, scene, _SCALE_TO_ZERO):
        return
    for service in checked.services:
        if live(pods_behind(service, scene) or ()) or not (uses := _uses(service, checked)):
            continue
        text = f"has no replicas, so {service.ref} has no pods"
        if _is_meant(setter, checked):
            yield Oddity(f"{text}, as the release asks; {uses[0]}", may_be_mended=False)
        else:
            by = f"{setter.manager} scaled it to zero" if setter else "it was scaled to zero"
            why = f"{by}, and the release does not set `replicas`"
            yield Breakage(Cause.SCALED_TO_ZERO, text, text, (*uses, why), grace=0)


def _is_meant(setter: Writer | None, checked: Checked) -> bool:
    obj, deploy = checked.obj, checked.deploy
    kind = built_in(obj.kind, obj.group)
    action = deploy.action(kind, obj.namespace, obj.name) if deploy and kind else None
    if action and action.verb in _KEEP_THE_REPLICAS:
        return False
    is_this_deploys = bool(deploy and setter and setter.time >= int(deploy.began))
    if (action and action.verb == "scale") or (
        action and action.verb == "patch" and is_this_deploys
    ):
        return True
    # An apply by `kubectl --server-side` has the same manager as `kubectl scale`.
    if not obj.writers or (
        setter and (setter.is_an_apply or not _BY_HAND.fullmatch(setter.manager))
    ):
        return True
    # `kubectl scale` to zero leaves the field with no owner, and an equal value takes none.
    if HELM_RELEASE in obj.annotations:  # a chart leaves it out only for these
        return not _is_autoscaled(obj, checked.scene, _AUTOSCALERS)
    return obj.was_applied_at_zero


def _is_autoscaled(workload: Obj, scene: Scene, by: Mapping[tuple[str, str], str]) -> bool:
    for (group, name), field in by.items():
        kind = scene.snapshot.kind_of(group, name)
        for each in (
            kind and scene.snapshot.find_if_allowed(Query(kind, workload.namespace))
        ) or ():
            if dig(each.spec, field, "name") == workload.name:
                return True
    return False


def _uses(service: Obj, checked: Checked) -> list[str]:
    scene = checked.scene
    callers = (
        template.owner.ref
        for template in all_templates(service.namespace, scene).found
        if template.owner.uid != checked.obj.uid
        and not template.scaled_to_zero
        and names_the_service(settings_text(template.spec), service.name)
    )
    return [*uses_of(service, scene), *(f"{ref} calls it" for ref in callers)]
