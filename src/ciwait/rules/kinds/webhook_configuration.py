"""Admission webhooks are ready once the API server can call them."""

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.kinds import ENDPOINT_SLICE, SERVICE
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.query import Query
from ciwait.model.shapes import as_map, as_maps, as_text, dig
from ciwait.rules.kinds.record import KindRules
from ciwait.rules.scene import Scene


def _status(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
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


RULES = KindRules(status=_status)
