"""Kafka, PostgreSQL, the Elastic stack, Flink and Spark."""

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_map, as_maps, as_text, dig
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules.custom.general import judge_general
from ciwait.rules.custom.known_facts import Known
from ciwait.rules.custom.rule_builders import conditions, counted, state, static
from ciwait.rules.custom.signals import NO_STATUS


def kafka_node_pool(obj: Obj, known: Known) -> Verdict:
    """It has conditions only when something is wrong. The Kafka says whether its nodes are up."""
    nodes = obj.status.get("nodeIds")
    if not isinstance(nodes, list):
        return judge_general(obj, known)
    assigned = counted(len(nodes), as_count(obj.spec.get("replicas")), "nodes assigned")
    complaint = static(obj, known)
    return assigned if complaint.state == "ready" else complaint


def kafka_rebalance(obj: Obj, known: Known) -> Verdict:
    """The operator skips a template. For the rest, `ProposalReady` is only half way."""
    if as_text(obj.annotations.get("strimzi.io/rebalance-template")).lower() == "true":
        return ready("exists, as a template")
    verdict = judge_general(obj, known)
    return conditions("Ready")(obj, known) if verdict.state == "ready" else verdict


def postgres_instances(obj: Obj, known: Known) -> Verdict:
    """The phase stays healthy in hibernation, and for a moment after a change of size."""
    if obj.annotations.get("cnpg.io/hibernation") == "on":
        return waiting("it is hibernating", Cause.PAUSED)
    if obj.condition("Ready") and not obj.has("Ready"):
        return waiting(str(obj.condition("Ready")))
    wanted = as_count(obj.spec.get("instances"), 1)
    return counted(as_count(obj.status.get("readyInstances")), wanted, "instances ready")


def postgres_pooler(obj: Obj, known: Known) -> Verdict:
    """It copies its Deployment's number of pods, whether or not they are ready."""
    verdict = static(obj, known) if obj.status else NO_STATUS
    if verdict.state != "ready":
        return verdict
    have, wanted = as_count(obj.status.get("instances")), as_count(obj.spec.get("instances"), 1)
    note = f"a Pooler does not say whether its pods are ready; deployment/{obj.name} does"
    return counted(have, wanted, "instances created", note)


def elastic(obj: Obj, known: Known) -> Verdict:
    """Health can stay green through an upgrade, and with nodes missing."""
    running, wanted = as_text(obj.status.get("version")), as_text(obj.spec.get("version"))
    if running and wanted and running != wanted:
        return waiting(f"version is {running}, not yet {wanted}")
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
