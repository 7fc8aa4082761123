"""`ciwait run` with waits given: each begins once the command has changed its objects, or ended.

So the old version can neither pass for the new one, nor fail its own fix.
"""

from collections.abc import Sequence

from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.command_watch import DONE, CommandWatch
from ciwait.engine.goals.goal import Look
from ciwait.model.assessment import Assessment
from ciwait.model.kinds import JOB, POD, WORKLOADS, Kind
from ciwait.model.objects import Obj
from ciwait.model.plan import NO_CLUSTER, Wait
from ciwait.model.pods import is_workload
from ciwait.model.query import Query
from ciwait.release.changes import Baseline
from ciwait.rules.kinds.table import is_custom, pods_of
from ciwait.rules.wait.assess import query_for
from ciwait.rules.wait.kind_names import candidates, known_without_discovery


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
