"""Images that cannot be pulled."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Container, Pod
from ciwait.rules.memory import FirstValue, Stretch
from ciwait.rules.pods.descriptions import cannot_pull
from ciwait.rules.pods.faults.attempts import Attempts, attempts_in, spanning, weighed
from ciwait.rules.pods.messages import is_pull_failure
from ciwait.rules.scene import Scene

# The registries' words, tried in order. What is not recognised gets the longest grace.
_PULL_ERRORS = (
    (
        Cause.REGISTRY_UNREACHABLE,
        r"too ?many ?requests|qps exceeded|dial tcp|i/o timeout|deadline exceeded|no such host"
        r"|connection (refused|reset)|(status|code)\D{0,30}\b(429|5\d\d)\b|\b5\d\d [a-z]",
    ),
    (
        Cause.IMAGE_UNAUTHORIZED,
        r"unauthorized|authentication required|authorization failed|access denied|denied:"
        r"|forbidden|no basic auth credentials|failed to authorize|insufficient_scope",
    ),
    (
        Cause.IMAGE_NOT_FOUND,
        r"not ?found|manifest unknown|name unknown|does not exist|no match(ing manifest)? for",
    ),
)
_WORDS = {
    Cause.IMAGE_NOT_FOUND: ("was not found", "uses an image that does not exist"),
    Cause.IMAGE_UNAUTHORIZED: ("may not be pulled", "is not allowed to pull its image"),
    Cause.REGISTRY_UNREACHABLE: ("could not be pulled", "cannot pull its image from the registry"),
    Cause.INVALID_IMAGE_NAME: ("is not a valid name", "has an invalid image name"),
    Cause.IMAGE_NEVER_PULL: ("is not on the node", "needs an image that it may never pull"),
}
_CERTAIN = {
    "InvalidImageName": Cause.INVALID_IMAGE_NAME,
    "ErrImageNeverPull": Cause.IMAGE_NEVER_PULL,
}

_FIRST_ERROR = FirstValue[str]()
_FAILING = Stretch()
_BACKING_OFF = Stretch()


class _PullError(NamedTuple):
    """The status has the error only until the back-off begins."""

    message: str


class _BackOff(NamedTuple):
    began: float | None = None
    pulled_after: float | None = None  # when the latest back-off that ended in a pull began


def classify_pull_error(message: str, image: str) -> Cause:
    # The image's own name must not count: a repository may be called "forbidden".
    text = re.sub(r'"[^"]*"|https?://\S+', "", message.replace(image, "") if image else message)
    matches = (cause for cause, pattern in _PULL_ERRORS if re.search(pattern, text, re.I))
    return next(matches, Cause.REGISTRY_UNREACHABLE)


def fault(pod: Pod, container: Container, wait: Wait, scene: Scene) -> Fault | None:
    if cause := _CERTAIN.get(container.reason):
        return _fault(cause, pod, container, container.message, due=True)
    if not cannot_pull(container):
        return None
    image, events = container.spec.image, scene.events(pod)
    failures = [
        event
        for event in sorted(events or (), key=lambda event: event.last)
        if event.container == container.spec.name and is_pull_failure(event, image)
    ]
    key = (pod.uid, container.spec.name, image)
    error = scene.recall(_PullError, key)
    if container.reason == "ErrImagePull" or error is None:
        scene.remember(error := _PullError(container.message), key)
    latest = failures[-1].message if failures else error.message
    cause = classify_pull_error(latest, image)
    failures = [event for event in failures if classify_pull_error(event.message, image) == cause]
    first_error = (
        failures[0].message if failures else scene.first(_FIRST_ERROR, (cause, key), latest)
    )
    attempts = spanning(attempts_in(failures), _attempts_by_status(key, container, scene))
    return weighed(_fault(cause, pod, container, first_error), attempts, wait, scene)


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


def _fault(cause: Cause, pod: Pod, container: Container, error: str, *, due: bool = False) -> Fault:
    summary, headline = _WORDS[cause]
    image = container.spec.image
    return Fault(
        cause,
        pod,
        f"image {image} {summary}",
        f"{headline}: {image}",
        container.spec.name,
        error,
        brief=error.rpartition('": ')[2].removeprefix(f"{image}: "),
        due=due,
    )
