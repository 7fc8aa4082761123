"""A deploy command on the virtual clock: `ciwait(command=deploying(steps))`.

`steps` is a generator function. It yields the seconds to pause, and returns the exit code.
A signal is raised in it as `Signalled`.
"""

_STEPS = {}


class Signalled(Exception):
    pass


def deploying(steps, *arguments, program="deploy"):
    _STEPS[name := str(len(_STEPS))] = steps
    return [program, *arguments, name]


class VirtualProcess:
    def __init__(self, timeline, argv):
        self.exit_code = self.began_at = self.ended_at = None
        self.signals = []
        self._timeline, self._steps, self._turn = timeline, _STEPS[argv[-1]](), 0

    def start(self, on_end):
        self.began_at, self._on_end = self._timeline.now, on_end
        self._resume_after(0.01)

    def send(self, signal):
        self.signals.append(signal.name)
        self._resume_after(0.01, signal)

    def _resume_after(self, seconds, signal=None):
        self._turn += 1
        self._timeline.after(seconds, self._resume, self._turn, signal)

    def _resume(self, turn, signal):
        if turn != self._turn:
            return
        try:
            self._resume_after(self._steps.throw(Signalled()) if signal else next(self._steps))
            return
        except StopIteration as end:
            self.exit_code = end.value or 0
        except Signalled:
            self.exit_code = -signal
        self.ended_at = self._timeline.now
        self._on_end()
