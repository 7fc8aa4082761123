"""A custom resource by its own status. Imported late, since most runs have none."""

from collections.abc import Sequence
from typing import NamedTuple

from ciwait.model.causes import Cause
from ciwait.model.kinds import built_in
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.query import Query
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules import custom
from ciwait.rules.kinds.table import EXISTS
from ciwait.rules.memory import FirstValue, Stretch
from ciwait.rules.scene import NoCluster, Scene

_FIRST_STATUS = 3  # how long a running controller may take to write one

_NO_STATUS = Stretch()
_FIRST_SEEN = FirstValue[Obj]()


class _Settles(NamedTuple):
    """When the verdict on a custom resource changes though the object does not."""

    at: float


def custom_verdict(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    known = _known(obj, wait, scene)
    if (settles := custom.settles_at(obj, known)) is not None:
        scene.remember(_Settles(settles), obj.uid)
    if latest := scene.recall(_Settles, obj.uid):
        scene.reached(latest.at)
    if verdict := custom.judge_family(obj, known):
        return verdict
    if obj.status:
        return custom.judge_general(obj, known)
    kind = scene.snapshot.kind_of(obj.group, obj.kind)
    schema = scene.snapshot.status_schema(kind) if kind else None
    if schema == "nothing":
        return EXISTS
    if kind and not kind.has_status:
        if schema == "anything":
            return EXISTS
        # Some controllers, such as Velero's, write a declared status without the subresource.
        since = scene.since(_NO_STATUS, obj.uid)
        if scene.reached(min(since + _FIRST_STATUS, scene.deadline(wait))):
            return ready(
                "exists", warning="its kind declares a status, but it has none" if schema else ""
            )
    return waiting("no status yet (if it never gets one, use `state: exists`)", Cause.NO_STATUS)


def _known(obj: Obj, wait: Wait, scene: Scene) -> custom.Known:
    if isinstance(scene.snapshot, NoCluster):
        return custom.Known()
    targets = _related(obj, scene)
    return custom.Known(
        check_generation=wait.check_generation,
        run_started=scene.started,
        now=scene.now,
        first_seen=scene.first(_FIRST_SEEN, obj.uid, obj),
        target=targets[0] if targets else None,
        target_readable=targets is not None,
        names_revision=bool(wait.revision),
    )


def _related(obj: Obj, scene: Scene) -> Sequence[Obj] | None:
    if not (related := custom.related(obj)):
        return None
    kind_name, _, group = related[0].partition(".")
    kind = scene.snapshot.kind_of(group, kind_name) if group else built_in(kind_name)
    return scene.snapshot.find(Query(kind, obj.namespace, related[1])) if kind else None
