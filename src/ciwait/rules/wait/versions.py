"""Has the version that a wait names arrived? Until then, nothing about the old one counts."""

from collections.abc import Iterator

from ciwait.model.images import image_matches, images_of
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import as_number
from ciwait.model.text import some
from ciwait.rules import custom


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
