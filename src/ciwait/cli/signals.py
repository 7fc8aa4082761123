"""SIGINT, SIGTERM and SIGHUP end the run in good order, with its reports."""

import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

_STALLED_AFTER = 2  # GitHub kills a cancelled step after 10 s


class Interrupted(BaseException):
    pass


class Cancellation:
    def __init__(self) -> None:
        self.signal: signal.Signals | None = None
        self.on_signal: Callable[[], None] = lambda: None
        self.pass_on: Callable[[signal.Signals], None] = lambda _: None  # gets the later ones too

    def install(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)
        # Under nohup it stays ignored.
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._handle)

    def interrupt_from_now(self) -> None:
        """Until there is a loop to stop, the main thread may be blocked on standard input."""
        self.on_signal = self._interrupt
        if self.signal:
            self._interrupt()

    def hold(self) -> None:
        """From here on, nothing may cut the reports short."""
        self.on_signal = lambda: None

    def _handle(self, number: int, _: FrameType | None) -> None:
        self.pass_on(signal.Signals(number))
        if self.signal is None:
            self.signal = signal.Signals(number)
            if sys.platform != "win32":
                signal.signal(signal.SIGALRM, _discard_stalled_output)
                signal.setitimer(signal.ITIMER_REAL, _STALLED_AFTER, _STALLED_AFTER)
            self.on_signal()

    def _interrupt(self) -> None:
        raise Interrupted


def _discard_stalled_output(*_: object) -> None:
    """A log that nobody reads blocks the loop. The write that this interrupts is made again."""
    for descriptor in (1, 2):
        with suppress(OSError):  # it is closed
            if not select.select([], [descriptor], [], 0)[1]:
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
