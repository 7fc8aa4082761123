"""Finds, parses and merges kubeconfig files as kubectl does.

The `kubernetes` package's merger takes the last current-context, refuses an empty file, reads a
name such as `on` as a boolean, and quotes the file in its errors. Nothing here quotes a value.
"""

import base64
import json
import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer

from ciwait.model.errors import BadValue, CredentialsError
from ciwait.model.plan import Connection
from ciwait.model.shapes import Json, as_text

_LARGEST_FILE = 64 << 20
_LONGEST_PATH = 400  # anything longer is content that was put where a path belongs
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_UNUSABLE = re.compile("[\\0\\ud800-\\udc7f\\udd00-\\udfff]")  # in a path or an argument
_TRUE, _FALSE = ("true", "yes", "on", "y"), ("false", "no", "off", "n", "")


class MissingFile(CredentialsError):
    """A kubeconfig, or a file that one names, is not there."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A cluster, user or context, or a mapping inside one, read with its types checked."""

    place: str
    values: Json = field(default_factory=dict, repr=False)

    def error(self, message: str) -> CredentialsError:
        return CredentialsError(f"{self.place}: {message}")

    def has(self, *keys: str) -> bool:
        return any(self.values.get(key) for key in keys)

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if isinstance(value, dict | list):
            raise self.error(f"{key} must be text")
        if _UNUSABLE.search(as_text(value)):
            raise self.error(f"{key} holds an invalid character")
        return str(as_text(value))

    def flag(self, key: str) -> bool:
        value = self.text(key).lower()
        if value not in _TRUE + _FALSE:
            raise self.error(f"{key} must be true or false")
        return value in _TRUE

    def texts(self, key: str) -> list[str]:
        return [Entry(self.place, {key: item}).text(key) for item in self._list(key)]

    def child(self, key: str) -> "Entry":
        value = self.values.get(key) or {}
        if not isinstance(value, dict):
            raise self.error(f"{key} must be a mapping")
        return Entry(self.place, value)

    def children(self, key: str) -> list["Entry"]:
        name = f"each item of {key}"
        return [Entry(self.place, {name: item}).child(name) for item in self._list(key)]

    def plain(self, key: str) -> Any:
        """As JSON, with numbers and booleans as YAML reads them: a plugin's own settings."""
        try:
            return json.loads(json.dumps(_typed(self.values.get(key))))
        except (TypeError, ValueError, RecursionError, yaml.YAMLError):
            raise self.error(f"{key} cannot be written as JSON") from None

    def content(self, key: str) -> bytes:
        """The bytes of `KEY-data`, or else of the file that `KEY` names."""
        if data := "".join(self.text(f"{key}-data").split()):
            try:
                return base64.b64decode(data, validate=True)
            except ValueError:
                raise self.error(f"{key}-data is not base64") from None
        if not (path := self.text(key)):
            return b""
        try:
            return _read(path)
        except OSError as error:
            # A token or a key is sometimes pasted where its path belongs.
            name = "file" if key in ("tokenFile", "client-key") else shown_path(path)
            raise _unreadable(f"{self.place}: cannot read {key} ({name})", error) from None

    def _list(self, key: str) -> list[Any]:
        value = self.values.get(key) or []
        if not isinstance(value, list):
            raise self.error(f"{key} must be a list")
        return value


@dataclass(slots=True)
class Kubeconfig:
    sources: list[str] = field(default_factory=list)  # where it was looked for
    incomplete: bool = False  # one of them was not found
    current_context: str = ""
    sections: dict[str, dict[str, Entry]] = field(
        default_factory=lambda: {"cluster": {}, "user": {}, "context": {}}
    )

    def error(self, message: str) -> CredentialsError:
        """For something that it lacks, which a file that was not found may hold."""
        return (MissingFile if self.incomplete else CredentialsError)(message)

    def add(self, text: str, source: str, folder: Path) -> None:
        """Whoever sets a name or the current context first keeps it."""
        self.sources.append(source)
        document = Entry(source, _parse(text, source))
        self.current_context = self.current_context or document.text("current-context")
        for kind, merged in self.sections.items():
            found: dict[str, Entry] = {}
            for item in document.children(f"{kind}s"):
                name = item.text("name")
                if name in found:
                    raise document.error(f'two {kind}s are named "{name}"')
                entry = Entry(f'{kind} "{name}" in {source}', item.values).child(kind)
                found[name] = _with_paths_from(folder, entry)
            merged.update(found | merged)


