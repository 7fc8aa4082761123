"""A deploy command on the virtual clock: `ciwait(command=deploying(steps))`.

`steps` is a generator function. It yields the seconds to pause, and returns the exit code.
A signal is raised in it as `Signalled`. What it applies and deletes is recorded, as with kubectl,
unless it is deployed `by` a tool with its own client.
"""

import contextlib
from signal import Signals

from ciwait.release.calls import ApiRequest, Call

_STEPS = {}


class Signalled(Exception):
    pass


def deploying(steps, *arguments, by=None):
    """`arguments` are those of each kubectl call."""
    _STEPS[name := str(len(_STEPS))] = (steps, arguments, by)
    return ["deploy", name]


def applying(site, *objects, deleted=(), then=0, by=None):
    """A command that applies and deletes at once, and ends `then` seconds later."""

    def steps():
        for obj in objects:
            site.apply(obj)
        for obj in deleted:
            site.cluster.delete(obj)
        yield then

    return deploying(steps, by=by)


class VirtualProcess:
    errors, errors_include_output = "", False

    def __init__(self, clusters, argv):
        self.exit_code = self.began_at = self.ended_at = None
        self.signals = []
        steps, self._arguments, self._manager = _STEPS[argv[-1]]
        self.is_one_call = self.has_unrecorded_calls = False
        self._clusters, self._timeline = clusters, clusters[0].timeline
        self._steps, self._turn, self._requests = steps(), 0, []

    def start(self, on_news, *, is_recorded):
        self.began_at, self._on_news = self._timeline.now, on_news
        self._resume_after(0.01)

    def update(self, calls, now):
        requests, self._requests = self._requests, []
        for verb, url in requests:
            arguments = ["delete" if verb == "DELETE" else "apply", *self._arguments]
            request = ApiRequest(verb, url, 200, now)
            calls.append(Call("kubectl", arguments, began_at=now, requests=[request], exit_code=0))
        return bool(requests)

    def send(self, signal):
        self.signals.append(signal.name)
        self._resume_after(0.01, signal)

    def interrupt(self):
        self.send(Signals.SIGTERM)

    def kill(self):
        self.exit_code = -9

    def close(self):
        pass

    def _resume_after(self, seconds, signal=None):
        self._turn += 1
        self._timeline.after(seconds, self._resume, self._turn, signal)

    def _resume(self, turn, signal):
        if turn != self._turn:
            return
        try:
            with contextlib.ExitStack() as stack:
                for cluster in self._clusters:
                    log = [] if self._manager else self._requests
                    stack.enter_context(cluster.used_by(self._manager or "kubectl", log))
                pause = self._steps.throw(Signalled()) if signal else next(self._steps)
            self._resume_after(pause)
        except (StopIteration, Signalled) as end:
            self.exit_code = -signal if isinstance(end, Signalled) else end.value or 0
            self.ended_at = self._timeline.now
        self._on_news()
