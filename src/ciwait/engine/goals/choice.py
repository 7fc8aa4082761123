"""Which goal each wait of a plan has."""

from collections.abc import Mapping

from ciwait.cache.cluster import Cluster
from ciwait.engine.goals.all_workloads import AllWorkloads
from ciwait.engine.goals.goal import Goal
from ciwait.engine.goals.objects import Objects
from ciwait.model.plan import Plan, Wait


def goal_of(wait: Wait, plan: Plan, clusters: Mapping[str | None, Cluster]) -> Goal:
    if wait is plan.sweep:
        return AllWorkloads(wait, plan.skips, _awaited_by_name(plan, clusters, wait.context))
    return Objects(wait)


def _awaited_by_name(
    plan: Plan, clusters: Mapping[str | None, Cluster], context: str | None
) -> set[tuple[str, str]]:
    return {
        (wait.namespace or cluster.namespace, f"{wait.resource.kind}/{wait.resource.name}")
        for wait in plan.waits
        if wait.goal == "ready"
        and (cluster := clusters[wait.context]).context == clusters[context].context
    }
