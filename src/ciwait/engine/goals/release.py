"""What is known of a release so far. The goals that gather it share this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ciwait.cache.cluster import Cluster
from ciwait.cache.subscription import Listener
from ciwait.engine.clusters import Clusters
from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.release_member import DELETED, ReleaseMember
from ciwait.engine.goals.release_waits import HeldBackWaits, ReleaseWaits
from ciwait.expr.selectors import parse_selector
from ciwait.model.assessment import Assessment
from ciwait.model.kinds import Kind
from ciwait.model.objects import Obj
from ciwait.model.plan import Plan
from ciwait.release.member_waits import demands_of, wait_for_member
from ciwait.release.members import Effect, Member, ObjectPath, helm_release_of, merged
from ciwait.rules.kinds.record import is_helm_hook

DONE = Assessment("ready", "")
WATCHING = Assessment("waiting", "watching the cluster until the command ends")

_Members = dict[ObjectPath, Member]


class Release:
    def __init__(self, plan: Plan, clusters: Clusters, waits: ReleaseWaits, deploy: Deploy) -> None:
        assert plan.release
        self.options, self.deploy, self.waits = plan.release, deploy, waits
        own = [wait for wait in plan.waits if not wait.skip]
        self.held_back = HeldBackWaits(own, clusters, waits)
        self.has_own_waits = bool(own or plan.sweep)
        self.recorded: dict[Cluster, _Members] = {}
        self.unchanged: set[str] = set()  # uids of workloads that were watched, and stayed so
        self.is_complete = False
        self.judged = self.left_out = 0
        self.unused_demands = demands_of(self.options.template)
        self.caveat = ""  # for the headline
        self.listeners: set[Listener] = set()
        self._observed: dict[Cluster, _Members] = {}
        self._skips = plan.skips
        self._named_releases = {wait.release for wait in own if wait.is_for_a_release}

    @property
    def clusters(self) -> list[Cluster]:
        return list(self._observed | self.recorded)

    def members(self, cluster: Cluster) -> list[Member]:
        return list((self._observed.get(cluster, {}) | self.recorded.get(cluster, {})).values())

    def is_deleted(self, cluster: Cluster, path: ObjectPath) -> bool:
        """By the command itself, alone or with its namespace."""
        recorded = self.recorded.get(cluster, {})
        own = recorded.get(path)
        namespace = recorded.get(ObjectPath("", "namespaces", "", path.namespace))
        is_swept = (
            namespace and namespace.effect is Effect.DELETED and own and own.at <= namespace.at
        )
        return bool(is_swept or (own and own.effect is Effect.DELETED))

    def record(self, members: Mapping[Cluster, Sequence[Member]]) -> None:
        recorded = {cluster: merged(each) for cluster, each in members.items() if each}
        if recorded != self.recorded:
            self.recorded = recorded
            self.wake()

    def observe(self, cluster: Cluster, members: Iterable[Member]) -> None:
        for member in members:
            known = self._observed.setdefault(cluster, {})
            if member.path not in known:
                known[member.path] = member
                self.wake()

    def close(self) -> None:
        if not self.is_complete:
            self.is_complete = True
            self.wake()

    def wake(self) -> None:
        for listener in self.listeners:
            listener.touch()

    def add(self, obj: Obj, kind: Kind, member: Member, look: Look) -> None:
        """`obj` has only a name if it is not there, or may not be read."""
        self.held_back.begin_those_for(obj, kind, look)
        helm = helm_release_of(obj)
        is_of_a_named_release = self._named_releases and (
            is_helm_hook(obj) or (helm and helm.name in self._named_releases)
        )
        if self.options.only_named and not is_of_a_named_release:
            return
        template = self.options.template
        if obj.uid and not parse_selector(",".join(template.selectors)).matches(obj.labels):
            self.left_out += 1
            return
        wait = wait_for_member(obj, kind, template, self._skips)
        self.unused_demands -= demands_of(wait)
        self.left_out += bool(wait.skip)
        self.judged += not wait.skip
        path = member.path._replace(name=obj.name)
        is_deleted = partial(self.is_deleted, look.cluster, path)
        if not obj.uid and is_deleted():
            wait = replace(wait, skip=DELETED)
        goal = partial(
            ReleaseMember, obj=obj, member=member, deploy=self.deploy, is_deleted=is_deleted
        )
        self.waits.add(wait, obj.uid, look, goal)
