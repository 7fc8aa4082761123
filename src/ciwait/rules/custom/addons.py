"""Cluster add-ons whose rule depends on the spec, or on another object."""

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj, read_conditions
from ciwait.model.shapes import Json, as_map, as_maps, as_number, as_text, dig
from ciwait.rules.custom.conditions import condition_signals
from ciwait.rules.custom.general import judge_general, subject_of
from ciwait.rules.custom.rule_builders import conditions, gave_up, no_field, reported, static
from ciwait.rules.custom.signals import NO_STATUS, Known, held_by

_PREFIX = "autoscaling.keda.sh/"
_OFF = ("false", "f", "0")  # KEDA takes any other value, even a misspelt one, to mean a pause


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


def judge_route(obj: Obj, known: Known) -> Verdict:
    reports = [
        (_parent(as_map(item.get("parentRef")), obj), read_conditions(item.get("conditions")))
        for item in as_maps(obj.status.get("parents"))
    ]
    # Going by the spec ignores reports that a controller left behind for a former parent.
    parents = [_parent(item, obj) for item in as_maps(obj.spec.get("parentRefs"))]
    parents = parents or [parent for parent, _ in reports]
    if not parents:
        return waiting("no parent has accepted it yet") if obj.status else NO_STATUS
    warnings: list[str] = []
    for parent in parents:
        found = [item for name, items in reports if _covers(name, parent) for item in items]
        # Envoy Gateway's, which is about pods. Their workload has a verdict of its own.
        warnings += (str(c) for c in found if c.type == "BackendsAvailable" and not c.true)
        found = [item for item in found if item.type != "BackendsAvailable"]
        label = "/".join(filter(None, parent[1:]))
        if against := [
            signal._replace(text=f"{label}: {signal.text}")
            for signal in condition_signals(found, subject_of(obj, known))
            if not signal.ok
        ]:
            return held_by(against)
        if not any(item.type == "Accepted" and item.true for item in found):
            return waiting(f"{label} has not accepted it yet")
    names = ", ".join(dict.fromkeys(parent[1] for parent in parents))
    return ready(f"accepted by {names}", warning="".join(warnings[:1]))


def _parent(reference: Json, route: Obj) -> tuple[str, str, str]:
    namespace = as_text(reference.get("namespace")) or route.namespace
    return namespace, as_text(reference.get("name")), as_text(reference.get("sectionName"))


def _covers(reported: tuple[str, str, str], parent: tuple[str, str, str]) -> bool:
    """Controllers differ on whether they repeat the listener's name and the namespace."""
    return all(a == b or not a or not b for a, b in zip(reported, parent, strict=True))


def judge_scaler(obj: Obj, known: Known) -> Verdict:
    pinned = obj.annotations.get(f"{_PREFIX}paused-replicas")
    if obj.status and (pinned is not None or _is_on(obj, "paused")):
        return _judge_paused(obj, as_number(pinned), known)
    if obj.has("Paused") and (_is_on(obj, "paused-scale-in") or _is_on(obj, "paused-scale-out")):
        verdict = conditions("Ready", unless=["Fallback"])(obj, known)
        warning = "its scaling is paused in one direction"
        return ready(verdict.message, warning=warning) if verdict.state == "ready" else verdict
    # With no annotation left, `Paused` means that KEDA has yet to resume.
    return conditions("Ready", unless=["Paused", "Fallback"])(obj, known)


def _is_on(obj: Obj, annotation: str) -> bool:
    return obj.annotations.get(_PREFIX + annotation, "false").lower() not in _OFF


def _judge_paused(obj: Obj, pinned: int | None, known: Known) -> Verdict:
    """KEDA stops checking its triggers, so `Ready` may stay Unknown and `Fallback` true."""
    if (readiness := obj.condition("Ready")) and readiness.false:
        return waiting(str(readiness))
    # Older versions have only the count, and no condition.
    paused, count = obj.condition("Paused"), as_number(obj.status.get("pausedReplicaCount"))
    behind = (paused and not paused.true) or (None not in (pinned, count) and pinned != count)
    if behind and known.check_generation:
        return waiting("KEDA has not yet made the pause that was asked for", Cause.STALE_STATUS)
    return ready("paused, as asked", warning="it is paused, so KEDA does not scale it")
