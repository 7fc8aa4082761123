"""Writes report files."""

import errno
import os
import stat
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ciwait.model.errors import Location
from ciwait.report.text import one_line

# Seconds. GitHub kills a cancelled step after 10, and there can be three reports.
_PIPE_IDLE, _PIPE_IN_ALL, _PAUSE = 2, 10, 0.01
_SPARE_DESCRIPTORS = 4


class SpareDescriptors:
    """Held during the run, so that some are left for the reports."""

    def __init__(self) -> None:
        self._held: list[int] = []
        with suppress(OSError):
            for _ in range(_SPARE_DESCRIPTORS):
                self._held.append(os.open(os.devnull, os.O_RDONLY))

    def release(self) -> None:
        while self._held:
            os.close(self._held.pop())

    __del__ = release


def write(name: str, text: str, environ: Mapping[str, str], *, append: bool = False) -> None:
    """In place rather than by renaming, so that a mounted file or a pipe works too."""
    if is_pipe(name):
        _write_to_pipe(name, text.encode(errors="replace"))
        return
    path = Path(name)
    created = list(takewhile(lambda each: not each.exists(), (path, *path.parents)))
    if created:
        path.parent.mkdir(parents=True, exist_ok=True)
    with open(name, "ab" if append else "wb") as file:  # noqa: PTH123 - Path drops a final slash
        file.write(text.encode(errors="replace"))
    _give_to_workspace_owner(created, environ)


def is_pipe(name: str) -> bool:
    try:
        return sys.platform != "win32" and stat.S_ISFIFO(Path(name).stat().st_mode)
    except (OSError, ValueError):
        return False


def _write_to_pipe(name: str, data: bytes) -> None:
    """Its reader may come a moment late, but cannot hold up the end of the run."""
    began = moved_at = time.monotonic()
    descriptor, rest = None, memoryview(data)
    try:
        while rest:
            if time.monotonic() > min(moved_at + _PIPE_IDLE, began + _PIPE_IN_ALL):
                why = "has no reader" if descriptor is None else "is not being read"
                raise OSError(errno.ETIMEDOUT, f"the pipe {why}")
            try:
                if descriptor is None:
                    descriptor = os.open(name, os.O_WRONLY | os.O_NONBLOCK)
                rest, moved_at = rest[os.write(descriptor, rest) :], time.monotonic()
            except OSError as error:
                if error.errno not in (errno.ENXIO, errno.EAGAIN):
                    raise
                time.sleep(_PAUSE)
    finally:
        if descriptor is not None:
            os.close(descriptor)


def size(name: str) -> int:
    try:
        return Path(name).stat().st_size
    except OSError:
        return 0


def _give_to_workspace_owner(paths: list[Path], environ: Mapping[str, str]) -> None:
    """A container action runs as root, and the runner could not clean up root's files."""
    workspace = environ.get("GITHUB_WORKSPACE")
    if sys.platform != "win32" and workspace and os.geteuid() == 0:
        with suppress(OSError):  # a rootless container, or a mount without owners
            owner = Path(workspace).stat()
            for path in paths:
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def checkout_path(location: Location, environ: Mapping[str, str]) -> str:
    """Nothing for a flag, standard input or inline YAML."""
    if not os.path.isfile(location.file):  # noqa: PTH113 - never raises
        return ""
    path = Path(location.file).resolve()
    top = Path(environ.get("GITHUB_WORKSPACE") or environ.get("CI_PROJECT_DIR", "")).resolve()
    name = path.relative_to(top) if path.is_relative_to(top) else Path(location.file)
    return one_line(name.as_posix())


def workflow_path(environ: Mapping[str, str]) -> str:
    """The GitHub workflow that is running, if one is."""
    _, folder, rest = environ.get("GITHUB_WORKFLOW_REF", "").rpartition(".github/workflows/")
    return one_line(folder + rest.partition("@")[0]) if folder else ""
