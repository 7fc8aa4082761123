"""`--all`: a wait for each workload that is there."""

from collections.abc import Sequence, Set
from dataclasses import replace

from ciwait.config.skips import is_skipped
from ciwait.engine.goals.goal import Goal, Look
from ciwait.engine.phase import Life
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET
from ciwait.model.objects import Obj
from ciwait.model.plan import EVERY_NAMESPACE, Resource, Wait
from ciwait.model.query import Query
from ciwait.model.words import counted, some
from ciwait.rules.wait.assess import query_for
from ciwait.rules.wait.matching import why_left_out

_KINDS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB)
_MOST_NAMED = 20


class AllWorkloads(Goal):
    only_adds_waits = True

    def __init__(self, template: Wait, skips: Sequence[str], planned: Set[tuple[str, str]]) -> None:
        """`planned`: the namespace and `Kind/name` of what has a wait for its readiness."""
        self._template, self._skips, self._planned = template, skips, planned
        self._added: dict[tuple[str, str], tuple[Life, str]] = {}

    def assess(self, look: Look) -> Assessment:
        queries = [query_for(self._template, kind, look.cluster.namespace) for kind in _KINDS]
        self.query = queries[0]
        answers = {query: look.snapshot.find(query) for query in queries}
        if denied := [query.kind.qualified for query, found in answers.items() if found is None]:
            return Assessment("denied", f"may not read {', '.join(denied)}", Cause.FORBIDDEN)
        kept, skipped = self._sorted([obj for found in answers.values() for obj in found or ()])
        but = f"; --skip leaves out {some(skipped, _MOST_NAMED)}" if skipped else ""
        if not kept and not look.has_appeared:
            place = f"namespace {self.query.namespace}" if self.query.namespace else "any namespace"
            return Assessment("absent", f"no workloads in {place}{but}", Cause.NOT_FOUND)
        if not look.snapshot.loading:
            for obj in kept:
                self._add(obj, look)
        return Assessment("ready", f"--all found {counted(len(kept), 'workload')}{but}")

    def depends_on(self, query: Query) -> bool:
        return True

    def _sorted(self, found: Sequence[Obj]) -> tuple[list[Obj], list[str]]:
        """What to wait for, and what `--skip` leaves out."""
        kept, skipped = [], []
        for obj in found:
            if obj.deleting or why_left_out(obj, self._template, self._template):
                continue
            if is_skipped(self._skips, obj.kind, obj.group, obj.name):
                skipped.append(obj.ref)
            else:
                kept.append(obj)
        return sorted(kept, key=lambda obj: (obj.namespace, obj.ref)), sorted(skipped)

    def _add(self, obj: Obj, look: Look) -> None:
        key = (obj.namespace, obj.ref)
        if key in self._planned:
            return
        life, uid = self._added.get(key, (None, ""))
        # A wait that is still open follows its name to a new object. One that is over cannot.
        if life is None or (life.is_over and uid != obj.uid):
            life = look.add_wait(wait_for(obj, self._template))
        self._added[key] = (life, obj.uid)


def wait_for(obj: Obj, template: Wait) -> Wait:
    everywhere = template.namespace == EVERY_NAMESPACE
    return replace(
        template,
        name=f"{obj.ref} in {obj.namespace}" if everywhere else obj.ref,
        resource=Resource(obj.kind, obj.group, name=obj.name),
        namespace=obj.namespace,
        origin="all",
        selectors=(),
        field_selector=None,
    )
