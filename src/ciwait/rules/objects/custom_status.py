"""A custom resource by its own status, and whether that is about its present spec."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.kinds import Query, built_in
from ciwait.model.objects import TO_REACT, Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import Json, as_maps, as_number, as_text
from ciwait.rules import custom
from ciwait.rules.kinds.table import EXISTS
from ciwait.rules.scene import FirstValue, NoCluster, Scene, Stretch

_FIRST_STATUS = 3  # how long a running controller may take to write one

_NO_STATUS = Stretch()
_FIRST_SEEN = FirstValue[Obj]()
_FIRST_JUDGED = FirstValue[float]()
_DEEPEST = 3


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
    first_judged = scene.first(_FIRST_JUDGED, obj.uid, scene.now)
    return custom.Known(
        check_generation=wait.check_generation,
        run_started=scene.started,
        now=scene.now,
        changed_by=max(first_judged, scene.deploy.ended if scene.deploy else 0),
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


class _LastLook(NamedTuple):
    generation: int | None
    status: Json
    status_written: float | None
    unanswered_since: float | None


def held_for_reaction(obj: Obj, verdict: Verdict, wait: Wait, scene: Scene) -> Verdict:
    """A pass or a failure from before the latest change counts only after a while."""
    if not wait.check_generation or not obj.status or _names_generation(obj.status, obj.generation):
        return verdict
    since = _unanswered_since(obj, scene)
    if since is None or verdict.state == "waiting" or since + TO_REACT <= scene.started:
        return verdict
    if not scene.reached(min(since + TO_REACT, scene.deadline(wait))):
        text = f"its status ({verdict.message}) is from before the last change to its spec"
        return waiting(text, Cause.STALE_STATUS)
    note = "its status has not changed since its spec did, so its operator may not have reacted"
    return replace(verdict, notes=(*verdict.notes, note))


def _unanswered_since(obj: Obj, scene: Scene) -> float | None:
    """When the spec changed, if the status has not changed since."""
    before, written = scene.recall(_LastLook, obj.uid), obj.written
    status_written = written.status if written else None
    since = None
    if before and (before.status, before.status_written) == (obj.status, status_written):
        # What the run has seen is surer than the times, which a new label moves too.
        since = before.unanswered_since if before.generation == obj.generation else scene.now
    elif before is None or before.generation != obj.generation:
        changed = written and (obj.generation or 1) > 1 and written.spec > written.status
        since = written.spec if written and changed else None
    scene.remember(_LastLook(obj.generation, obj.status, status_written, since), obj.uid)
    return since


def _names_generation(block: Json, generation: int | None, depth: int = 0) -> bool:
    """At the top, or in a condition at any level. A workload's copied status does not count."""
    if depth and "replicas" in block:
        return False
    for key, value in block.items():
        if as_text(key).endswith("Generation") and as_number(value) == generation:
            return True
        parts = [value] if isinstance(value, dict) else as_maps(value)
        if depth < _DEEPEST and any(_names_generation(p, generation, depth + 1) for p in parts):
            return True
    return False
