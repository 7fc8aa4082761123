"""`--all`: a wait for each workload that is there."""

from collections.abc import Sequence
from dataclasses import replace

from ciwait.config.skips import is_skipped
from ciwait.engine.goals.goal import Goal, Look
from ciwait.engine.goals.release_waits import ReleaseWaits
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import EVERY_NAMESPACE, Resource, Wait
from ciwait.model.text import counted, some
from ciwait.rules.wait.assess import query_for
from ciwait.rules.wait.matching import why_left_out

WORKLOAD_KINDS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB)
_MOST_NAMED = 20


class AllWorkloads(Goal):
    only_adds_waits = is_quiet = True

    def __init__(self, template: Wait, skips: Sequence[str], added: ReleaseWaits) -> None:
        self._template, self._skips, self._added = template, skips, added

    def assess(self, look: Look) -> Assessment:
        queries = [
            query_for(self._template, kind, look.cluster.namespace) for kind in WORKLOAD_KINDS
        ]
        self.query = queries[0]
        answers = {query: look.snapshot.find(query) for query in queries}
        if denied := [query.kind.qualified for query, found in answers.items() if found is None]:
            return Assessment("denied", f"may not read {', '.join(denied)}", Cause.FORBIDDEN)
        kept, skipped = self._sorted([obj for found in answers.values() for obj in found or ()])
        but = f"; --skip leaves out {some(skipped, _MOST_NAMED)}" if skipped else ""
        if not kept and not look.has_appeared:
            return Assessment(
                "absent", f"no workloads in {place_of(self.query)}{but}", Cause.NOT_FOUND
            )
        if not look.snapshot.loading:
            for obj in kept:
                self._added.add(_wait_for(obj, self._template), obj.uid, look)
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


def _wait_for(obj: Obj, template: Wait) -> Wait:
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


def place_of(query: Query) -> str:
    return f"namespace {query.namespace}" if query.namespace else "any namespace"
