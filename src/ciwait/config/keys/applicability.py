"""Which keys can mean something for which waits."""

import re
from dataclasses import replace
from functools import lru_cache

from ciwait.config.keys.fail_on import FAIL_ON_LOG_LINE
from ciwait.config.keys.resources import known_kind
from ciwait.config.keys.settings import Settings
from ciwait.config.keys.values import LANGUAGES
from ciwait.config.problems import refusal
from ciwait.model.images import image_matches, parse_image
from ciwait.model.kinds import WORKLOADS
from ciwait.model.plan import EVERY_NAMESPACE, NO_CLUSTER, HttpCheck, Url, Wait

REPLICATED = frozenset(name for _, name in WORKLOADS)
RUNS_CONTAINERS = REPLICATED | {"Pod", "Job", "CronJob"}
_HAS_CONDITIONS = REPLICATED | {
    "APIService",
    "CustomResourceDefinition",
    "HorizontalPodAutoscaler",
    "Job",
    "Node",
    "Pod",
    "PodDisruptionBudget",
}
_SELECTING = ("selectors", "field-selector", "count")
_ABOUT_A_LIVING_OBJECT = (
    *LANGUAGES,
    *("min-ready", "generation", "image", "revision", "stable-for", "drain", "http", "log-line"),
)
# Keys whose fit depends on the wait. Every other key fits any wait.
CONDITIONAL = frozenset((*_SELECTING, *_ABOUT_A_LIVING_OBJECT))
# Dropping one of these could turn a red run green.
DEMANDING = CONDITIONAL - {"min-ready", "stable-for", "drain"}

_HAS_TEMPLATE = re.compile(r"(rollout|ro|deploymentconfig|dc|ksvc|service|cloneset)s?")
_HAS_REVISION = re.compile(
    r"(app|application|kustomization|ks|helmrelease|hr|helmchart|(git|oci)repo(sitor(y|ie))?)s?"
)
_SERVERS = frozenset(name for _, name in WORKLOADS) | {"Pod"}


def why_it_cannot_apply(key: str, wait: Wait) -> str | None:
    """Why `key` cannot mean anything for this wait."""
    kind = known_kind(wait.resource)
    if isinstance(wait.resource, Url):
        return why_it_cannot_apply_to_a_url(key, wait)
    if key in _SELECTING:
        one_object = wait.resource.name and wait.namespace != EVERY_NAMESPACE
        return "the resource already names one object" if one_object else None
    if wait.is_for_a_release:
        return None  # it hands the key on to its objects
    if wait.goal == "deleted":
        return "the wait is for deletion" if key in _ABOUT_A_LIVING_OBJECT else None
    if key in ("http", "log-line"):
        return why_app_check_cannot_apply(key, wait)
    if key == "min-ready":
        return _why_min_ready_cannot_apply(wait, kind.name if kind else "")
    if key in ("image", "drain") and kind and kind.name not in RUNS_CONTAINERS:
        return f"a {kind.name} runs no containers"
    if key == "revision" and kind:
        return f"it is for Argo CD and Flux objects, not a {kind.name}"
    return None


def _why_min_ready_cannot_apply(wait: Wait, kind: str) -> str | None:
    if kind not in REPLICATED:
        if not wait.resource.name or wait.namespace == EVERY_NAMESPACE:
            return None
        if kind == "Pod":
            return "the resource names one pod"
        return "it is for sets, and for built-in workloads that have replicas"
    return None if wait.goal == "ready" else "on a workload it needs state: ready"


def is_inherited(key: str, wait: Wait, run_images: frozenset[str]) -> bool:
    """Whether a flag or default was plausibly meant for this wait, among others.

    `run_images` are those of all the manifests.
    """
    if why_it_cannot_apply(key, wait):
        return False
    kind, word = known_kind(wait.resource), wait.resource.kind.lower()
    if key in ("condition", "generation"):
        return not kind or kind.name in _HAS_CONDITIONS
    if key == "min-ready":
        return bool(kind and kind.name in REPLICATED | {"Pod"})
    if key == "revision" and wait.is_for_a_release:
        return bool(wait.revision and wait.revision.isdigit())
    if key == "revision":
        return bool(_HAS_REVISION.fullmatch(word))
    if key == "image":
        if wait.manifest_images and wait.image:
            meant = _images_meant(wait.image, run_images)
            return any(image in meant for _, image in wait.manifest_images)
        return bool(kind or wait.manifest_images or _HAS_TEMPLATE.fullmatch(word))
    return True


@lru_cache(maxsize=16)
def _images_meant(wanted: str, images: frozenset[str]) -> frozenset[str]:
    """Those most like it. Manifests may still have an older tag, or a placeholder."""
    want, parsed = parse_image(wanted), {image: parse_image(image) for image in images}
    same_name = {image for image, have in parsed.items() if want.name in ("", have.name)}
    closest_first = (
        {image for image in images if image_matches(wanted, image)},
        {
            image
            for image in same_name
            if (parsed[image].host, parsed[image].path) == (want.host, want.path)
        },
        {image for image in same_name if parsed[image].path == want.path},
        {image for image in same_name if parsed[image].path == want.name},
    )
    return frozenset(next(filter(None, closest_first), same_name))


def _kind(wait: Wait) -> str:
    kind = known_kind(wait.resource)
    return kind.name if kind else ""


def _has_logs(wait: Wait) -> bool:
    return _kind(wait) in _SERVERS | {"Job"}


def why_app_check_cannot_apply(key: str, wait: Wait) -> str | None:
    """For `http` and `log-line`."""
    if key == "http" and _kind(wait) == "Service":
        return None
    if key == "http" and _kind(wait) not in _SERVERS:
        return "it is for Services, built-in workloads, pods and URLs"
    if not _has_logs(wait):
        return "it is for built-in workloads, Jobs and pods"
    return None if wait.goal == "ready" else "it needs state: ready"


def why_it_cannot_apply_to_a_url(key: str, wait: Wait) -> str | None:
    if key == "http":
        has_a_place = any(check.port or check.scheme for check in wait.http)
        return "a URL has its own port and scheme" if has_a_place else None
    if key == "jsonpath":
        return "for a URL's answer, it goes under http"
    return None if key == "stable-for" else "the resource is a URL"


def with_what_can_be_asked(wait: Wait, own: Settings) -> Wait:
    """What cannot apply is dropped if it was inherited, and refused if it is the wait's own."""
    if not (_has_logs(wait) or wait.is_for_a_release) or wait.goal == "deleted":
        if (setting := own.get(FAIL_ON_LOG_LINE)) and setting.value:
            message = "fail-on: log-line cannot apply: it is for built-in workloads, Jobs and pods"
            raise refusal(message, setting.place, "remove it")
        wait = replace(wait, fail_on_log_line=()) if wait.fail_on_log_line else wait
    if not isinstance(wait.resource, Url):
        return wait
    if wait.origin == "manifest":  # a chart must not be able to send the runner anywhere
        raise refusal("an annotation cannot name a URL", wait.location, "put it in a wait file")
    if wait.goal != "ready":
        message = f"a URL cannot be waited for as {wait.goal}"
        raise refusal(message, wait.location, "ask for a status, as in http: {status: 404}")
    if (setting := own.get("fail-on")) and setting.value:
        raise refusal("fail-on cannot apply: the resource is a URL", setting.place, "remove it")
    http = wait.http or (HttpCheck(),)
    return replace(wait, context=NO_CLUSTER, namespace=None, fail_on=(), http=http)
