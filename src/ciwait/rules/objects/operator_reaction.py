"""The hold on a custom resource whose status does not say which spec it is about."""

from dataclasses import replace
from typing import NamedTuple

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import Json, as_maps, as_number, as_text
from ciwait.model.verdict import Verdict, waiting
from ciwait.model.write_times import TO_REACT
from ciwait.rules.scene import Scene

_DEEPEST = 3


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
