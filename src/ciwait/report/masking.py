"""Hides secrets in each record before any output sees it, and so before any text is cut."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from ciwait.model.records import Detail
from ciwait.model.secrets import SecretValues
from ciwait.model.text import clip, without_terminal_codes
from ciwait.report.credential_shapes import HIDDEN, without_credentials
from ciwait.report.text import LONGEST_LINE

T = TypeVar("T")

# Fields of a record. Any other is masked too, so a new field is safe from the start.
_NAMES = frozenset(("name", "wait", "object_name", "namespace", "context", "pod", "container"))
_QUOTATIONS = frozenset(("quoted", "lines"))
_MOST_REMEMBERED = 10_000


class Mask:
    def __init__(self) -> None:
        self._values: list[str] = []  # the longest first, since one may hold another
        self._names: set[str] = set()
        self._masked: dict[str, str] = {}  # thousands of waits say the same few things

    def hide(self, secrets: SecretValues) -> None:
        values = {spelling for value in secrets.values for spelling in _spellings(value)}
        self._values = sorted(values.union(self._values), key=len, reverse=True)
        self._masked.clear()

    def spare(self, names: Iterable[str]) -> None:
        """A Secret often holds a name, such as its database's host. Those stay readable."""
        self._names.update(names)

    def record(self, record: T) -> T:
        masked: T = self._any(record)
        return masked

    def quotation(self, text: str) -> str:
        """For what an app or the cluster wrote."""
        return _through_colours(self._hide_in_quotation, text)

    def _hide_in_quotation(self, text: str) -> str:
        for value in self._values:
            if value in text and self._is_in_a_name(value):
                reference = rf"(\b[A-Z]\w+/[\w.-]+)|{re.escape(value)}"  # as in Pod/db-0
                text = re.sub(reference, lambda match: match[1] or HIDDEN, text)
            else:
                text = text.replace(value, HIDDEN)
        return without_credentials(text)

    def _message(self, text: str) -> str:
        if text not in self._masked:
            if len(self._masked) > _MOST_REMEMBERED:
                self._masked.clear()
            self._masked[text] = _through_colours(self._hide_in_message, text)
        return self._masked[text]

    def _hide_in_message(self, text: str) -> str:
        for value in self._values:
            if value in text and not self._is_in_a_name(value):
                text = text.replace(value, HIDDEN)
        return without_credentials(text)

    def _is_in_a_name(self, value: str) -> bool:
        return any(value in name for name in self._names)

    def _any(self, value: Any) -> Any:
        if type(value) is str:
            return self._message(value)
        if type(value) in (tuple, list):
            return type(value)(map(self._any, value))
        if isinstance(value, dict):
            return {key: self._any(item) for key, item in value.items()}
        if isinstance(value, Detail) and value.label == "next":  # a command, made of names
            return replace(value, text=without_credentials(value.text))
        if is_dataclass(value) and not isinstance(value, type):
            return self._fields(value)
        return value

    def _fields(self, record: Any) -> Any:
        changes: dict[str, object] = {}
        for name in (field.name for field in fields(record)):
            if not (value := getattr(record, name)):
                continue
            if name in _NAMES:
                self._names.add(value)
                if "://" in value:  # a URL's wait is named after it, and it can hold a token
                    changes[name] = without_credentials(value)
            elif name == "evidence":  # it is large, so it is masked as it is written
                changes[name] = ()
            elif name in _QUOTATIONS:  # together, since a key spans lines
                lines = self.quotation("\n".join(value)).split("\n")
                changes[name] = tuple(clip(line, LONGEST_LINE) for line in lines)
            elif (masked := self._any(value)) != value:
                changes[name] = masked
        return replace(record, **changes) if changes else record


def _through_colours(hide: Callable[[str], str], text: str) -> str:
    """A colour code can stand inside a secret or after its label, and reports drop the code."""
    if "\x1b" in text:
        plain = without_terminal_codes(text)
        if (hidden := hide(plain)) != plain:
            return hidden
    return hide(text)


def _spellings(value: str) -> set[str]:
    """As it is, inside JSON, and inside a URL."""
    data = value.encode(errors="replace")
    return {value, json.dumps(value)[1:-1], quote(data, safe=""), quote_plus(data)}
