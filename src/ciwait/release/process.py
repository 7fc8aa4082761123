"""The process of `ciwait run`'s command. It gets our streams, and the signals meant for it."""

import errno
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from signal import Signals

import psutil

from ciwait.release import recorder
from ciwait.release.calls import Call
from ciwait.release.command_lines import deploys_unrecorded, is_one_call
from ciwait.release.recording import Recording

_STDOUT, _STDERR = 1, 2
_LOOK_AGAIN = 0.1
_KEPT = 1 << 16  # bytes of its errors
_WAITS = ("status", "wait", "test")
# SIGKILL to our process group would miss the command's, so this passes it on.
_IF_WE_ARE_KILLED = 'read -r line || kill -9 "-$0"'


class CannotStart(Exception):
    """Its text never holds the command's arguments."""


class DeployProcess:
    def __init__(
        self, argv: Sequence[str], environ: Mapping[str, str], *, may_use_stdout: bool
    ) -> None:
        self.exit_code: int | None = None
        self.is_one_call = is_one_call(argv)
        self.has_unrecorded_calls = False
        self.errors_include_output = False
        self._argv, self._environ, self._may_use_stdout = argv, environ, may_use_stdout
        # In a group of its own, a signal reaches it once. Only our group may use our terminal.
        self._has_own_group = sys.platform != "win32" and not _is_at_a_terminal()
        self._process: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._recording: Recording | None = None
        self._told_to_end: set[psutil.Process] = set()
        self._errors = b""

    @property
    def errors(self) -> str:
        """The end of its stderr, in whole lines. Empty at a terminal, which it gets directly."""
        text = self._errors.decode(errors="replace")
        return text if len(self._errors) < _KEPT else text.partition("\n")[2]

    def start(self, on_news: Callable[[], None], *, is_recorded: bool) -> None:
        argv, environ = self._argv, dict(self._environ)
        _refuse_windows_line_ends(argv[0])
        if is_recorded and sys.platform != "win32":
            with suppress(OSError):
                self._recording = Recording(environ, on_news)
                argv, changes = self._recording.prepare(argv)
                environ |= changes
        is_relayed = is_recorded and sys.platform != "win32" and not os.isatty(_STDERR)
        ours, theirs = os.pipe() if is_relayed else (None, None)
        try:
            self._process = self._spawn(argv, environ, theirs)
        except OSError as error:
            raise CannotStart(_why_not(self._argv[0], error)) from None
        finally:
            if theirs:
                os.close(theirs)
        if self._has_own_group:
            self._watchdog = _helper(
                "/bin/sh", "-c", _IF_WE_ARE_KILLED, str(self._process.pid), stdin=subprocess.PIPE
            )
        threading.Thread(target=self._wait, args=(ours, on_news), daemon=True).start()
        if is_recorded and not self.is_one_call:
            threading.Thread(target=self._look_for_unrecorded_calls, daemon=True).start()

    def update(self, calls: list[Call], now: float) -> bool:
        return bool(self._recording and self._recording.update(calls, now))

    def send(self, signal: Signals) -> None:
        assert self._process
        if signal == Signals.SIGINT and not self._has_own_group:
            return  # the terminal has sent that to it as well
        processes = self._processes()
        # A shell dies of SIGTERM at once, while the Helm under it is still rolling back.
        # On SIGINT it waits by itself, and what it has put in the background ignores that.
        if signal != Signals.SIGINT:
            self._told_to_end = self._told_to_end.union(processes)
        if self._has_own_group:
            with suppress(OSError):  # it has just ended
                os.killpg(self._process.pid, signal)
                os.killpg(self._process.pid, Signals.SIGCONT)
        else:
            _signal_each(processes, signal)

    def interrupt(self) -> None:
        """Only the running kubectl or Helm, if any, so that the script's own rollback follows."""
        if deploying := list(filter(_is_deploying, self._processes())):
            _signal_each(deploying, Signals.SIGTERM)
        else:
            self.send(Signals.SIGTERM)

    def kill(self) -> None:
        for process in self._processes():
            with suppress(psutil.Error):
                process.kill()

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.communicate(b"\n")
        if self._recording:
            self._recording.close()

    def _spawn(
        self, argv: Sequence[str], environ: Mapping[str, str], errors: int | None
    ) -> "subprocess.Popen[bytes]":
        output = None if self._may_use_stdout else _STDERR
        # Where both go to one place, they share the pipe too, and so stay in order.
        if errors and (output or os.path.sameopenfile(_STDOUT, _STDERR)):
            output, self.errors_include_output = errors, True
        program = shutil.which(argv[0], path=environ.get("PATH"))

        def popen(words: Sequence[str], executable: str | None) -> "subprocess.Popen[bytes]":
            return subprocess.Popen(
                words,
                executable=executable,
                env=environ,
                stdout=output,
                stderr=errors,
                close_fds=False,  # for `-f <(…)`
                process_group=0 if self._has_own_group else None,
            )

        try:
            return popen(argv, program)
        except OSError as error:
            if error.errno != errno.ENOEXEC or not program or b"\0" in _first_line(program):
                raise
        # As a shell runs a script that has no #! line.
        return popen([shutil.which("bash") or "/bin/sh", program, *argv[1:]], None)

    def _wait(self, errors: int | None, on_end: Callable[[], None]) -> None:
        assert self._process
        pipes: dict[int, Callable[[bytes], object]] = {errors: self._pass_on} if errors else {}
        recorder.relay(self._process, pipes)
        for still_open in pipes:  # what it left in the background may outlive us
            _helper("cat", stdin=still_open, stdout=_STDERR)
            os.close(still_open)
        while any(map(_is_alive, self._told_to_end)):
            time.sleep(_LOOK_AGAIN)
        self.exit_code = self._process.returncode
        on_end()

    def _look_for_unrecorded_calls(self) -> None:
        while self.exit_code is None and not self.has_unrecorded_calls:
            for process in self._processes():
                with suppress(psutil.Error, IndexError):
                    self.has_unrecorded_calls |= deploys_unrecorded(process.cmdline())
            time.sleep(_LOOK_AGAIN / 2)

    def _pass_on(self, data: bytes) -> None:
        self._errors = (self._errors + data)[-_KEPT:]
        recorder.write_all(_STDERR, data)

    def _processes(self) -> list[psutil.Process]:
        assert self._process
        found = dict.fromkeys(self._told_to_end)
        with suppress(psutil.Error):
            if self._process.returncode is None:
                found[psutil.Process(self._process.pid)] = None
        for parent in list(found):
            with suppress(psutil.Error):
                found |= dict.fromkeys(parent.children(recursive=True))
        return list(found)


