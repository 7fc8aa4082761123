"""Which waits have an app to ask, and what fits a URL."""

from dataclasses import replace

from ciwait.config.fail_on import FAIL_ON_LOG_LINE
from ciwait.config.problems import refusal
from ciwait.config.resources import known_kind
from ciwait.config.settings import Settings
from ciwait.model.kinds import WORKLOADS
from ciwait.model.plan import NO_CLUSTER, HttpCheck, Url, Wait

_SERVERS = frozenset(name for _, name in WORKLOADS) | {"Pod"}


def _kind(wait: Wait) -> str:
    kind = known_kind(wait.resource)
    return kind.name if kind else ""


def _has_logs(wait: Wait) -> bool:
    return _kind(wait) in _SERVERS | {"Job"}


def asking_misfit(key: str, wait: Wait) -> str | None:
    """For `http` and `log-line`."""
    if key == "http" and _kind(wait) == "Service":
        return None
    if key == "http" and _kind(wait) not in _SERVERS:
        return "it is for Services, built-in workloads, pods and URLs"
    if not _has_logs(wait):
        return "it is for built-in workloads, Jobs and pods"
    return None if wait.goal == "ready" else "it needs state: ready"


def url_misfit(key: str, wait: Wait) -> str | None:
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
