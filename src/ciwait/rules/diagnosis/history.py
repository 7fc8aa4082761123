"""The earlier revision that a workload's failing one is compared with."""

from collections.abc import Sequence
from typing import NamedTuple

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.kinds import (
    CONTROLLER_REVISION,
    DAEMON_SET,
    DEPLOYMENT,
    REPLICA_SET,
    STATEFUL_SET,
)
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.query import Query
from ciwait.model.shapes import Json, as_count, as_map, dig
from ciwait.rules.diagnosis.case import Lookups
from ciwait.rules.pods.revisions import REVISION, REVISION_HASH, children, selected_pods
from ciwait.rules.scene import Scene

_SETTLED = 60  # a crash loop's pod can be ready between two deaths
_RECENT = 3600  # an older revision has run for a while, so its changes are unlikely to be at fault


class EarlierRevision(NamedTuple):
    number: int
    template: Json
    failing_template: Json
    was_ready: bool  # else it is merely the one before: Kubernetes keeps no record
    began: float  # when its ready pods were made, or else it was


def earlier_revision(
    workload: Obj, failing: Sequence[Obj], scene: Scene, lookups: Lookups
) -> EarlierRevision | None:
    """`failing`: the pods at fault. After a rollback, they are not of the newest revision."""
    history = sorted(_history(workload, scene, lookups), key=_number, reverse=True)
    if len(history) < 2:
        return None
    at_fault = (each for each in history if any(_is_of(pod, each) for pod in failing))
    current = next(at_fault, history[0])
    earlier, template = [each for each in history if each is not current], _template(current)
    pods = [pod for pod in selected_pods(workload, scene, None) or () if _is_settled(pod, scene)]
    for revision in earlier:
        if made := [pod.created or 0 for pod in pods if _is_of(pod, revision)]:
            return EarlierRevision(
                _number(revision), _template(revision), template, True, max(made)
            )
    if (current.created or 0) < scene.started - _RECENT:
        return None
    # A StatefulSet's stays current until another has been ready. Its first is so from the start.
    promoted = (each for each in earlier if each.name == workload.status.get("currentRevision"))
    before = next(promoted, None)
    was_ready = before is not None and before is not earlier[-1]
    before = before or earlier[0]
    return EarlierRevision(
        _number(before), _template(before), template, was_ready, before.created or 0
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


def _number(revision: Obj) -> int:
    return as_count(revision.raw.get("revision") or revision.annotations.get(REVISION))


def _template(revision: Obj) -> Json:
    return as_map(revision.spec.get("template") or dig(revision.raw, "data", "spec", "template"))


def _is_of(pod: Obj, revision: Obj) -> bool:
    if revision.kind == REPLICA_SET.name:
        return pod.owner is not None and pod.owner.uid == revision.uid
    return pod.labels.get(REVISION_HASH, "") in (revision.name, revision.labels.get(REVISION_HASH))


def _is_settled(pod: Pod, scene: Scene) -> bool:
    restarted = (each.started or 0 for each in pod.containers if each.restarts)
    return pod.ready and all(started < scene.now - _SETTLED for started in restarted)
