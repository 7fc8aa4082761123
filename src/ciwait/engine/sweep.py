"""`--all`: a wait for each workload that is there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, count

from ciwait.config.skips import is_skipped
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET
from ciwait.model.objects import Obj
from ciwait.model.plan import EVERY_NAMESPACE, Resource, Wait
from ciwait.model.query import Query
from ciwait.model.words import counted, some
from ciwait.rules.scene import Snapshot
from ciwait.rules.wait.assess import query_for
from ciwait.rules.wait.matching import why_left_out

_MOST_NAMED = 20


def sweep_queries(template: Wait, namespace: str) -> list[Query]:
    kinds = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB)
    return [query_for(template, kind, namespace) for kind in kinds]


def sweep(
    queries: Sequence[Query],
    template: Wait,
    skips: Sequence[str],
    snapshot: Snapshot,
    *,
    found_before: bool,
) -> tuple[Assessment, list[Obj]]:
    answers = {query: snapshot.find(query) for query in queries}
    if denied := [query.kind.qualified for query, found in answers.items() if found is None]:
        return Assessment("denied", f"may not read {', '.join(denied)}", Cause.FORBIDDEN), []
    kept, skipped = [], []
    for obj in (obj for found in answers.values() for obj in found or ()):
        if obj.deleting or why_left_out(obj, template, template):
            continue
        if is_skipped(skips, obj.kind, obj.group, obj.name):
            skipped.append(obj.ref)
        else:
            kept.append(obj)
    but = f"; --skip leaves out {some(sorted(skipped), _MOST_NAMED)}" if skipped else ""
    if not kept and not found_before:
        place = f"namespace {queries[0].namespace}" if queries[0].namespace else "any namespace"
        return Assessment("absent", f"no workloads in {place}{but}", Cause.NOT_FOUND), []
    kept.sort(key=lambda obj: (obj.namespace, obj.ref))
    return Assessment("ready", f"--all found {counted(len(kept), 'workload')}{but}"), kept


class Swept:
    """Gives each workload one wait, unless the plan already has one for its readiness."""

    def __init__(self, template: Tracker, planned: Sequence[Tracker]) -> None:
        self._template = template.planned
        self._names = {tracker.planned.name for tracker in planned}
        self._planned = {
            (
                wait.namespace or tracker.cluster.namespace,
                f"{wait.resource.kind}/{wait.resource.name}",
            )
            for tracker in planned
            if (wait := tracker.planned).goal == "ready"
            and tracker.cluster.context == template.cluster.context
        }
        self._taken: dict[tuple[str, str], tuple[Tracker, str]] = {}

    def add(self, found: Sequence[Obj], track: Callable[[Wait], Tracker]) -> None:
        for obj in found:
            key = (obj.namespace, obj.ref)
            if key in self._planned:
                continue
            tracker, uid = self._taken.get(key, (None, ""))
            # A wait that is still open follows its name to a new object. One that is over cannot.
            if tracker is None or (tracker.settled and uid != obj.uid):
                wait = _swept(self._template, obj)
                tracker = track(replace(wait, name=self._unused(wait.name)))
            self._taken[key] = (tracker, obj.uid)

    def _unused(self, name: str) -> str:
        names = chain([name], (f"{name} ({number})" for number in count(2)))
        self._names.add(unused := next(name for name in names if name not in self._names))
        return unused


def _swept(template: Wait, obj: Obj) -> Wait:
    everywhere = template.namespace == EVERY_NAMESPACE
    return replace(
        template,
        name=obj.ref + f" in {obj.namespace}" * everywhere,
        resource=Resource(obj.kind, obj.group, name=obj.name),
        namespace=obj.namespace,
        origin="all",
        selectors=(),
        field_selector=None,
    )
