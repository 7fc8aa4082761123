"""What a pod does over time: `deployment("web", play=crashes(after=3, log="no database"))`.

A script is a generator that drives one pod through `Pods`, and yields the seconds to pause.
"""

import functools
import itertools

from tests.support.servers.node import SCRIPTS

_PLAYS = {}


def script(steps):
    """Calling the result gives a `play` for the builders of `tests.support.manifests`."""

    @functools.wraps(steps)
    def play(**options):
        name = f"{steps.__module__}.{steps.__qualname__}{options}"
        _PLAYS[name] = functools.partial(steps, **options)
        return name

    return play


def steps_of(play, pods, pod):
    if play in SCRIPTS:
        SCRIPTS[play](pods, pod)
    else:
        yield from _PLAYS[play](pods, pod)


def _back_offs():
    """A kubelet's pauses between attempts."""
    return itertools.chain((10, 20, 40, 80, 160), itertools.repeat(300))


@script
def starts(pods, pod, after=0, ready_after=0, log=()):
    """`ready_after` counts from the start. None: it is never ready."""
    pods.hold(pod, "ContainerCreating")
    yield after
    pods.start(pod)
    pods.log(pod, *_lines(log))
    if ready_after is not None:
        yield ready_after
        pods.ready(pod)


@script
def crashes(pods, pod, after=1, code=1, log=(), reason="Error", ready=False, until=lambda: False):
    """Each run lasts `after` seconds. One that begins once `until()` is true gets ready."""
    for pause in itertools.chain([0], _back_offs()):
        if until():
            pods.ready(pod)
            return
        pods.start(pod, ready=ready)
        pods.log(pod, *_lines(log))
        yield after
        if pods.crash(pod, code=code, reason=reason)["status"]["phase"] != "Running":
            return
        if pause:
            pods.hold(pod, "CrashLoopBackOff", f"back-off {pause}s restarting failed container")
        yield pause or 1


@script
def completes(pods, pod, after=1, log=()):
    pods.ready(pod)
    pods.log(pod, *_lines(log))
    yield after
    pods.succeed(pod)


@script
def cannot_pull(pods, pod, error="not found", until=lambda: False):
    image = pod["spec"]["containers"][0]["image"]
    for pause in _back_offs():
        if until():
            pods.ready(pod)
            return
        pods.fail_pull(pod, error)
        yield 1
        pods.hold(pod, "ImagePullBackOff", f'Back-off pulling image "{image}"')
        yield pause


def _lines(log):
    return [log] if isinstance(log, str) else log
