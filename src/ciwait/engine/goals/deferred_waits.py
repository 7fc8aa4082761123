"""`ciwait run` with waits given: each begins once the command has changed its objects, or ended.

So the old version can neither pass for the new one, nor fail its own fix.
"""

from abc import abstractmethod
from collections.abc import Sequence

from ciwait.engine.command import Deploy
from ciwait.engine.goals.goal import Goal, Look
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import JOB, POD, WORKLOADS, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import NO_CLUSTER, Wait
from ciwait.model.pods import is_workload
from ciwait.release.changes import Baseline
from ciwait.rules.kinds.table import is_custom, pods_of
from ciwait.rules.wait.assess import query_for
from ciwait.rules.wait.kind_names import candidates, known_without_discovery

DONE = Assessment("ready", "")
_WATCHING = Assessment("waiting", "watching the cluster until the command ends")


class CommandWatch(Goal):
    """It stays open while the command runs, and so keeps the run open."""

    only_adds_waits = True

    def __init__(self, deploy: Deploy) -> None:
        self._deploy = deploy
        self._before = Baseline({})
        self._last: Assessment | None = None  # once it has added all that it will

    def assess(self, look: Look) -> Assessment | None:
        if self._last:
            return self._last
        deploy, objects = self._deploy, self._read(look)
        if deploy.has_begun and not deploy.is_under_way:
            look.snapshot.require_read_since(deploy.ended_at)
        if look.snapshot.loading:
            return None
        if objects is None:
            return Assessment("denied", "may not read any kind of workload", Cause.FORBIDDEN)
        if not deploy.has_begun:
            self._before = Baseline.of(objects)
            return _WATCHING
        self._while_running(objects, self._before, look)
        if deploy.is_under_way and look.now < deploy.limit:
            return _WATCHING
        assessment = DONE
        if not deploy.is_under_way and not deploy.has_failed:
            assessment = self._after_success(objects, self._before, look)
        if assessment.state == "ready" and not look.snapshot.loading:
            self._last = assessment
        return assessment

    @abstractmethod
    def _read(self, look: Look) -> list[Obj] | None:
        """The objects to watch. None: they may not be read."""

    @abstractmethod
    def _while_running(self, objects: Sequence[Obj], before: Baseline, look: Look) -> None:
        """Adds the waits that need not be held back until the command's end."""

    @abstractmethod
    def _after_success(self, objects: Sequence[Obj], before: Baseline, look: Look) -> Assessment:
        """Adds the rest."""


class DeferredWaits(CommandWatch):
    def __init__(self, waits: Sequence[Wait], deploy: Deploy) -> None:
        super().__init__(deploy)
        self._matches: dict[Wait, Sequence[Obj]] = dict.fromkeys(waits, ())

    def depends_on(self, query: Query) -> bool:
        return True  # a wait says for itself what it may not read

    def _read(self, look: Look) -> list[Obj]:
        for wait in self._matches:
            query = _query_of(wait, look)
            if query and _may_run_pods(query.kind):  # nothing else gains by beginning early
                self._matches[wait] = look.snapshot.find(query) or ()
            if query and query.name and not query.fields and not self._deploy.has_begun:
                _open_reads(query, look)
        if not look.cluster.contact.was_made:
            look.snapshot.catalog()  # the command is not to run unless the cluster answers
        return [obj for objects in self._matches.values() for obj in objects]

    def _while_running(self, objects: Sequence[Obj], before: Baseline, look: Look) -> None:
        for wait, matches in list(self._matches.items()):
            if matches and all(map(before.differs, matches)):
                self._begin(wait, look)

    def _after_success(self, objects: Sequence[Obj], before: Baseline, look: Look) -> Assessment:
        for wait in list(self._matches):
            self._begin(wait, look)
        return DONE

    def _begin(self, wait: Wait, look: Look) -> None:
        del self._matches[wait]
        look.add_wait(wait)


def _open_reads(query: Query, look: Look) -> None:
    """A token may expire while the command runs, and a watch that is open by then goes on."""
    for workload in filter(is_workload, look.snapshot.find_if_allowed(query) or ()):
        pods_of(workload, look.scene)


def _query_of(wait: Wait, look: Look) -> Query | None:
    if wait.goal == "deleted" or wait.one_of_several or wait.context == NO_CLUSTER:
        return None
    if wait.is_for_a_release:
        return None  # `ReleaseChanges` stands in for it meanwhile
    kind = known_without_discovery(wait.resource)
    if kind is None and (catalog := look.snapshot.catalog()):
        kind = next(iter(candidates(wait.resource, catalog.kinds)), None)
    return query_for(wait, kind, look.cluster.namespace) if kind else None


def _may_run_pods(kind: Kind) -> bool:
    return kind in (JOB, POD) or (kind.group, kind.name) in WORKLOADS or is_custom(kind.group)
