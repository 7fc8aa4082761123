"""A pod whose image is edited in place stays Ready until its old container has stopped."""

from ciwait.model.images import parse_image
from ciwait.model.pods import Container, Pod
from ciwait.rules.pods.messages import is_kill_for_an_edit
from ciwait.rules.scene import Scene

# How long a kubelet may take to announce that it replaces a container, and to have done so.
_TO_ANNOUNCE, _TO_REPLACE = 5, 60


def image_not_started(pod: Pod, scene: Scene) -> str | None:
    """Says which container still runs the image from before an edit, if one does."""
    for container in pod.containers:
        if container.state == "running" and _is_outdated(pod, container, scene):
            old = container.image if _names_another(container) else "the one before"
            return f"image {container.spec.image} has not started; it still runs {old}"
    return None


def _is_outdated(pod: Pod, container: Container, scene: Scene) -> bool:
    """A runtime may report any tag of an image, or its ID, so the name alone is not enough."""
    edited = container.image_written is not None
    if pod.owner and not edited:
        return False
    differs = _names_another(container)
    if differs is False:
        return False
    if differs and edited and (pod.generation or 0) > 1:
        return True
    for event in scene.events(pod) or ():
        is_its_own = event.container == container.spec.name and is_kill_for_an_edit(event)
        # One in the second that a run began is the run before's, if there was one.
        if is_its_own and (not container.restarts or event.last > (container.started or 0)):
            return True
    # The same client may only have changed a label, so this much evidence must run out.
    patience = _TO_REPLACE if differs else _TO_ANNOUNCE
    return edited and not scene.reached((container.image_written or 0) + patience)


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
