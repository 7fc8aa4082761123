"""Which of the objects that match a wait it is about."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod, has_finished
from ciwait.model.query import Query
from ciwait.rules.kinds.record import LeftOut
from ciwait.rules.kinds.table import rules_of, rules_of_kind
from ciwait.rules.scene import FirstValue, Scene

_SUPERSEDED = FirstValue[bool]()
_CUT_SHORT = FirstValue[bool]()


class _Running(NamedTuple):
    last_seen: Mapping[tuple[str, str], Obj]  # by namespace and name
    most_at_once: int


def why_left_out(obj: Obj, wait: Wait, planned: Wait) -> LeftOut | None:
    """For a selector, which can match more than was meant. `wait` has the annotations applied."""
    if wait.skip:
        return LeftOut.SKIPPED
    if planned.blocking and not wait.blocking:
        return LeftOut.NOT_BLOCKING
    return rules_of(obj).why_left_out(obj, wait)


def is_cleaned_up(obj: Obj, wait: Wait) -> bool:
    """Is it set to be deleted once it has finished?"""
    return wait.cleans_itself_up or rules_of(obj).deletes_itself(obj)


def with_departed(live: Sequence[Obj], query: Query, wait: Wait, scene: Scene) -> Sequence[Obj]:
    """What finished keeps its result once deleted, unless it was on its way out from the start."""
    if not rules_of_kind(query.kind).keeps_result_once_deleted(query):
        return live
    taken = {(obj.namespace, obj.name) for obj in live}
    departed = [o for o in scene.snapshot.departed(query) if (o.namespace, o.name) not in taken]

    def superseded(obj: Obj) -> bool:
        outgoing = scene.first_look and obj.deleting and has_finished(obj)
        return scene.first(_SUPERSEDED, obj.uid, outgoing and not is_cleaned_up(obj, wait))

    return [obj for obj in (*live, *departed) if not superseded(obj) and not _cut_short(obj, scene)]


def _cut_short(obj: Obj, scene: Scene) -> bool:
    """A pod that ended because it was deleted. Its exit code is no result, be it 0 or not."""
    if not isinstance(obj, Pod) or not obj.deleting:
        return False
    return scene.first(_CUT_SHORT, obj.uid, not has_finished(obj)) and obj.finished


def vanished_unfinished(members: Sequence[Obj], wait: Wait, scene: Scene) -> list[Obj]:
    """Jobs and hook pods that were seen running, and whose end was not seen."""
    before = scene.recall(_Running) or _Running({}, 0)
    running = dict(before.last_seen)
    present = set()
    for obj in members:
        if rules_of(obj).end_must_be_seen(wait):
            present.add(key := (obj.namespace, obj.name))
            running[key] = obj
    most = max(before.most_at_once, len(present))
    scene.remember(_Running(running, most))
    if len(present) == most:  # another has taken the place of each that went
        return []
    return [obj for key, obj in running.items() if key not in present and not has_finished(obj)]
