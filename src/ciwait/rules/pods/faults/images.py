"""Images that cannot be pulled."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Event, Pod
from ciwait.rules.pods.descriptions import cannot_pull
from ciwait.rules.pods.faults.attempts import Attempts, attempts_in, by_status, spanning, weighed
from ciwait.rules.pods.faults.pull_errors import classify_pull_error
from ciwait.rules.pods.messages import is_pull_failure
from ciwait.rules.scene import FirstValue, Scene, Stretch

_WORDS = {
    Cause.IMAGE_NOT_FOUND: ("was not found", "uses an image that does not exist"),
    Cause.IMAGE_UNAUTHORIZED: ("may not be pulled", "is not allowed to pull its image"),
    Cause.REGISTRY_UNREACHABLE: ("could not be pulled", "cannot pull its image from the registry"),
    Cause.IMAGE_REJECTED: ("was rejected", "uses an image that the node's runtime rejects"),
    Cause.IMAGE_STORAGE: ("cannot be stored or read", "has a node that cannot store its image"),
    Cause.INVALID_IMAGE_NAME: ("is not a valid name", "has an invalid image name"),
    Cause.IMAGE_NEVER_PULL: ("is not on the node", "needs an image that it may never pull"),
}
_CERTAIN = {
    "InvalidImageName": Cause.INVALID_IMAGE_NAME,
    "ErrImageNeverPull": Cause.IMAGE_NEVER_PULL,
}
_INSPECT_RETRY = 40  # the kubelet inspects again every 10 to 15 seconds, without backing off

_FIRST_ERROR = FirstValue[str]()
_FAILING = Stretch()
_BACKING_OFF = Stretch()


class _PullError(NamedTuple):
    """The status has the error only until the back-off begins."""

    message: str


class _BackOff(NamedTuple):
    began: float | None = None
    pulled_after: float | None = None  # when the latest back-off that ended in a pull began


def fault(pod: Pod, container: Container, wait: Wait, scene: Scene) -> Fault | None:
    if cause := _CERTAIN.get(container.reason):
        image = _failing_image(pod, container, ())
        return replace(_fault(cause, pod, container, image, container.message), due=True)
    if not cannot_pull(container):
        return None
    events = sorted(scene.events(pod) or (), key=lambda event: event.last)
    image = _failing_image(pod, container, events)
    if container.reason == "ImageInspectError":
        return _inspect_fault(pod, container, image, events, wait, scene)
    # The events of an image volume are about the whole pod.
    about = container.spec.name if image == container.spec.image else ""
    failures = [e for e in events if e.container == about and is_pull_failure(e, image)]
    key = (pod.uid, container.spec.name, image)
    error = scene.recall(_PullError, key)
    if container.reason != "ImagePullBackOff" or error is None:
        scene.remember(error := _PullError(container.message), key)
    latest = failures[-1].message if failures else error.message
    cause = classify_pull_error(latest, image)
    failures = [event for event in failures if classify_pull_error(event.message, image) == cause]
    first_error = (
        failures[0].message if failures else scene.first(_FIRST_ERROR, (cause, key), latest)
    )
    attempts = spanning(attempts_in(failures), _attempts_by_status((key, cause), container, scene))
    return weighed(_fault(cause, pod, container, image, first_error), attempts, wait, scene)


def _failing_image(pod: Pod, container: Container, events: Sequence[Event]) -> str:
    """The kubelet reports an image volume's failure on each container that mounts it."""
    own = container.spec.image
    named = (image for image in (own, *pod.volume_images) if _names(container.message, image))
    failed = (
        image
        for event in reversed(events)
        for image in pod.volume_images
        if not event.container and is_pull_failure(event, image)
    )
    return next(named, None) or next(failed, own)


def _names(message: str, image: str) -> bool:
    """A runtime may add the default registry and tag."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(image)}(:latest)?(?![\w./-]|[:@]\w)", message))


def _inspect_fault(
    pod: Pod, container: Container, image: str, events: Sequence[Event], wait: Wait, scene: Scene
) -> Fault:
    """Its status never changes, so where events are missing, outliving a retry is the proof."""
    cause = classify_pull_error(container.message, image, inspecting=True)
    failures = [e for e in events if e.message == container.message]
    found = _fault(cause, pod, container, image, container.message)
    attempts = spanning(attempts_in(failures), by_status(found, None, _INSPECT_RETRY, wait, scene))
    return weighed(found, attempts, wait, scene)


def _attempts_by_status(key: Hashable, container: Container, scene: Scene) -> Attempts | None:
    """For when events are denied or dropped: a return to ErrImagePull means another pull.

    The status shows it late, so all that is known is that it came after the back-off began.
    """
    first = scene.since(_FAILING, key)
    back_off = scene.recall(_BackOff, key) or _BackOff()
    if container.reason == "ImagePullBackOff":
        back_off = back_off._replace(began=scene.since(_BACKING_OFF, key))
    else:
        back_off = back_off._replace(pulled_after=back_off.began)
    scene.remember(back_off, key)
    return None if back_off.pulled_after is None else Attempts(first, back_off.pulled_after)


def _fault(cause: Cause, pod: Pod, container: Container, image: str, error: str) -> Fault:
    summary, headline = _WORDS[cause]
    where = "" if image == container.spec.image else " (an image volume)"
    return Fault(
        cause,
        pod,
        f"image {image} {summary}",
        f"{headline}: {image}{where}",
        container.spec.name,
        error,
        brief=error.rpartition('": ')[2].removeprefix(f"{image}: "),
    )
