"""A value as the user gave it, with its place, so that reading it can say what is wrong where."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, TypeVar

from ciwait.config.limits import MAX_SETTING_LENGTH
from ciwait.config.problems import Findings, folded, quoted, refusal, suggest
from ciwait.config.yaml.tree import RENDER_FIRST, Items, Map, Node, is_null
from ciwait.expr.variables import expand
from ciwait.model.errors import BadValue, InputError, Location

T = TypeVar("T")

_UNREADABLE = re.compile("[\ufffd\ud800-\udfff\x00]")
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d"
# Words that people bring from manifests and kubectl, and the key that they are after.
_MISTAKEN_FOR = {
    "apiversion": ("resource", "put it under resource"),
    "kind": ("resource", "write resource: KIND/NAME"),
    "metadata": ("resource", "put it under resource"),
    "labels": ("selectors", "did you mean selectors?"),
    "for": ("condition", "use condition, jsonpath or state"),
}


class UserValue(NamedTuple):
    node: Node
    place: Location
    label: str = ""  # the key, where the place does not already say it
    hint: str = ""  # the suggestion, for an error that has none of its own
    environ: Mapping[str, str] | None = None  # None: variables are not expanded

    def refuse(self, message: str, suggestion: str = "") -> InputError:
        prefix = f"{self.label}: " if self.label else ""
        return refusal(prefix + message, self.place, suggestion or self.hint)

    def text(self, *, may_be_empty: bool = False, code: bool = False) -> str:
        """The scalar with its variables expanded. Only `code` may look like a template."""
        if not isinstance(self.node, str):
            found = "a list" if isinstance(self.node, Items) else "a mapping"
            hint = "quote a value that starts with { or [, or that holds ': '" if code else ""
            raise self.refuse(f"expected one value, not {found}", hint)
        text = "" if is_null(self.node) else str(self.node)
        if "{{" in text and not code:
            raise self.refuse("an unrendered template", RENDER_FIRST)
        if self.environ is not None and "$" in text:
            try:
                text = expand(text, self.environ)
            except BadValue as error:
                raise self.refuse(str(error), error.suggestion) from None
            if not text.strip() and not may_be_empty:
                raise self.refuse(f"{quoted(self.node)} is empty", "set the variable")
        if len(text) > MAX_SETTING_LENGTH:
            raise self.refuse(f"longer than {MAX_SETTING_LENGTH >> 10} KiB", "shorten it")
        if _UNREADABLE.search(text):
            raise self.refuse("not valid text", "save the file as UTF-8")
        if not text.strip() and not may_be_empty:
            raise self.refuse("has no value")
        if text and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
            raise self.refuse("is in curly quotes", "use straight ones")
        return text

    def parse(self, parser: Callable[[str], T], *, code: bool = False) -> T:
        try:
            return parser(self.text(code=code).strip())
        except BadValue as error:
            raise self.refuse(str(error), error.suggestion) from None

    def items(self) -> list["UserValue"]:
        """The entries of a list. Anything else is a list of one."""
        if not isinstance(self.node, Items):
            return [self]
        return [self._at(*pair) for pair in zip(self.node, self.node.lines, strict=True)]

    def each(self, read: Callable[["UserValue"], T]) -> tuple[T, ...]:
        """Read every entry, and report all that are bad."""
        if not isinstance(self.node, Items):
            return (read(self),)
        findings, values = Findings(), []
        for item in self.items():
            with findings.collecting():
                values.append(read(item))
        findings.check()
        return tuple(values)

    def entries(self) -> dict[str, "UserValue"]:
        if not isinstance(self.node, Map):
            raise self.refuse("expected a mapping of keys to values")
        return {str(key): self._at(node, self.node.lines[key]) for key, node in self.node.items()}

    def fields(self, known: Collection[str], findings: Findings) -> dict[str, "UserValue"]:
        """The entries under their proper names, in whichever spelling they were written."""
        fields: dict[str, UserValue] = {}
        for written, value in self.entries().items():
            with findings.collecting():
                name = value.key_among(written, known)
                if name in fields:
                    first = fields[name].place.line
                    raise value.refuse(f"duplicate key {name}, first on line {first}", "keep one")
                label = f"{self.label}.{name}" if self.label else name
                fields[name] = value._replace(label=label)
        return fields

    def key_among(self, written: str, known: Collection[str]) -> str:
        if written in known:
            return written
        fold = folded(written)
        for name in known:
            if folded(name) == fold:
                return name
        key, advice = _MISTAKEN_FOR.get(fold, ("", ""))
        hint = advice if key in known else suggest(written, known)
        raise self.refuse(f"unknown key {quoted(written)}", hint)

    def _at(self, node: Node, line: int) -> "UserValue":
        # YAML inside a flag or an annotation has no lines of the file's.
        place = self.place if self.environ is None else Location(self.place.file, line)
        return UserValue(node, place, self.label, self.hint, self.environ)
