"""Find and read the files that `-f` names."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from glob import glob
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ciwait.config.limits import MAX_BYTES
from ciwait.config.problems import Findings, PastLimit, refusal, suggest
from ciwait.config.yaml.text import decode
from ciwait.model.errors import Location, Problem

SUFFIXES = (".yaml", ".yml", ".json")
_STDIN = "stdin"
# Seconds for a pipe to end: with `--timeout 0`, and at the least.
_WITH_NO_TIME, _SHORTEST_WAIT = 10, 1


class InputFile(NamedTuple):
    name: str
    text: str
    argument: str  # the file, folder or glob that it came from

    @property
    def named(self) -> bool:
        """The user chose this very file, so everything in it is meant for ciwait."""
        return self.name == self.argument


def default_file() -> str | None:
    return next((name for name in ("ciwait.yaml", "ciwait.yml") if Path(name).is_file()), None)


def read_sources(
    arguments: Sequence[str],
    stdin: BinaryIO,
    findings: Findings,
    *,
    recursive: bool,
    timeout: float | None = None,
) -> list[InputFile]:
    """All are read before any is parsed, so that too much input is refused at once."""
    sources: list[InputFile] = []
    seen: set[str] = set()
    room = MAX_BYTES
    until = None if timeout is None else time.monotonic() + (timeout or _WITH_NO_TIME)
    for argument in arguments:
        with findings.collecting():
            for path in _expand(argument, recursive):
                identity = path if path == "-" else os.path.realpath(path)
                if identity in seen:
                    continue
                seen.add(identity)
                name = _STDIN if path == "-" else path
                with findings.collecting():
                    read = partial(_read, path, name, stdin, room)
                    may_stall = path == "-" or not os.path.isfile(path)  # noqa: PTH113
                    data = _in_time(read, until, name) if until and may_stall else read()
                    room -= len(data)
                    sources.append(
                        InputFile(name, decode(data), name if path == argument else argument)
                    )
    return sources


def _expand(argument: str, recursive: bool) -> list[str]:
    if argument.startswith(("http://", "https://")):
        raise refusal("URLs are not fetched", Location("-f"), "use curl -fsS URL | ciwait -f -")
    if argument == "-":
        return [argument]
    if os.path.isdir(argument):  # noqa: PTH112 (Path raises on a name that is too long)
        paths = list(_walk(argument, recursive))
    elif os.path.lexists(argument) or not any(char in argument for char in "*?["):
        return [argument]
    else:
        paths = list(_glob(argument, recursive))
    if not paths:
        hint = f"check the path; files must end in {', '.join(SUFFIXES)}"
        raise refusal("no files found", Location(argument), hint)
    return paths


def _glob(pattern: str, recursive: bool) -> Iterator[str]:
    for match in sorted(glob(pattern, recursive=True)):  # noqa: PTH207 (it may be absolute)
        if Path(match).is_dir():
            yield from _walk(match, recursive)
        elif match.lower().endswith(SUFFIXES) or not pattern.endswith("*"):
            yield match


def _walk(folder: str, recursive: bool) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        place = Location(str(error.filename))
        raise refusal(f"cannot be read: {error.strerror}", place, "check its permissions")

    visited = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if recursive and not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                yield str(Path(parent, name))


def _in_time(read: Callable[[], bytes], until: float, name: str) -> bytes:
    outcomes: list[bytes | Exception] = []

    def keep() -> None:
        try:
            outcomes.append(read())
        except Exception as error:
            outcomes.append(error)

    thread = threading.Thread(target=keep, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # the system has none to give
        return read()
    thread.join(min(max(until - time.monotonic(), _SHORTEST_WAIT), threading.TIMEOUT_MAX))
    if not outcomes:
        hint = "check that the command which writes it finishes"
        raise PastLimit(Problem("the input did not end within --timeout", Location(name), hint))
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]


def _read(path: str, name: str, stdin: BinaryIO, room: int) -> bytes:
    try:
        if path == "-":
            data = stdin.read(room + 1)
        else:
            with Path(path).open("rb") as file:
                data = file.read(room + 1)
    except FileNotFoundError:
        raise refusal("no such file", Location(name), _near_file(Path(path))) from None
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise refusal(f"cannot be read: {why}", Location(name), "check the path") from None
    if len(data) > room:
        message = f"more than {MAX_BYTES >> 20} MiB of input"
        raise PastLimit(Problem(message, Location(name), "split the run"))
    return data


def _near_file(path: Path) -> str:
    try:
        names = [entry.name for entry in path.parent.iterdir()]
    except OSError:
        names = []
    return suggest(path.name, names, "check the path and the working directory")


_LONGEST_PATH = 4096
_SIGN_OF_CONTENT = re.compile(
    r"""[\n\r]
    | ^[\[{\s]*+(?:"[\w.-]++"\s*+:|[\w.-]++:\s)  # JSON or YAML on one line
    | \bapiVersion["']?:
    | ^(?=.*[A-Z])[A-Za-z0-9+]{40}[A-Za-z0-9+/]{160,}+={0,2}$  # base64, unlike a long name""",
    re.VERBOSE,
)


def is_content(value: str) -> bool:
    is_suspect = len(value) > _LONGEST_PATH or _SIGN_OF_CONTENT.search(value.strip())
    return bool(is_suspect) and not os.path.lexists(value)


def is_content_in_words(words: Iterable[str]) -> bool:
    """Without quotes, a shell splits it up."""
    return any(word.lstrip("[{") in ("apiVersion:", '"apiVersion":') for word in words)


def misplaced(place: str) -> Problem:
    message = "this looks like a file's content rather than one path or name, so it is not shown"
    return Problem(message, Location(place), "pass a path, or pipe manifests to ciwait -f -")
