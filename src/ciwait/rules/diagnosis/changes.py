"""What changed since the workload was last ready."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from ciwait.expr.duration import format_duration
from ciwait.expr.selectors import selector_from_spec
from ciwait.model.config_references import config_references, data_written
from ciwait.model.kinds import (
    CONTROLLER_REVISION,
    DAEMON_SET,
    DEPLOYMENT,
    REPLICA_SET,
    STATEFUL_SET,
    Query,
)
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.records import Detail
from ciwait.model.shapes import Json, as_map
from ciwait.model.text import and_more
from ciwait.rules.diagnosis.case import AboutWait, Lookups
from ciwait.rules.diagnosis.template_diff import Difference, differences
from ciwait.rules.pods.revisions import (
    REVISION_HASH,
    children,
    revision_number,
    selected_pods,
    template_in,
)
from ciwait.rules.scene import Scene

_SETTLED = 60  # a crash loop's pod can be ready between two deaths
_RECENT = 3600  # an older revision has run for a while, so its changes are unlikely to be at fault
_MOST_LINES = 14
_MOST_REFERENCES = 12


class EarlierRevision(NamedTuple):
    number: int
    template: Json
    failing_template: Json
    was_ready: bool  # else it is merely the one before: Kubernetes keeps no record
    began: float  # when its ready pods were made, or else it was
    last_worked: float = inf  # when it was made, if a later one than it never became ready


def earlier_revision(
    workload: Obj, failing: Sequence[Obj], scene: Scene, lookups: Lookups
) -> EarlierRevision | None:
    """`failing`: the pods at fault. After a rollback, they are not of the newest revision."""
    history = sorted(_history(workload, scene, lookups), key=revision_number, reverse=True)
    if len(history) < 2:
        return None
    at_fault = (each for each in history if any(_is_of(pod, each) for pod in failing))
    current = next(at_fault, history[0])
    earlier, template = [each for each in history if each is not current], template_in(current)
    pods = [pod for pod in selected_pods(workload, scene, None) or () if _is_settled(pod, scene)]
    for revision in earlier:
        if made := [pod.created or 0 for pod in pods if _is_of(pod, revision)]:
            number, then = revision_number(revision), template_in(revision)
            last_worked = inf if revision is earlier[0] else revision.created or 0
            return EarlierRevision(number, then, template, True, max(made), last_worked)
    if (current.created or 0) < scene.started - _RECENT:
        return None
    # A StatefulSet's stays current until another has been ready. Its first is so from the start.
    promoted = (each for each in earlier if each.name == workload.status.get("currentRevision"))
    before = next(promoted, None)
    was_ready = before is not None and before is not earlier[-1]
    before = before or earlier[0]
    return EarlierRevision(
        revision_number(before), template_in(before), template, was_ready, before.created or 0
    )


def _history(workload: Obj, scene: Scene, lookups: Lookups) -> Sequence[Obj]:
    kind = (workload.group, workload.kind)
    if kind == (DEPLOYMENT.group, DEPLOYMENT.name):
        return children(REPLICA_SET, workload, scene)
    if kind not in ((each.group, each.name) for each in (STATEFUL_SET, DAEMON_SET)):
        return ()
    labels = str(selector_from_spec(workload.spec.get("selector")))
    found = lookups.find(Query(CONTROLLER_REVISION, workload.namespace, labels=labels)) or ()
    return [each for each in found if each.owner and each.owner.uid == workload.uid]


def _is_of(pod: Obj, revision: Obj) -> bool:
    if revision.kind == REPLICA_SET.name:
        return pod.owner is not None and pod.owner.uid == revision.uid
    return pod.labels.get(REVISION_HASH, "") in (revision.name, revision.labels.get(REVISION_HASH))


def _is_settled(pod: Pod, scene: Scene) -> bool:
    restarted = (each.started or 0 for each in pod.containers if each.restarts)
    return pod.ready and all(started < scene.now - _SETTLED for started in restarted)


def since_last_ready(about: AboutWait) -> Iterator[Detail]:
    if not about.finding or about.case.wait.goal == "deleted":
        return
    workload, failing = about.finding.obj, [fault.obj for _, fault in about.case.faults]
    if not failing and all(pod.ready for pod in about.finding.pods):
        return  # the revision works, so the wait is held by something else
    if not (before := earlier_revision(workload, failing, about.scene, about.case.lookups)):
        return
    found = list(differences(before.template, before.failing_template))
    # Labels and annotations change with most releases, and are seldom at fault.
    routine = [each for each in found if each.field in ("labels", "annotations")]
    found = [each for each in found if each not in routine]
    found += [*_written(workload, before, about), *routine]
    if not found:
        return
    width = max(len(each.field) for each in found[:_MOST_LINES])
    lines = [f"{field:<{width}}  {text}" for field, text in found[:_MOST_LINES]]
    if len(found) > _MOST_LINES:
        lines.append(and_more(len(found) - _MOST_LINES))
    which = "which was ready" if before.was_ready else "which has no ready pod now"
    yield Detail("changed", f"since revision {before.number}, {which}", tuple(lines))


def _written(workload: Obj, before: EarlierRevision, about: AboutWait) -> Iterator[Difference]:
    templates = (before.template, before.failing_template)
    then, now = (
        {(each.kind, each.name) for each in config_references(as_map(template.get("spec")))}
        for template in templates
    )
    for kind, name in sorted(then & now)[:_MOST_REFERENCES]:
        for config in about.case.lookups.find(Query(kind, workload.namespace, name)) or ():
            if (written := data_written(config)) > before.began:
                ago = format_duration(max(int(about.scene.now - written), 1))
                yield Difference(kind.name, f"{name} was written {ago} ago")
