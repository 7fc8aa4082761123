"""Finds the changes of a tool that brings its own client, and so cannot be recorded."""

from ciwait.cache.subscription import Subscription
from ciwait.engine.goals.all_workloads import WORKLOAD_KINDS
from ciwait.engine.goals.goal import DONE, WATCHING, Goal, Look, refusal
from ciwait.engine.goals.release import Release
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import DEPLOYMENT, Catalog, Kind, Query, built_in
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json
from ciwait.release.members import Effect, Member, ObjectPath
from ciwait.release.observed import (
    Sightings,
    SightingsRead,
    Vicinity,
    deployed_among,
    is_the_commands,
)

_TO_BEGIN = 10  # a cluster that takes longer to answer does not hold the command up


class ChangesMeanwhile(Goal):
    """Watches the nearby workloads, so that a hook's log is kept and a named wait begins early."""

    only_adds_waits = is_quiet = follows_the_command = True

    def __init__(self, release: Release, namespaces: frozenset[str]) -> None:
        self._release, self._namespaces = release, namespaces
        self._before: dict[str, Json] | None = None  # each spec, by uid

    def depends_on(self, query: Query) -> bool:
        return True

    def assess(self, look: Look) -> Assessment | None:
        deploy = self._release.deploy
        is_blind = self._before is None and (
            look.now > _TO_BEGIN or look.cluster.contact.last_error
        )
        if is_blind or (deploy.has_begun and not deploy.is_under_way) or look.now >= deploy.limit:
            return DONE
        queries = [Query(kind, place) for kind in WORKLOAD_KINDS for place in self._namespaces]
        found = [(q.kind, obj) for q in queries for obj in look.snapshot.find_if_allowed(q) or ()]
        if look.snapshot.loading:
            return None
        if self._before is None:
            self._before = {obj.uid: obj.spec for _, obj in found}
        found += [(query.kind, obj) for query in queries for obj in look.snapshot.departed(query)]
        # Until an unrecorded call is seen, kubectl's changes may be another team's.
        since = look.scene.started + deploy.began_at - 1
        vicinity = Vicinity(since, self._namespaces, not deploy.has_unrecorded_calls)
        for kind, obj in found:
            before = self._before.get(obj.uid)
            if before == obj.spec:
                self._release.unchanged.add(obj.uid)
                continue
            self._release.unchanged.discard(obj.uid)
            if before is None or before | {"replicas": 0} != obj.spec | {"replicas": 0}:
                self._release.held_back.begin_those_for(obj, kind, look)
            if is_the_commands(obj, vicinity):
                self._release.observe(look.cluster, [_member(kind, obj, look.now, changed=True)])
        return WATCHING


class ChangesAfterwards(Goal):
    only_adds_waits = is_quiet = True

    def __init__(self, release: Release, namespaces: frozenset[str]) -> None:
        self._release, self._namespaces = release, namespaces
        self._read: SightingsRead | None = None
        self._is_done = False

    def depends_on(self, query: Query) -> bool:
        return True

    def assess(self, look: Look) -> Assessment | None:
        if self._is_done:
            return DONE
        release, snapshot = self._release, look.snapshot
        catalog = snapshot.catalog()
        if self._read is None:
            snapshot.require_read_since(release.deploy.ended_at)
        if error := look.cluster.discovery().refused:
            return self._cannot_see(error)
        if catalog is None or snapshot.loading:
            return None
        self._read = self._read or SightingsRead(_one_version_each(catalog), self._vicinity(look))
        subscription: Subscription[Sightings] = look.cluster.subscription(self._read)
        if subscription.refused:
            return self._cannot_see(subscription.refused)
        if (sightings := snapshot.value_of(subscription)) is None:
            return None
        if not sightings.may_list_workloads and not (release.recorded or release.has_own_waits):
            for namespace in self._namespaces:
                snapshot.find(Query(DEPLOYMENT, namespace))  # so that the advice has this rule
            message = "may not list workloads, so it cannot tell what was deployed"
            return Assessment("denied", message, Cause.FORBIDDEN)
        deployed = deployed_among(sightings.objects, self._read.vicinity, release.unchanged)
        at = release.deploy.ended_at
        release.observe(look.cluster, (_member(k, o, at, changed=c) for k, o, c in deployed))
        self._is_done = True
        release.wake()
        return DONE

    def _cannot_see(self, error: Exception) -> Assessment:
        if self._release.recorded or self._release.has_own_waits:
            return DONE
        return refusal(error, "may not look for what was deployed")

    def _vicinity(self, look: Look) -> Vicinity:
        assert look.scene.deploy
        release = self._release
        has_every_call = bool(release.recorded) and not release.deploy.has_unrecorded_calls
        return Vicinity(look.scene.deploy.began, self._namespaces, has_every_call)


def _one_version_each(catalog: Catalog) -> tuple[Kind, ...]:
    preferred = {(kind.group, kind.name): kind for kind in reversed(catalog.kinds)}
    return tuple(built_in(name, group) or kind for (group, name), kind in preferred.items())


def _member(kind: Kind, obj: Obj, at: float, *, changed: bool) -> Member:
    path = ObjectPath(kind.group, kind.plural, obj.namespace, obj.name)
    return Member(path, Effect.WRITTEN if changed else Effect.UNCHANGED, at, is_recorded=False)
