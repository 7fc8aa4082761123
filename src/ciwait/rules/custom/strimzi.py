"""Strimzi's kinds."""

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import TO_REACT, Obj
from ciwait.model.shapes import as_count, as_maps, as_text, dig
from ciwait.rules.custom.general import judge_general, subject_of
from ciwait.rules.custom.rule_builders import all_of, conditions, counted, handled, static
from ciwait.rules.custom.signals import NO_STATUS, Known, held_by, stale


def node_pool(obj: Obj, known: Known) -> Verdict:
    """Its status is written before any node rolls. Only its pod set shows how far that has got."""
    nodes = obj.status.get("nodeIds")
    if not isinstance(nodes, list):
        return judge_general(obj, known)
    assigned = counted(len(nodes), as_count(obj.spec.get("replicas")), "nodes assigned")
    for verdict in (static(obj, known), assigned):
        if verdict.state != "ready":
            return verdict
    if not known.target_readable:
        note = "only its StrimziPodSet, which was not read, says whether its nodes have rolled"
        return ready(assigned.message, note=note)
    name, pods = f"strimzipodset/{pod_set_name(obj)}", known.target
    if pods is None:
        return waiting(f"{name} does not exist yet")
    if len(as_maps(pods.spec.get("pods"))) != len(nodes) or settles_at(obj, known) is not None:
        return waiting(f"the change has not reached {name} yet", Cause.STALE_STATUS)
    return pod_set(pods, known)


def pod_set_name(pool: Obj) -> str:
    cluster = pool.labels.get("strimzi.io/cluster")
    return f"{cluster}-{pool.name}" if cluster else ""


def settles_at(pool: Obj, known: Known) -> float | None:
    """When a change of the pool that has left its pod set as it was is taken to need no roll."""
    ours, theirs = pool.written, known.target.written if known.target else None
    if not ours or not theirs or not known.check_generation or known.now is None:
        return None
    moment = ours.status + TO_REACT
    return moment if theirs.spec < min(ours) and known.now < moment else None


def pod_set(obj: Obj, known: Known) -> Verdict:
    verdict = static(obj, known) if obj.status else NO_STATUS
    if verdict.state != "ready":
        return verdict
    subject, observed = subject_of(obj, known), as_count(obj.status.get("observedGeneration"))
    if subject.is_behind(observed):
        return held_by([stale(f"the status of {obj.ref}", observed, subject.generation)])
    wanted = as_count(obj.status.get("pods"))
    rolled = counted(as_count(obj.status.get("currentPods")), wanted, "pods rolled")
    up = counted(as_count(obj.status.get("readyPods")), wanted, "pods ready")
    return up if rolled.state == "ready" else rolled


def connector(obj: Obj, known: Known) -> Verdict:
    """A connector that is paused or stopped by its spec is still reconciled."""
    asked = as_text(obj.spec.get("state")) or ("paused" if obj.spec.get("pause") is True else "")
    if asked not in ("paused", "stopped") or obj.has("ReconciliationPaused"):
        restarts = handled("strimzi.io/restart", "strimzi.io/restart-task")
        return all_of(judge_general, restarts)(obj, known)
    actual = as_text(dig(obj.status, "connectorStatus", "connector", "state")).lower()
    if not obj.has("Ready"):
        return judge_general(obj, known)
    if actual != asked:
        return waiting(f"the connector is {actual or 'not reported'}, not yet {asked}")
    return ready(f"{asked}, as asked", warning=f"it is {asked}, so it moves no data")


def rebalance(obj: Obj, known: Known) -> Verdict:
    """The operator skips a template. For the rest, `ProposalReady` is only half way."""
    if as_text(obj.annotations.get("strimzi.io/rebalance-template")).lower() == "true":
        return ready("exists, as a template")
    if obj.annotations.get("strimzi.io/rebalance") == "refresh" and known.check_generation:
        return handled("strimzi.io/rebalance")(obj, known)
    verdict = judge_general(obj, known)
    return conditions("Ready")(obj, known) if verdict.state == "ready" else verdict
