"""Which goal each wait of a plan has. Most runs need few of them, so each is imported late."""

from collections.abc import Mapping
from functools import partial

from ciwait.cache.cluster import Cluster
from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.added_waits import AddedWaits
from ciwait.engine.goals.goal import Goal, GoalOf
from ciwait.engine.goals.objects import Objects
from ciwait.model.kinds import DEPLOYMENT
from ciwait.model.plan import Plan, Resource, Url, Wait


class Goals:
    def __init__(self, plan: Plan, clusters: Mapping[str | None, Cluster], deploy: Deploy) -> None:
        self._plan, self._clusters, self._deploy = plan, clusters, deploy
        self._added = {
            context: AddedWaits(_awaited_by_name(plan, clusters, context)) for context in clusters
        }

    def first(self) -> list[tuple[Wait, GoalOf]]:
        """The waits that a run begins with."""
        plan = self._plan
        if not plan.command:
            swept = [(plan.sweep, self._all_workloads)] if plan.sweep else []
            return [*((wait, self.of) for wait in plan.waits), *swept]
        deferred = {wait.context: wait for wait in plan.waits if not wait.skip}
        templates = [plan.sweep] if plan.sweep else [w for w in plan.waits if w.is_for_a_release]
        return [
            *((wait, self.of) for wait in plan.waits if wait.skip),
            *((_watching(wait), self._deferred_waits) for wait in deferred.values()),
            *((_watching(wait), partial(self._changes, wait)) for wait in templates),
        ]

    def of(self, wait: Wait) -> Goal:
        if wait.is_for_a_release:
            added, namespace = self._added[wait.context], self._clusters[wait.context].namespace
            from ciwait.engine.goals.release import HelmRelease

            return HelmRelease(wait, self._plan.skips, added, namespace, self._deploy)
        if isinstance(wait.resource, Url):
            from ciwait.engine.goals.url import UrlAnswers

            return UrlAnswers(wait, wait.resource)
        return Objects(wait)

    def _all_workloads(self, template: Wait) -> Goal:
        from ciwait.engine.goals.all_workloads import AllWorkloads

        return AllWorkloads(template, self._plan.skips, self._added[template.context])

    def _deferred_waits(self, watch: Wait) -> Goal:
        waits = [w for w in self._plan.waits if w.context == watch.context and not w.skip]
        from ciwait.engine.goals.deferred_waits import DeferredWaits

        return DeferredWaits(waits, self._deploy)

    def _changes(self, template: Wait, watch: Wait) -> Goal:
        plan, added = self._plan, self._added[watch.context]
        assert plan.command
        if template.is_for_a_release:
            from ciwait.engine.goals.release_changes import ReleaseChanges

            namespace = self._clusters[watch.context].namespace
            return ReleaseChanges(template, plan.skips, added, self._deploy, namespace)
        from ciwait.engine.goals.command_changes import CommandChanges

        return CommandChanges(template, plan.skips, added, self._deploy, all=plan.command.all)


def _watching(like: Wait) -> Wait:
    """As a wait for workloads, it counts as a rollout for as long as the command runs."""
    return Wait(
        "changes",
        Resource(DEPLOYMENT.name, DEPLOYMENT.group),
        origin="all",
        context=like.context,
        namespace=like.namespace,
        timeout=like.timeout,
        creation_timeout=like.creation_timeout,
        optional=like.optional,
    )


def _awaited_by_name(
    plan: Plan, clusters: Mapping[str | None, Cluster], context: str | None
) -> set[tuple[str, str]]:
    return {
        (wait.namespace or cluster.namespace, f"{wait.resource.kind}/{wait.resource.name}")
        for wait in plan.waits
        if wait.goal == "ready"
        and (cluster := clusters[wait.context]).context == clusters[context].context
    }
