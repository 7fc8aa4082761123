"""A child process that cannot block us: not by prompting, flooding its pipes or never ending."""

import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from ciwait.kube.auth.kubeconfig import decode

_MOST_OUTPUT = 1 << 20
_LINGER = 0.5  # seconds to wait for the end of a pipe that a grandchild may hold open


class Child:
    def __init__(self, command: list[str], environ: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,  # ours may hold manifests
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env=environ,
            start_new_session=True,  # so that its own children can be ended with it
        )
        self._stdout, self._stderr = _Drain(self._process.stdout), _Drain(self._process.stderr)

    @property
    def stdout(self) -> str:
        return decode(bytes(self._stdout.data))

    @property
    def stderr(self) -> str:
        return self._stderr.data.decode(errors="replace")

    def wait(self, timeout: float) -> int | None:
        """The exit code, or None if it had to be killed."""
        waiter = threading.Thread(target=self._process.wait, daemon=True)  # wait(timeout) polls
        waiter.start()
        waiter.join(timeout)
        code = self._process.returncode
        self.kill()
        self._stdout.finish()
        self._stderr.finish()
        return code

    def kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            elif self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)


class _Drain(threading.Thread):
    """Keeps the end of what a pipe gives."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        super().__init__(daemon=True)
        assert pipe is not None
        self._pipe, self.data = pipe, bytearray()
        self._is_wanted = True
        self.start()

    def finish(self) -> None:
        """Otherwise each renewal that leaves a grandchild would cost a thread and a pipe."""
        self.join(_LINGER)
        self._is_wanted = False

    def run(self) -> None:
        with self._pipe:
            while self._await_data() and (chunk := self._pipe.read(1 << 16)):
                self.data += chunk
                if len(self.data) > _MOST_OUTPUT:  # half a line could be half a secret
                    del self.data[: self.data.find(b"\n", _MOST_OUTPUT // 2) + 1 or None]

    def _await_data(self) -> bool:
        """False once the rest is not wanted. Windows cannot poll a pipe, so its read blocks."""
        if sys.platform != "win32":
            pipe = select.poll()
            pipe.register(self._pipe, select.POLLIN)
            while self._is_wanted and not pipe.poll(_LINGER * 1000):
                pass
        return self._is_wanted
