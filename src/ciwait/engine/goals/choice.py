"""Which goal each wait of a plan has."""

from collections.abc import Mapping
from functools import partial

from ciwait.cache.cluster import Cluster
from ciwait.engine.command import Deploy
from ciwait.engine.goals.all_workloads import AllWorkloads
from ciwait.engine.goals.command_changes import CommandChanges, ReleaseChanges
from ciwait.engine.goals.deferred_waits import DeferredWaits
from ciwait.engine.goals.goal import Goal, GoalOf, Look
from ciwait.engine.goals.helm_release import HelmRelease
from ciwait.engine.goals.objects import Objects
from ciwait.engine.goals.release_waits import ReleaseWaits
from ciwait.model.assessment import Assessment
from ciwait.model.kinds import DEPLOYMENT, Query
from ciwait.model.plan import Plan, Resource, Url, Wait
from ciwait.release.members import Provenance, ReleaseMember
from ciwait.rules.app_checks.http import assess_url


class Goals:
    def __init__(self, plan: Plan, clusters: Mapping[str | None, Cluster], deploy: Deploy) -> None:
        self._plan, self._clusters, self._deploy = plan, clusters, deploy
        self._added = ReleaseWaits(
            ReleaseMember.named_by(wait, cluster.context, cluster.namespace, Provenance.NAMED)
            for wait in plan.waits
            if wait.goal == "ready" and (cluster := clusters[wait.context])
        )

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
            added, namespace = self._added, self._clusters[wait.context].namespace
            return HelmRelease(wait, self._plan.skips, added, namespace, self._deploy)
        if isinstance(wait.resource, Url):
            return UrlAnswers(wait, wait.resource)
        return Objects(wait)

    def _all_workloads(self, template: Wait) -> Goal:
        return AllWorkloads(template, self._plan.skips, self._added)

    def _deferred_waits(self, watch: Wait) -> Goal:
        waits = [w for w in self._plan.waits if w.context == watch.context and not w.skip]
        return DeferredWaits(waits, self._deploy)

    def _changes(self, template: Wait, watch: Wait) -> Goal:
        plan, added = self._plan, self._added
        assert plan.command
        if template.is_for_a_release:
            namespace = self._clusters[watch.context].namespace
            return ReleaseChanges(template, plan.skips, added, self._deploy, namespace)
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


class UrlAnswers(Goal):
    def __init__(self, wait: Wait, url: Url) -> None:
        self._wait, self._url = wait, url

    def assess(self, look: Look) -> Assessment:
        return assess_url(self._url, self._wait, look.scene)

    def depends_on(self, query: Query) -> bool:
        return False
