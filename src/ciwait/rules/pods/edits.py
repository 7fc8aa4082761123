"""A pod whose image is edited in place stays Ready until its old container has stopped."""

from ciwait.model.images import parse_image
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Pod
from ciwait.rules.pods.messages import is_kill_for_an_edit
from ciwait.rules.scene import FirstValue, Scene

# How long a kubelet may take to announce that it replaces a container, and to have done so.
_TO_ANNOUNCE, _TO_REPLACE = 10, 60

_FIRST_SEEN = FirstValue[float]()


def image_not_started(pod: Pod, wait: Wait, scene: Scene) -> str | None:
    """Says which container still runs the image from before an edit, if one does."""
    for container in pod.containers:
        if container.state == "running" and _is_outdated(pod, container, wait, scene):
            old = container.image if _names_another(container) else "the one before"
            return f"image {container.spec.image} has not started; it still runs {old}"
    return None


def _is_outdated(pod: Pod, container: Container, wait: Wait, scene: Scene) -> bool:
    """A runtime may report any tag of an image, or its ID, so the name alone is not enough."""
    written = container.image_written
    if pod.generation == 1 or (pod.owner and written is None):
        return False
    differs = _names_another(container)
    if differs is False:
        return False
    if _is_being_replaced(pod, container, scene):
        return True
    if written is not None and differs and pod.generation:
        return True
    if written is not None:  # its client may only have changed a label, so this must run out
        return not scene.reached(written + (_TO_REPLACE if differs else _TO_ANNOUNCE))
    if not differs or pod.generation:
        return False
    # An old server keeps the time of a client's first write, so nothing but the name may tell.
    seen = scene.first(_FIRST_SEEN, (pod.uid, container.spec.image), scene.now)
    return not scene.reached(min(seen + _TO_ANNOUNCE, scene.deadline(wait)))


def _is_being_replaced(pod: Pod, container: Container, scene: Scene) -> bool:
    # A kill in the second that a run began is the run before's, if there was one.
    return any(
        not container.restarts or event.last > (container.started or 0)
        for event in scene.events(pod) or ()
        if event.container == container.spec.name and is_kill_for_an_edit(event)
    )


def _names_another(container: Container) -> bool | None:
    """None where the status and the spec name their images in ways that cannot be compared."""
    if not container.image or container.image.startswith("sha256:"):
        return None
    wanted, running = parse_image(container.spec.image), parse_image(container.image)
    if wanted.digest and running.digest:
        return wanted.digest != running.digest
    if wanted.digest or (running.digest and not running.tag):
        return None
    return (wanted.name, wanted.tag or "latest") != (running.name, running.tag or "latest")
