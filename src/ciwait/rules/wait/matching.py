"""Which of the objects that match a wait it is about."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ciwait.model.images import image_matches, images_of
from ciwait.model.kinds import Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod, has_finished
from ciwait.model.shapes import as_number
from ciwait.model.text import some
from ciwait.rules import custom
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


def not_arrived(obj: Obj, wait: Wait, *, was_there: bool = False) -> str | None:
    absent = "was replaced during the run" if was_there else "has not arrived"
    if wait.generation is not None and (observed := _observed(obj, wait)) < wait.generation:
        return f"generation {wait.generation} has not been observed; it is at {observed}"
    if wait.image:
        images = [image for _, image in images_of(obj)]
        if not any(image_matches(wait.image, image) for image in images):
            return f"image {wait.image} {absent}; it has {some(images) or 'no image'}"
    if wait.revision:
        arrived, applied = custom.applied_revision(obj, wait.revision) or (False, "")
        if not arrived:
            return f"revision {wait.revision} {absent}; it has {applied or 'no revision'}"
    return None


def image_drift(obj: Obj, wait: Wait) -> Iterator[str]:
    live = dict(images_of(obj)) if wait.manifest_images else {}
    for container, image in wait.manifest_images:
        if container in live and not image_matches(image, live[container]):
            # Nothing is quoted from Helm's record, which is a Secret.
            wanted = "the release has another" if wait.release else f"the manifest has {image}"
            yield f"container {container} runs {live[container]}, but {wanted}"


def _observed(obj: Obj, wait: Wait) -> int:
    reported = [as_number(obj.status.get("observedGeneration"))]
    reported += [condition.generation for condition in obj.conditions]
    known = [generation for generation in reported if generation is not None]
    # With nothing reported, the rule for its kind decides whether the status can be trusted.
    return min(max(known), obj.generation or 0) if known else obj.generation or 0
