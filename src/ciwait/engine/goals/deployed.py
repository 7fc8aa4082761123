"""`ciwait run` and `--since`: gathers what was deployed, and has all of it judged."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ciwait.cache.cluster import Cluster
from ciwait.engine.clusters import Clusters
from ciwait.engine.goals.all_workloads import AllWorkloads, place_of
from ciwait.engine.goals.goal import DONE, WATCHING, Goal, Look
from ciwait.engine.goals.observers import ChangesAfterwards, ChangesMeanwhile
from ciwait.engine.goals.release import Release
from ciwait.engine.goals.release_members import ReleaseMembers, WorkloadsInstead
from ciwait.engine.phase import Life
from ciwait.masking.values import secrets_among
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import DEPLOYMENT, Query
from ciwait.model.plan import Plan, ReleaseOptions, Resource, Wait
from ciwait.model.records import Detail
from ciwait.model.text import some
from ciwait.release.calls import Call, members_of
from ciwait.release.members import Member
from ciwait.release.recorder import flag_value
from ciwait.rules.wait.assess import query_for

_TO_FIND = 60  # at least, since `--timeout 0` still looks once
_NAMES: dict[type[Goal], str] = {
    ReleaseMembers: "deployed objects",
    ChangesMeanwhile: "nearby workloads",
    ChangesAfterwards: "changes",
    WorkloadsInstead: "workloads",
}
_ADVICE = (
    Detail("note", "pass -n with the namespace that it deploys to, or name what to wait for"),
)


class DeployedRelease(Goal):
    """It stays open while the command runs, and so keeps the run open."""

    only_adds_waits = is_quiet = follows_the_command = True

    def __init__(self, release: Release, clusters: Clusters, plan: Plan) -> None:
        self._release, self._clusters, self._plan = release, clusters, plan
        self._options, self._deploy = release.options, release.deploy
        self._cluster_of: dict[Call, Cluster] = {}
        self._searched: set[Call] = set()  # for secrets
        self._readers: dict[Cluster, Life] = {}
        self._observers: list[Life] | None = None
        self._is_watching = False
        self._last: Assessment | None = None

    def depends_on(self, query: Query) -> bool:
        return False

    def assess(self, look: Look) -> Assessment | None:
        release, deploy = self._release, self._deploy
        if self._last:
            return self._last
        release.listeners.add(look.listener)
        if not deploy.has_begun and not deploy.is_one_call and not self._is_watching:
            self._is_watching = True
            self._watch_meanwhile(look)
        self._take_the_calls(look)
        if not deploy.has_begun or (deploy.is_under_way and look.now < deploy.limit):
            return WATCHING
        if deploy.is_under_way or deploy.has_failed:
            release.close()
            return DONE
        if self._observers is None:
            self._observers = list(self._observe_afterwards(look))
        if any(life.is_open for life in self._observers):
            return None
        release.close()
        finders = (*self._observers, *self._readers.values())
        if any(life.is_open for life in finders):
            return None
        has_seen_all = all(life.status == "passed" for life in finders)
        self._last = self._conclude(look) if has_seen_all else DONE  # they say what went wrong
        return self._last

    def _take_the_calls(self, look: Look) -> None:
        recorded: dict[Cluster, list[Member]] = {}
        for call in self._deploy.calls:
            if call not in self._searched:
                self._searched.add(call)
                look.hide(secrets_among(call.arguments, call.environ))
            if call not in self._cluster_of and (server := call.server):
                named = next(iter(self._options.contexts), None)
                self._cluster_of[call] = self._clusters.of_call(call, server, named)
                self._cluster_of[call].discovery()  # log in now: an old pod's log may soon be gone
            if cluster := self._cluster_of.get(call):
                recorded.setdefault(cluster, []).extend(members_of(call))
        self._release.record(recorded)
        for cluster in self._release.clusters:
            if cluster not in self._readers:
                self._readers[cluster] = self._add(ReleaseMembers(self._release), cluster, look)

    def _watch_meanwhile(self, look: Look) -> None:
        for cluster in self._named_clusters():
            if cluster.api.server:
                own = {wait.namespace or "" for wait in self._release.held_back} - {"", "*"}
                goal = ChangesMeanwhile(self._release, self._chosen(cluster) | own)
                self._add(goal, cluster, look, blocking=False)

    def _observe_afterwards(self, look: Look) -> Iterator[Life]:
        self._clusters.read_the_kubeconfig_again()
        recorded = self._release.recorded
        if self._options.only_named or (self._deploy.is_one_call and self._cluster_of):
            return
        named = {cluster.api.server: cluster for cluster in self._named_clusters()}
        if recorded:  # a kubeconfig that the command did not use may lead nowhere
            named = {server: each for server, each in named.items() if each.contact.was_made}
        elif self._release.has_own_waits and not any(named):
            return  # they may all be URLs
        for server, cluster in (named | {each.api.server: each for each in recorded}).items():
            near = {member.path.namespace for member in recorded.get(cluster, {}).values()} - {""}
            near |= self._chosen(named.get(server, cluster))
            yield self._add(ChangesAfterwards(self._release, frozenset(near)), cluster, look)

    def _conclude(self, look: Look) -> Assessment:
        release, plan = self._release, self._plan
        if problem := self._wrong_context():
            return Assessment("failed", problem, Cause.WRONG_CONTEXT)
        usual, namespace = self._where_every_call_went()
        release.held_back.begin_the_rest(usual, namespace, look)
        if plan.sweep:
            sweep = replace(plan.sweep, namespace=plan.sweep.namespace or namespace)
            cluster = usual if usual and not sweep.context else self._clusters[sweep.context]
            look.add_wait(
                sweep, partial(AllWorkloads, skips=plan.skips, added=release.waits), cluster
            )
        if release.has_own_waits:
            return DONE
        if release.judged and (unused := sorted(release.unused_demands)):
            message = f"--{unused[0]} applies to nothing that was deployed"
            return Assessment("failed", message, Cause.NOTHING_TO_JUDGE)
        return DONE if release.judged else self._without_members(look)

    def _without_members(self, look: Look) -> Assessment:
        template, release = self._options.template, self._release
        if release.left_out:
            message = "-l, --skip or an annotation leaves out all that was deployed"
            return Assessment("failed", message, Cause.NOTHING_TO_JUDGE)
        found = "no change was found" if self._options.since else "the command changed nothing"
        chosen = [
            c for c in self._named_clusters() if template.namespace or c.api.names_a_namespace
        ]
        for cluster in chosen:
            place = place_of(query_for(template, DEPLOYMENT, cluster.namespace))
            release.caveat = f"{found}, so the workloads in {place} were judged"
            self._add(WorkloadsInstead(release, found), cluster, look)
        if chosen:
            return DONE
        self.advice = _ADVICE
        return Assessment("failed", f"{found} that ciwait can see", Cause.NOTHING_TO_JUDGE)

    def _wrong_context(self) -> str | None:
        named, recorded = self._options.contexts, self._release.recorded
        if not named or not recorded or self._options.only_named:
            return None
        servers = {self._clusters[context].api.server for context in named}
        if any(each.context in named or each.api.server in servers for each in recorded):
            return None
        went = [f"context {c.context} ({c.api.server})" for c in recorded]
        return f"nothing was deployed to context {some(named)}: it went to {some(went)}"

    def _where_every_call_went(self) -> tuple[Cluster | None, str | None]:
        clusters = {cluster.api.server: cluster for cluster in self._cluster_of.values()}
        namespaces = {flag_value(c.arguments, "--namespace", "-n") for c in self._cluster_of} - {
            None
        }
        if len(clusters) != 1:
            return None, None
        return next(iter(clusters.values())), namespaces.pop() if len(namespaces) == 1 else None

    def _named_clusters(self) -> list[Cluster]:
        return [self._clusters[context] for context in self._options.contexts or (None,)]

    def _chosen(self, cluster: Cluster) -> frozenset[str]:
        query = query_for(self._options.template, DEPLOYMENT, cluster.namespace)
        return frozenset([query.namespace])

    def _add(self, goal: Goal, cluster: Cluster, look: Look, *, blocking: bool = True) -> Life:
        wait = replace(release_wait(self._options), name=_NAMES[type(goal)], blocking=blocking)
        return look.add_wait(wait, lambda _: goal, cluster)


def release_wait(options: ReleaseOptions) -> Wait:
    """For the goals that only find what to judge. It counts as a rollout while it is open."""
    workloads = Resource(DEPLOYMENT.name, DEPLOYMENT.group)
    return Wait("release", workloads, origin="all", timeout=max(options.template.timeout, _TO_FIND))
