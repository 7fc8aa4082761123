"""PostgreSQL, the Elastic stack, Flink and Spark."""

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_map, as_maps, dig
from ciwait.rules.custom.general import judge_general
from ciwait.rules.custom.rule_builders import all_of, caught_up, counted, state, static
from ciwait.rules.custom.signals import NO_STATUS, Known


def postgres_cluster(obj: Obj, known: Known) -> Verdict:
    """The phase stays healthy in hibernation, and for a moment after any change."""
    return all_of(
        state("phase", "Cluster in healthy state"),
        _postgres_instances,
        caught_up("image", "imageName"),
        caught_up("pgDataImageInfo.image", "imageName"),
        caught_up("pgDataImageInfo.majorVersion", "imageCatalogRef.major"),
        caught_up("instances", "instances"),
    )(obj, known)


def _postgres_instances(obj: Obj, known: Known) -> Verdict:
    if obj.annotations.get("cnpg.io/hibernation") == "on":
        return waiting("it is hibernating", Cause.PAUSED)
    if obj.condition("Ready") and not obj.has("Ready"):
        return waiting(str(obj.condition("Ready")))
    primary, target = obj.status.get("currentPrimary"), obj.status.get("targetPrimary")
    if primary and target and primary != target:
        return waiting(f"the primary is {primary}, not yet {target}")
    wanted = as_count(obj.spec.get("instances"), 1)
    return counted(as_count(obj.status.get("readyInstances")), wanted, "instances ready")


def postgres_pooler(obj: Obj, known: Known) -> Verdict:
    """It copies its Deployment's number of pods, whether or not they are ready."""
    if obj.status.get("phase") == "paused" and dig(obj.spec, "pgbouncer", "paused") is True:
        return ready("paused, as asked", warning="it is paused, so it holds back every query")
    verdict = static(obj, known) if obj.status else NO_STATUS
    if verdict.state != "ready":
        return verdict
    have, wanted = as_count(obj.status.get("instances")), as_count(obj.spec.get("instances"), 1)
    note = f"a Pooler does not say whether its pods are ready; deployment/{obj.name} does"
    return counted(have, wanted, "instances created", note)


def elastic(obj: Obj, known: Known) -> Verdict:
    """Health can stay green through an upgrade, and with nodes missing."""
    if (upgraded := caught_up("version", "version")(obj, known)).state != "ready":
        return upgraded
    verdict = judge_general(obj, known)
    size = sum(
        as_count(item.get("count")) for item in (obj.spec, *as_maps(obj.spec.get("nodeSets")))
    )
    nodes = counted(as_count(obj.status.get("availableNodes")), size, "nodes available")
    return nodes if verdict.state == "ready" and nodes.state != "ready" else verdict


def flink(obj: Obj, known: Known) -> Verdict:
    """What is only created has not been handled, and what is only deployed may be rolled back."""
    stage = obj.status.get("lifecycleState")
    if stage in ("CREATED", "DEPLOYED"):
        return waiting(f"lifecycleState is {stage}, not yet STABLE")
    if dig(obj.spec, "job", "state") == "suspended" and not obj.status.get("error"):
        if stage == "SUSPENDED":
            return ready("suspended, as asked", warning="its job is suspended")
        if stage == "STABLE":
            return waiting("lifecycleState is STABLE, not yet SUSPENDED")
    return judge_general(obj, known)


def spark_application(obj: Obj, known: Known) -> Verdict:
    """One that always restarts is a service, and never completes."""
    path = "applicationState.state"
    if dig(obj.spec, "restartPolicy", "type") != "Always":
        return state(path, "COMPLETED", ends=["FAILED"])(obj, known)
    verdict = state(path, "RUNNING")(obj, known)
    if verdict.state != "ready":
        return verdict
    executors = list(as_map(obj.status.get("executorState")).values())
    scales = dig(obj.spec, "dynamicAllocation", "enabled") is True
    least = ("dynamicAllocation", "minExecutors") if scales else ("executor", "instances")
    wanted = as_count(dig(obj.spec, *least), 0 if scales else 1)
    return counted(executors.count("RUNNING"), wanted, "executors running")