def load_kubeconfig(connection: Connection, environ: Mapping[str, str]) -> Kubeconfig:
    merged = Kubeconfig()
    if connection.kubeconfig_text:
        merged.add(connection.kubeconfig_text, "the kubeconfig input", Path())
        return merged
    for path, text in connection.kubeconfig_files:
        merged.add(text, shown_path(path), Path(path).parent)
    for path in () if connection.kubeconfig_files else _paths(connection, environ):
        source = shown_path(path)
        if not connection.kubeconfig and not os.access(path, os.F_OK):
            merged.sources.append(f"{source} (not found)")
            merged.incomplete = True
            continue
        try:
            data = _read(path)
        except OSError as error:
            raise _unreadable(f"cannot read kubeconfig {source}", error) from None
        merged.add(decode(data), source, Path(path).parent)
    return merged


def shown_path(path: str) -> str:
    if len(path) > _LONGEST_PATH or not path.isprintable() or "{" in path or _is_base64(path):
        return "[a value that looks like content, not a path]"
    return path


def decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace")


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return yaml.safe_load(str(value)) if isinstance(value, _Bare) else value


def _paths(connection: Connection, environ: Mapping[str, str]) -> list[str]:
    if connection.kubeconfig:
        return [connection.kubeconfig]
    if listed := environ.get("KUBECONFIG"):
        if "\n" in listed.strip() or listed.lstrip().startswith("{"):
            raise CredentialsError("KUBECONFIG must name files, but holds a kubeconfig's content")
        return list(dict.fromkeys(filter(None, listed.split(os.pathsep))))
    homes = [environ[name] for name in ("HOME", "USERPROFILE") if environ.get(name)]
    paths = [str(Path(home, ".kube", "config")) for home in homes]
    return [path for path in paths if os.access(path, os.F_OK)][:1] or paths[:1]


def _unreadable(message: str, error: OSError) -> CredentialsError:
    kind = MissingFile if isinstance(error, FileNotFoundError) else CredentialsError
    return kind(f"{message}: {error.strerror}")


def _read(path: str) -> bytes:
    status = Path(path).stat()
    if stat.S_ISFIFO(status.st_mode):
        return _read_pipe(path, status.st_ino)
    return _read_file(path)


@cache
def _read_pipe(path: str, _inode: int) -> bytes:
    """`--kubeconfig <(command)` can be read only once, but serves every context."""
    return _read_file(path)


def _read_file(path: str) -> bytes:
    with Path(path).open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise OSError(0, "it is larger than 64 MiB")
    return data


def _with_paths_from(folder: Path, entry: Entry) -> Entry:
    values = dict(entry.values)
    for key in _PATH_KEYS:
        if isinstance(values.get(key), str) and values[key]:
            values[key] = _resolved(values[key], folder)
    plugin = values.get("exec")
    command = as_text(plugin.get("command")) if isinstance(plugin, dict) else ""
    if "/" in command or os.sep in command:  # a bare name is looked up on PATH
        values["exec"] = values["exec"] | {"command": _resolved(command, folder)}
    return Entry(entry.place, values)


def _resolved(path: str, folder: Path) -> str:
    """kubectl takes `..` off the folder's name, even where that folder is a link."""
    return path if Path(path).is_absolute() else os.path.normpath(folder.absolute() / path)


class _Bare(str):
    """An unquoted scalar that YAML would read as a number or a boolean."""


_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader, Composer):  # type: ignore[misc]
    """Keeps every scalar but null as it was written.

    libyaml allows tabs where kubectl does, but its own composer crashes on deep nesting.
    """

    check_node, get_node = Composer.check_node, Composer.get_node

    def __init__(self, text: str) -> None:
        _SafeLoader.__init__(self, text)
        Composer.__init__(self)


for _tag in ("bool", "int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: _Bare(node.value))
for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: str(node.value))


def parse_document(text: str) -> object:
    """JSON, or the first YAML document. PyYAML's own errors quote the text."""
    text = text.removeprefix("\ufeff")
    with suppress(ValueError, RecursionError):
        return json.loads(text)  # PyYAML refuses JSON that is indented with tabs
    try:
        return next(iter(yaml.load_all(text, _Loader)), None)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise BadValue("not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None


def _parse(text: str, source: str) -> Json:
    try:
        document = parse_document(text)
    except BadValue as error:
        raise CredentialsError(f"{source} is {error}") from None
    if document is None:
        return {}
    if not isinstance(document, dict) or (document.get("kind") or "Config") != "Config":
        hint = " (it looks like base64: decode it first)" if _is_base64(text) else ""
        raise CredentialsError(f"{source} is not a kubeconfig{hint}")
    return document


def _is_base64(text: str) -> bool:
    try:
        return b"clusters" in base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return False
