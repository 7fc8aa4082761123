"""Cluster add-ons whose rule depends on the spec, or on another object."""

from ciwait.model.objects import Obj
from ciwait.model.shapes import as_map, as_text, dig
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules.custom.general import judge_general
from ciwait.rules.custom.known_facts import Known
from ciwait.rules.custom.rule_builders import gave_up, no_field, reported, static
from ciwait.rules.custom.signals import NO_STATUS


def helm_chart(obj: Obj, known: Known) -> Verdict:
    """k3s says only which Job runs Helm. It replaces that Job whenever the chart changes."""
    if obj.has("Failed"):
        return waiting(str(obj.condition("Failed")))
    name, job = as_text(obj.status.get("jobName")), known.target
    if not name:
        return NO_STATUS
    if job is None or job.deleting:
        return waiting(f"only job/{name} can say whether it is installed")
    if (failure := job.condition("Failed")) and failure.true:
        return gave_up(f"job/{name} has {failure}", failure.updated, known)
    if job.has("Complete"):
        return ready(f"job/{name} completed")
    return waiting(f"job/{name} has not completed")


def key_vault_secret(obj: Obj, known: Known) -> Verdict:
    """One with no output is read only when a pod starts, and the controller skips it."""
    syncs = any(dig(obj.spec, "output", kind, "name") for kind in ("secret", "configMap"))
    return (reported("lastAzureUpdate") if syncs else static)(obj, known)


def logging(obj: Obj, known: Known) -> Verdict:
    """Its status is a result for each configuration that was checked, by hash."""
    verdict = no_field("problems")(obj, known)
    if verdict.state != "ready" or obj.spec.get("flowConfigCheckDisabled") is True:
        return verdict
    results = as_map(obj.status.get("configCheckResults"))
    if rejected := [as_text(key) for key, passed in results.items() if passed is not True]:
        return waiting(f"configuration {rejected[0]} failed its check")
    return ready("its configuration passed the check") if results else NO_STATUS


def telemetry_collector(obj: Obj, known: Known) -> Verdict:
    """A sidecar has no pods of its own, and older operators do not count a DaemonSet's."""
    mode = obj.spec.get("mode")
    if mode == "sidecar":
        return ready("exists, as a sidecar")
    verdict = static(obj, known)
    uncounted = "version" in obj.status and not dig(obj.status, "scale", "statusReplicas")
    if mode == "daemonset" and uncounted and verdict.state == "ready":
        note = "this operator does not say whether its pods are ready; its DaemonSet does"
        return ready("its controller has acted on it", note=note)
    return judge_general(obj, known)
