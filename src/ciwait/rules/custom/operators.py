"""Other kinds that need a few lines more than the family table can say."""

import json
from contextlib import suppress

from ciwait.model.assessment import Verdict, failed, ready, waiting
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_map, as_maps, as_number, as_text, dig
from ciwait.rules.custom.fields import detail_of
from ciwait.rules.custom.general import judge_general
from ciwait.rules.custom.rule_builders import conditions, gave_up, static
from ciwait.rules.custom.signals import NO_STATUS, Known, generation_to_check, held_by, stale

_GLOO_STATES = {"0": "Pending", "1": "Accepted", "2": "Rejected", "3": "Warning"}
_NO_TARGET = ("SecretMissing", "SecretDeleted", "ResourceMissing", "ResourceDeleted")
# An error, as Istio's docs spell it, and by the name and number in its API.
_ISTIO_ERROR = ("error", "3")


def certificate_request(obj: Obj, known: Known) -> Verdict:
    """A request is never retried: its Certificate makes a new one."""
    for item in obj.conditions:
        refused = item.true and item.type in ("Denied", "InvalidRequest")
        if refused or (item.type == "Ready" and item.reason in ("Failed", "Denied")):
            return failed(str(item))
    verdict = conditions("Ready")(obj, known)
    return ready("issued", final=True) if verdict.state == "ready" else verdict


def external_secret(obj: Obj, known: Known) -> Verdict:
    """It is `Ready` too when it has found nothing to write to, or has deleted its target."""
    policy, interval = obj.spec.get("refreshPolicy"), as_text(obj.spec.get("refreshInterval"))
    never_again = interval and not interval.strip("0hms") and policy != "OnChange"
    once = policy == "CreatedOnce" or never_again or dig(obj.spec, "target", "immutable")
    verdict = (judge_general if once else synced_secret)(obj, known)
    result = obj.condition("Ready")
    if verdict.state == "ready" and result and result.reason in _NO_TARGET:
        return waiting(f"it has written nothing ({result.reason}): {result.message}".rstrip(": "))
    return verdict


def synced_secret(obj: Obj, known: Known) -> Verdict:
    """In place of observedGeneration it has syncedResourceVersion, `GENERATION-HASH`."""
    verdict = judge_general(obj, known)
    synced = as_number(as_text(obj.status.get("syncedResourceVersion")).partition("-")[0])
    generation = generation_to_check(obj, known)
    if verdict.state == "ready" and synced is not None and synced < generation:
        return held_by([stale("the Secret", synced, generation)])
    return verdict


def composite_definition(obj: Obj, known: Known) -> Verdict:
    """Claims have a definition of their own, which is set up separately."""
    offered = ["Offered"] if obj.spec.get("claimNames") or obj.condition("Offered") else []
    return conditions("Established", *offered)(obj, known)


def composition_revision(obj: Obj, known: Known) -> Verdict:
    """Older versions of Crossplane do not check its pipeline, and write no status."""
    return (conditions("ValidPipeline") if obj.condition("ValidPipeline") else static)(obj, known)


def cluster_api_cluster(obj: Obj, known: Known) -> Verdict:
    """Its phase is Provisioned while the control plane is still coming up."""
    return conditions("Available" if obj.condition("Available") else "Ready")(obj, known)


def gatekeeper_pods(obj: Obj, known: Known) -> Verdict:
    """Each of its pods says which generation it has loaded."""
    generation = generation_to_check(obj, known)
    for pod in as_maps(obj.status.get("byPod")):
        if (loaded := as_count(pod.get("observedGeneration"), generation)) < generation:
            return held_by([stale(f"the status of {as_text(pod.get('id'))}", loaded, generation)])
    return static(obj, known)


def gatekeeper_policy(obj: Obj, known: Known) -> Verdict:
    verdict = gatekeeper_pods(obj, known)
    return judge_general(obj, known) if verdict.state == "ready" else verdict


def gloo(obj: Obj, known: Known) -> Verdict:
    """Each Gloo installation reports a state: by name, or in older versions by number."""
    reports = list(as_map(obj.status.get("statuses")).values()) or [obj.status]
    for report in map(as_map, reports):
        for part in (report, *map(as_map, as_map(report.get("subresourceStatuses")).values())):
            found = as_text(part.get("state")) or "Pending"
            if (name := _GLOO_STATES.get(found, found)) != "Accepted":
                return waiting(name + detail_of(part)) if obj.status else NO_STATUS
    return ready("Accepted")


def istio(obj: Obj, known: Known) -> Verdict:
    """The analyzer's findings, where it is on, need not come with a condition."""
    for item in as_maps(obj.status.get("validationMessages")):
        if as_text(item.get("level")).lower() in _ISTIO_ERROR:
            code = as_text(dig(item, "type", "code") or item.get("code"))
            return waiting(f"Istio's analysis found error {code}".rstrip() + detail_of(item))
    checked = as_text(obj.annotations.get("proxy.istio.io/health-checks-enabled")).lower() == "true"
    # Such an entry gets no traffic until it is Healthy.
    return (conditions("Healthy") if checked and obj.kind == "WorkloadEntry" else static)(
        obj, known
    )


def knative_service(obj: Obj, known: Known) -> Verdict:
    created, is_ready = (obj.status.get(f"latest{k}RevisionName") for k in ("Created", "Ready"))
    summary = obj.condition("Ready")
    if summary and summary.false and summary.reason == "RevisionFailed":
        return gave_up(str(summary), summary.updated, known)
    verdict = conditions("Ready")(obj, known)
    if verdict.state == "ready" and created != is_ready:
        return waiting(f"its newest revision {as_text(created)} is not ready yet")
    return verdict


def unfinished_kopf_handler(obj: Obj) -> Verdict | None:
    """An operator written with kopf notes a handler's progress in an annotation, until all end."""
    for key, value in obj.annotations.items():
        if key.startswith("kopf.zalando.org/"):
            with suppress(ValueError):
                progress = as_map(json.loads(value))
                if progress.get("success") is False and "retries" in progress:
                    reason = as_text(progress.get("message")) or "it has not finished"
                    return waiting(f"its operator's handler {key.partition('/')[2]}: {reason}")
    return None