def _helper(
    *argv: str, stdin: int, stdout: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes] | None":
    with suppress(OSError):
        null = subprocess.DEVNULL
        return subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=null, process_group=0)
    return None


def _signal_each(processes: Sequence[psutil.Process], signal: Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(signal)
            process.resume()  # one that is stopped would not act on it


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _is_deploying(process: psutil.Process) -> bool:
    """Unlike a port-forward in the background."""
    with suppress(psutil.Error, ValueError):
        program, *arguments = process.cmdline()
        waits = not set(_WAITS).isdisjoint(recorder.subcommand_of(arguments))
        if tool := recorder.tool_of(program):
            return waits or recorder.changes_the_cluster(tool, arguments)
    return False


def _is_at_a_terminal() -> bool:
    """Even with every stream redirected, it may prompt on /dev/tty."""
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _first_line(program: str) -> bytes:
    with suppress(OSError, ValueError), Path(program).open("rb") as file:
        return file.readline(256)
    return b""


def _refuse_windows_line_ends(program: str) -> None:
    """The system would only say that some file does not exist."""
    path = shutil.which(program) if sys.platform != "win32" else None
    if path and re.fullmatch(rb"#!.*\S\r\n", _first_line(path)):
        raise CannotStart(f"{program} has Windows line ends (CRLF), so its #! line names no shell")


def _why_not(program: str, error: OSError) -> str:
    if not re.fullmatch(r"[\w./+-]+", program):  # it may be a command line, or `PASSWORD=…`
        return "its first word is not a program. No shell runs it: for one, write sh -c '…'"
    if isinstance(error, FileNotFoundError) and _first_line(program).startswith(b"#!"):
        return f"{program}: the interpreter on its #! line does not exist"
    return f"{program}: {error.strerror}"
