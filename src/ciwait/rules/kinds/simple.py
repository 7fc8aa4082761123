"""The built-in kinds whose rule takes only a few lines."""

import re

from ciwait.expr.generation import sync_failure
from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Finding, Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import ENDPOINT_SLICE, SERVICE, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_map, as_maps, as_text, dig
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene

# The controller's words: "configmaps. has 1 resource instances".
_REMAINING = re.compile(r"([\w.-]+?)\.? has \d+ resource instances")


def by_condition(obj: Obj, type_: str) -> Verdict:
    condition = obj.condition(type_)
    if condition is None:
        return waiting(f"no {type_} condition yet")
    return ready(type_) if condition.true else waiting(str(condition))


def _definition(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    names = obj.condition("NamesAccepted")
    if names and names.false:
        return failed(str(names), Cause.NAME_CONFLICT)
    return by_condition(obj, "Established")


def _api_service(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return by_condition(obj, "Available")


def _node(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    return by_condition(obj, "Ready")


def _volume(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    phase = as_text(obj.status.get("phase"))
    return ready(phase) if phase in ("Available", "Bound") else waiting(phase or "no status yet")


DEFINITION = KindRules(status=_definition)
API_SERVICE = KindRules(status=_api_service)
NODE = KindRules(status=_node)
VOLUME = KindRules(status=_volume)


def _autoscaler_status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if wait.from_manifest:
        return ready("exists")
    active = obj.condition("ScalingActive")
    if active and active.reason == "ScalingDisabled":
        return ready("scaling disabled", note="its target is scaled to zero")
    able = obj.condition("AbleToScale")
    if active is None and able and able.false:
        return waiting(str(able))
    return by_condition(obj, "ScalingActive")


def _scales(obj: Obj, other: Finding) -> bool:
    target = as_map(obj.spec.get("scaleTargetRef"))
    return (target.get("kind"), target.get("name")) == (other.obj.kind, other.obj.name)


AUTOSCALER = KindRules(status=_autoscaler_status, existence_is_enough=True, depends_on=_scales)


def _namespace_status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    phase = as_text(obj.status.get("phase"))
    return ready(phase) if phase == "Active" else waiting(phase or "no status yet")


def what_remains(obj: Obj) -> list[str]:
    """What keeps it from going, if `obj` is a terminating Namespace."""
    if obj.kind != "Namespace":
        return []
    return [condition.message for condition in obj.conditions if condition.true]


def kinds_that_remain(obj: Obj) -> list[str]:
    """Such as `widgets.example.com`."""
    return _REMAINING.findall(" ".join(what_remains(obj)))


NAMESPACE_RULES = KindRules(status=_namespace_status, existence_is_enough=True)


def _disruption_budget_status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    """The generation guard has already held it until its controller saw it."""
    if failure := sync_failure(obj):
        warning = f"it allows no eviction, since its pods cannot be counted: {failure.message}"
        return ready("observed by its controller", warning=warning)
    return (
        ready("observed by its controller")
        if obj.status
        else waiting("no status yet", Cause.NO_STATUS)
    )


def _protects(obj: Obj, other: Finding) -> bool:
    selector = selector_from_spec(obj.spec.get("selector"))
    return any(selector.matches(pod.labels) for pod in other.pods)


DISRUPTION_BUDGET = KindRules(status=_disruption_budget_status, depends_on=_protects)


def _webhook_configuration_status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    unchecked = ""
    for webhook in as_maps(obj.raw.get("webhooks")):
        client, name = as_map(webhook.get("clientConfig")), as_text(webhook.get("name"))
        if not (backend := as_map(client.get("service"))):
            continue
        if not client.get("caBundle"):
            return waiting(f"webhook {name} has no caBundle yet")
        namespace, service_name = as_text(backend.get("namespace")), as_text(backend.get("name"))
        answers = _has_endpoint(namespace, service_name, scene)
        if answers is None:
            unchecked = f"the endpoints of Service {namespace}/{service_name} were not checked"
        elif not answers:
            return waiting(
                f"webhook {name}: Service {namespace}/{service_name} has no ready endpoint"
            )
    return ready("webhooks can be called", warning=unchecked)


def _has_endpoint(namespace: str, name: str, scene: Scene) -> bool | None:
    labels = f"kubernetes.io/service-name={name}"
    slices = scene.snapshot.find(Query(ENDPOINT_SLICE, namespace, labels=labels))
    if slices is None:
        return None
    for endpoint_slice in slices:
        for endpoint in as_maps(endpoint_slice.raw.get("endpoints")):
            if dig(endpoint, "conditions", "ready") is not False:  # the API reads unset as ready
                return True
    backend = scene.get(SERVICE, namespace, name)
    return backend is not None and backend.spec.get("type") == "ExternalName"


WEBHOOK_CONFIGURATION = KindRules(status=_webhook_configuration_status)
