"""Stand-ins for kubectl, oc and Helm on the command's PATH, and the calls that they report."""

import json
import os
import shlex
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import psutil

from ciwait.model.shapes import Json
from ciwait.release import recorder
from ciwait.release.calls import ApiRequest, Call

_LONGEST_FOLDER = 70  # a socket's path has about 100 bytes
# It leaves the PATH first, so that a wrapper which searches that cannot come back here.
_STAND_IN = """\
#!/bin/sh
ciwait_own={own}
PATH=":$PATH:"
while case $PATH in *:"$ciwait_own":*) ;; *) false ;; esac; do
  PATH="${{PATH%%:"$ciwait_own":*}}:${{PATH#*:"$ciwait_own":}}"
done
PATH=${{PATH#:}}
PATH=${{PATH%:}}
for ciwait_word do
  case $ciwait_word in {changing}) [ -x {python} ] && exec {recorder} {tool} "$@" ;; esac
done
exec {tool} "$@"
"""


class Recording:
    """Raises OSError if this machine has no place for it."""

    def __init__(self, environ: Mapping[str, str], on_news: Callable[[], None]) -> None:
        self._on_news = on_news
        self._news: SimpleQueue[tuple[object, Json]] = SimpleQueue()
        self._calls: dict[object, Call] = {}
        parent = None if len(tempfile.gettempdir()) <= _LONGEST_FOLDER else "/tmp"
        self._folder = Path(tempfile.mkdtemp(prefix="ciwait-", dir=parent))  # only for its owner
        self._recorder = [sys.executable, "-SI", recorder.__file__, str(self._folder)]
        self._listener = socket.socket(socket.AF_UNIX)
        self._path = environ.get("PATH", os.defpath)
        self._listener.bind(str(self._folder / recorder.SOCKET))
        self._listener.listen(socket.SOMAXCONN)
        self._write_stand_ins()
        threading.Thread(target=self._accept, daemon=True).start()

    def prepare(self, argv: Sequence[str]) -> tuple[Sequence[str], dict[str, str]]:
        """The command to start, and what changes in its environment."""
        if recorder.tool_of(argv[0]) and shutil.which(argv[0], path=self._path):
            return [*self._recorder, *argv], {}
        return argv, {"PATH": f"{self._folder / 'bin'}{os.pathsep}{self._path}"}

    def update(self, calls: list[Call], now: float) -> bool:
        """Adds what has been reported since. True if there was anything."""
        taken = [self._news.get() for _ in range(self._news.qsize())]
        for sender, news in taken:
            if "tool" in news:
                self._calls[sender] = Call(**news, began_at=now)
                calls.append(self._calls[sender])
            elif "requests" in news:
                self._calls[sender].requests += (
                    ApiRequest(verb, url, int(status or 0), now)
                    for verb, url, status in news["requests"]
                )
            elif "exit_code" in news and sender in self._calls:
                self._calls[sender].end(**news)
        return bool(taken)

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write_stand_ins(self) -> None:
        """Only for what is installed, since scripts choose a tool by `command -v`."""
        (folder := self._folder / "bin").mkdir()
        for tool, changing in recorder.CHANGING.items():
            if shutil.which(tool, path=self._path):
                script = _STAND_IN.format(
                    own=shlex.quote(str(folder)),
                    changing="|".join(changing),
                    python=shlex.quote(sys.executable),
                    recorder=shlex.join(self._recorder),
                    tool=tool,
                )
                (folder / tool).write_bytes(os.fsencode(script))
                (folder / tool).chmod(0o700)

    def _accept(self) -> None:
        with suppress(OSError):  # it has been closed
            while True:
                connection = self._listener.accept()[0]
                threading.Thread(target=self._listen, args=(connection,), daemon=True).start()

    def _listen(self, connection: socket.socket) -> None:
        program, end = None, {"exit_code": -9}
        with connection, connection.makefile("rb") as lines:
            with suppress(OSError, ValueError):
                for news in map(json.loads, lines):
                    if "exit_code" in news:
                        program, end = None, news
                        break
                    program = _own_descendant(news["pid"]) if "pid" in news else program
                    self._report(connection, news)
            if program:  # its recorder was killed, which was meant for the program
                with suppress(psutil.Error):
                    program.kill()
            self._report(connection, end)

    def _report(self, sender: object, news: Json) -> None:
        self._news.put((sender, news))
        self._on_news()


def _own_descendant(pid: int) -> psutil.Process | None:
    """In a container that the script starts, the number means another process."""
    with suppress(psutil.Error):
        if psutil.Process() in (process := psutil.Process(pid)).parents():
            return process
    return None
