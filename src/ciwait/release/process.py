"""The process of `ciwait run`'s command. It writes straight to our streams, so nothing is lost."""

import os
import re
import select
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from signal import Signals

_STDERR = 2
_LOOK_AGAIN = 0.2


class CannotStart(Exception):
    """Its text never holds the command's arguments."""


class DeployProcess:
    def __init__(
        self, argv: Sequence[str], environ: Mapping[str, str], *, may_use_stdout: bool
    ) -> None:
        self.exit_code: int | None = None
        self._argv, self._environ = argv, environ
        self._stdout = None if may_use_stdout else _STDERR
        # In a group of its own, a signal reaches it once, and reaches a script's programs too.
        # But only our group may prompt on our terminal.
        self._has_own_group = sys.platform != "win32" and not _is_at_a_terminal()
        self._process: subprocess.Popen[bytes] | None = None
        self._was_signalled = False

    def start(self, on_end: Callable[[], None]) -> None:
        program = self._argv[0]
        # Every process of the command inherits one end, so the other tells when all have ended.
        ours, theirs = os.pipe()
        try:
            self._process = process = subprocess.Popen(
                self._argv,
                executable=shutil.which(program, path=self._environ.get("PATH")),
                env=self._environ,
                stdout=self._stdout,
                process_group=0 if self._has_own_group else None,
                pass_fds=(theirs,) if self._has_own_group else (),
            )
        except OSError as error:
            os.close(ours)
            raise CannotStart(_why_not(program, error)) from None
        finally:
            os.close(theirs)
        try:
            threading.Thread(target=self._wait, args=(process, ours, on_end), daemon=True).start()
        except RuntimeError:  # the system has none to give
            self._wait(process, ours, on_end)

    def send(self, signal: Signals) -> None:
        assert self._process
        self._was_signalled = True
        with suppress(OSError):  # it has just ended
            if self._has_own_group:
                os.killpg(self._process.pid, signal)
            elif signal != Signals.SIGINT:  # the terminal has sent that to it as well
                self._process.send_signal(signal)

    def _wait(
        self, process: "subprocess.Popen[bytes]", pipe: int, on_end: Callable[[], None]
    ) -> None:
        code = process.wait()
        # A script's shell dies of a signal at once, while the Helm under it is still rolling back.
        with suppress(OSError, ValueError):  # the group is empty
            while self._was_signalled and self._has_own_group and not _has_closed(pipe):
                os.killpg(process.pid, 0)
        os.close(pipe)
        self.exit_code = code
        on_end()


def _has_closed(pipe: int) -> bool:
    return bool(select.select([pipe], [], [], _LOOK_AGAIN)[0]) and not os.read(pipe, 4096)


def _is_at_a_terminal() -> bool:
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def _why_not(program: str, error: OSError) -> str:
    if re.fullmatch(r"[\w./+-]+", program):
        return f"{program}: {error.strerror}"
    # It may be a whole command line, or `PASSWORD=…`.
    return "its first word is not a program. No shell runs it: for one, write sh -c '…'"
