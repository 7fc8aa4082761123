"""Which goal each wait of a plan has."""

from collections.abc import Iterator
from functools import partial

from ciwait.cache.cluster import Cluster
from ciwait.engine.clusters import Clusters
from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.all_workloads import AllWorkloads
from ciwait.engine.goals.deployed import DeployedRelease, release_wait
from ciwait.engine.goals.goal import Goal, GoalOf, Look
from ciwait.engine.goals.helm_release import HelmRelease
from ciwait.engine.goals.objects import Objects
from ciwait.engine.goals.release import Release
from ciwait.engine.goals.release_waits import ReleaseWaits
from ciwait.model.assessment import Assessment
from ciwait.model.kinds import Query
from ciwait.model.plan import NO_CLUSTER, Plan, Url, Wait
from ciwait.rules.app_checks.http import assess_url


class Goals:
    def __init__(self, plan: Plan, clusters: Clusters, deploy: Deploy) -> None:
        self._plan, self._clusters, self._deploy = plan, clusters, deploy
        self._added = ReleaseWaits()
        self.release = Release(plan, clusters, self._added, deploy) if plan.release else None

    def first(self) -> Iterator[tuple[Wait, GoalOf | None, Cluster]]:
        """The waits that a run begins with."""
        plan, clusters, release = self._plan, self._clusters, self.release
        for wait in plan.waits:
            if wait.skip or not release:
                self._added.note_named(wait, clusters[wait.context])
                yield wait, None, clusters[wait.context]
        if release:
            goal = DeployedRelease(release, clusters, plan)
            yield release_wait(release.options), lambda _: goal, clusters[NO_CLUSTER]
        elif plan.sweep:
            sweep = partial(AllWorkloads, skips=plan.skips, added=self._added)
            yield plan.sweep, sweep, clusters[plan.sweep.context]

    def of(self, wait: Wait, cluster: Cluster) -> Goal:
        if wait.is_for_a_release:
            skips, namespace = self._plan.skips, cluster.namespace
            return HelmRelease(wait, skips, self._added, namespace, self._deploy)
        if isinstance(wait.resource, Url):
            return UrlAnswers(wait, wait.resource)
        return Objects(wait)


class UrlAnswers(Goal):
    def __init__(self, wait: Wait, url: Url) -> None:
        self._wait, self._url = wait, url

    def assess(self, look: Look) -> Assessment:
        return assess_url(self._url, self._wait, look.scene)

    def depends_on(self, query: Query) -> bool:
        return False
