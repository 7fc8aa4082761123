"""What is known of a release so far. The goals that gather it share this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ciwait.cache.cluster import Cluster
from ciwait.cache.subscription import Listener
from ciwait.engine.clusters import Clusters
from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.bystanders import Bystander
from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.release_member import ReleaseMember
from ciwait.engine.goals.release_waits import HeldBackWaits, ReleaseWaits
from ciwait.expr.selectors import parse_selector
from ciwait.model.assessment import DELETED
from ciwait.model.errors import InputError
from ciwait.model.kinds import CONFIG_MAP, SECRET, SERVICE, SERVICE_ACCOUNT, Kind
from ciwait.model.objects import Obj, was_written_since
from ciwait.model.plan import Plan
from ciwait.model.pods import Pod, is_workload
from ciwait.release.member_waits import demands_of, for_health_alone, wait_for_member
from ciwait.release.members import Effect, Member, ObjectPath, helm_release_of, merged
from ciwait.rules.kinds.record import is_helm_hook
from ciwait.rules.release_checks.old_pods import find_old_pods, log_samples
from ciwait.rules.scene import Action, DeployFacts

_Members = dict[ObjectPath, Member]


class Release:
    def __init__(self, plan: Plan, clusters: Clusters, waits: ReleaseWaits, deploy: Deploy) -> None:
        assert plan.release
        self.options, self.deploy, self.waits = plan.release, deploy, waits
        own = [wait for wait in plan.waits if not wait.skip]
        self.held_back = HeldBackWaits(own, clusters, waits, is_checked=not self.options.only_named)
        self.has_own_waits = bool(own or plan.sweep)
        self.recorded: dict[Cluster, _Members] = {}
        self.unchanged: set[str] = set()  # uids of workloads that were watched, and stayed so
        self.is_complete = False
        self.judged = self.left_out = 0
        self.unused_demands = demands_of(self.options.template)
        self.caveat = ""  # for the headline
        self.listeners: set[Listener] = set()
        self._observed: dict[Cluster, _Members] = {}
        self._changed: dict[tuple[Cluster, ObjectPath], Obj] = {}  # of what workloads refer to
        self._has_written = False
        self._old_pods: dict[str, tuple[Pod, ...]] = {}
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

    def facts(self, cluster: Cluster, run_started: float) -> DeployFacts:
        def action(kind: Kind, namespace: str, name: str) -> Action | None:
            path = ObjectPath(kind.group, kind.plural, namespace, name)
            member = self.recorded.get(cluster, {}).get(path) or self._observed.get(
                cluster, {}
            ).get(path)
            return Action(member.verb, member.effect is Effect.DELETED) if member else None

        def changed_services(namespace: str) -> list[str]:
            services = (
                o
                for o in self.changed(cluster)
                if (o.kind, o.namespace) == (SERVICE.name, namespace)
            )
            return [each.name for each in services if (each.created or 0) < int(began)]

        since = self.options.since
        began = run_started + (
            since.seconds_after(cluster.clock.started_at) if since else self.deploy.began_at
        )
        return DeployFacts(
            began,
            has_baseline=not since,
            is_recorded=bool(self.recorded) and not self._observed,
            ended=run_started + self.deploy.ended_at,
            may_take_more_steps=self.deploy.is_under_way and not self.deploy.is_one_call,
            has_changed_anything=self._has_written,
            action=action,
            changed_services=changed_services,
            old_pods=self._old_pods,
        )

    def changed(self, cluster: Cluster) -> Iterator[Obj]:
        """The Services, Secrets, ConfigMaps and accounts that it changed or deleted."""
        return (obj for (place, _), obj in self._changed.items() if place is cluster)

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

    def read_old_logs(self, obj: Obj, kind: Kind, look: Look) -> None:
        """Ahead of its wait's other reads: a lone pod can be gone 0.4 s after the change."""
        is_compared = is_workload(obj) and not (self.options.only_named or self.options.since)
        if not (is_compared and obj.uid and self._is_selected(obj)) or obj.uid in self._old_pods:
            return
        wait = wait_for_member(obj, kind, self.options.template, self._skips)
        if not wait.skip and (pods := find_old_pods(obj, look.scene)):
            self._old_pods[obj.uid] = pods
            for sample in log_samples(pods, wait, look.scene.deploy):
                look.cluster.inquiries.ask(sample, linger=False)

    def add(self, obj: Obj, kind: Kind, member: Member, look: Look) -> None:
        """`obj` has only a name if it is not there, or may not be read."""
        self._note_change(obj, kind, member, look)
        self.held_back.begin_those_for(obj, kind, look)
        helm = helm_release_of(obj)
        is_of_a_named_release = self._named_releases and (
            is_helm_hook(obj) or (helm and helm.name in self._named_releases)
        )
        if self.options.only_named and not is_of_a_named_release:
            return
        template = self.options.template
        if obj.uid and not self._is_selected(obj):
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

    def add_bystander(self, obj: Obj, kind: Kind, look: Look, *, is_linked: bool) -> None:
        template = for_health_alone(self.options.template)
        with suppress(InputError):  # a stranger's annotation is no fault of this run's
            annotated = wait_for_member(obj, kind, template, self._skips)
            wait = replace(for_health_alone(annotated), is_bystander=True)
            if (
                wait.blocking
                and not wait.skip
                and self._is_selected(obj)
                and not self.waits.covers(wait, look.cluster)
            ):
                self.waits.add(wait, obj.uid, look, partial(Bystander, is_linked=is_linked))

    def _is_selected(self, obj: Obj) -> bool:
        return parse_selector(",".join(self.options.template.selectors)).matches(obj.labels)

    def _note_change(self, obj: Obj, kind: Kind, member: Member, look: Look) -> None:
        assert look.scene.deploy
        is_changed = member.effect is Effect.DELETED or (
            member.effect is Effect.WRITTEN
            and (not obj.writers or was_written_since(obj, look.scene.deploy.began))
        )
        self._has_written |= is_changed
        if is_changed and kind in (SERVICE, SECRET, CONFIG_MAP, SERVICE_ACCOUNT):
            self._changed[look.cluster, member.path._replace(name=obj.name)] = obj
