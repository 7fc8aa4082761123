"""Documents as trees that keep each scalar as written and know their lines."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ciwait.config import limits
from ciwait.config.problems import PastLimit, refusal, too_deep
from ciwait.model.errors import Location, Problem

RENDER_FIRST = "render it first, as with helm template or envsubst"


class Quoted(str):
    """Text whatever it looks like. A plain `str` was written without quotes."""

    __slots__ = ()


class Map(dict[str, "Node"]):
    __slots__ = ("line", "lines")
    line: int
    lines: dict[str, int]


class Items(list["Node"]):
    __slots__ = ("line", "lines")
    line: int
    lines: list[int]


Node: TypeAlias = str | Map | Items

_MERGE = "<<"
_LISTS_OF_WAITS = ("waits", "items")
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))


def is_null(node: Node | None) -> bool:
    return node is None or (type(node) is str and node in _NULLS)


def find(node: Node | None, *path: str) -> Node | None:
    for key in path:
        node = node.get(key) if isinstance(node, Map) else None
    return node


def find_text(node: Node | None, *path: str) -> str:
    found = find(node, *path)
    return str(found) if isinstance(found, str) and not is_null(found) else ""


class Repeat(NamedTuple):
    """A key that a mapping has twice."""

    key: str
    line: int
    first_line: int
    parent: str | None  # None at the top of a document
    same_value: bool


class Document(NamedTuple):
    root: Node
    place: Location
    repeats: list[Repeat]


class _Anchored(NamedTuple):
    node: Node
    weight: int
    height: int


@dataclass(slots=True)
class _Open:
    node: Map | Items
    anchor: str | None
    weight_before: int
    height: int = 1
    key: str | None = None
    key_line: int = 0
    merges: list[Map] = field(default_factory=list)


class TreeBuilder:
    """Builds from a parser's events without recursion, and refuses as soon as a limit is passed.

    No message quotes the input, which may be part of a Secret.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._open: list[_Open] = []
        self._anchors: dict[str, _Anchored] = {}
        self._keys: dict[str, str] = {}
        self._repeats: list[Repeat] = []
        self._documents = self._collections = self._values = self._object_values = 0
        self._weight = 0
        self._alias_weight = 0
        self._finished: Document | None = None

    def take(self) -> Document | None:
        document, self._finished = self._finished, None
        return document

    def scalar(self, text: str, line: int, anchor: str | None = None) -> None:
        weight = len(text) + limits.ALIAS_BYTES_PER_VALUE
        self._weight += weight
        if anchor:
            self._anchors[anchor] = _Anchored(text, weight, 0)
        self._add(text, line)

    def open(self, node: Map | Items, line: int, anchor: str | None = None) -> None:
        node.line = line
        if isinstance(node, Map):
            node.lines = {}
        else:
            node.lines = []
        self._check_depth(1, line)
        self._collections += 1
        if self._collections > limits.MAX_COLLECTIONS:
            message = f"more than {limits.MAX_COLLECTIONS:,} lists and mappings in one file"
            raise self._past_limit(message, line, "split the run")
        self._open.append(_Open(node, anchor, self._weight))
        self._weight += limits.ALIAS_BYTES_PER_VALUE

    def close(self) -> None:
        done = self._open.pop()
        node = done.node
        if isinstance(node, Map):
            for merged in done.merges:
                for key in merged:
                    if key not in node:
                        node[key], node.lines[key] = merged[key], merged.lines[key]
        if done.anchor:
            weight = self._weight - done.weight_before
            self._anchors[done.anchor] = _Anchored(node, weight, done.height)
        self._rise(done.height)
        self._add(node, node.line)

    def alias(self, anchor: str, line: int) -> None:
        target = self._anchors.get(anchor)
        if target is None:
            hint = "define the anchor above its use, or quote a value that starts with *"
            raise refusal("an alias has no finished anchor", Location(self._file, line), hint)
        self._weight += target.weight
        self._alias_weight += target.weight
        if self._alias_weight > limits.MAX_ALIAS_BYTES:
            message = f"aliases expand to more than {limits.MAX_ALIAS_BYTES >> 20} MiB"
            raise self._past_limit(message, line, "use fewer or smaller aliases")
        self._check_depth(target.height, line)
        self._rise(target.height)
        self._add(target.node, line)

    def _past_limit(self, message: str, line: int, suggestion: str) -> PastLimit:
        return PastLimit(Problem(message, Location(self._file, line), suggestion))

    def _rise(self, height: int) -> None:
        if self._open and self._open[-1].height <= height:
            self._open[-1].height = height + 1

    def _check_depth(self, more: int, line: int) -> None:
        if len(self._open) + more > limits.MAX_DEPTH:
            raise too_deep(Location(self._file, line))

    def _add(self, node: Node, line: int) -> None:
        self._values += 1
        self._object_values += 1
        if self._values > limits.MAX_VALUES:
            message = f"more than {limits.MAX_VALUES:,} values in one file"
            raise self._past_limit(message, line, "split the run")
        if self._object_values > limits.MAX_OBJECT_VALUES:
            message = f"more than {limits.MAX_OBJECT_VALUES:,} values in one object or wait"
            raise self._past_limit(message, line, "check that this is the right file")
        if not self._open:
            self._finish(node, line)
            return
        parent = self._open[-1]
        if isinstance(parent.node, Items):
            parent.node.append(node)
            parent.node.lines.append(line)
            if len(self._open) == 1 or self._open[-2].key in _LISTS_OF_WAITS:
                self._object_values = 0
                if len(parent.node) > limits.MAX_WAITS and len(self._open) <= 2:
                    raise too_many_waits(Location(self._file, line))
        elif parent.key is not None:
            self._set(parent, parent.node, parent.key, node)
            parent.key = None
        elif isinstance(node, str):
            # Keys repeat throughout a long list, so one copy of each is kept.
            shared = node if node == _MERGE else self._keys.setdefault(node, node)
            parent.key, parent.key_line = shared, line
        elif isinstance(node, Map):  # what `{{ .Values.x }}` is to YAML
            raise refusal("an unrendered template", Location(self._file, line), RENDER_FIRST)
        else:
            raise refusal("a list is used as a key", Location(self._file, line), "quote it")

    def _finish(self, root: Node, line: int) -> None:
        self._documents += 1
        if self._documents > limits.MAX_DOCUMENTS:
            message = f"more than {limits.MAX_DOCUMENTS:,} documents"
            raise self._past_limit(message, line, "split the run")
        self._finished = Document(root, Location(self._file, line), self._repeats)
        self._anchors, self._keys, self._repeats = {}, {}, []
        self._object_values = 0

    def _set(self, parent: _Open, mapping: Map, key: str, node: Node) -> None:
        if key == _MERGE and type(key) is str:
            for merged in node if isinstance(node, Items) else [node]:
                if not isinstance(merged, Map):
                    place = Location(self._file, parent.key_line)
                    raise refusal("only mappings can be merged", place, "write <<: *anchor")
                parent.merges.append(merged)
            return
        if key in mapping:
            above = (self._open[-2].key or "") if len(self._open) > 1 else None
            same = mapping[key] == node
            self._repeats.append(Repeat(key, parent.key_line, mapping.lines[key], above, same))
        mapping[key] = node
        mapping.lines[key] = parent.key_line


def too_many_waits(place: Location | None) -> PastLimit:
    message = f"more than {limits.MAX_WAITS:,} waits or objects"
    return PastLimit(Problem(message, place, "use selectors, or split the run"))
