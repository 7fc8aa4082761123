"""Masks each record before any output sees it, and so before any text is cut."""

import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from ciwait.masking.mask import Mask
from ciwait.masking.shapes import without_credentials
from ciwait.model.plan import SecretValues
from ciwait.model.records import COMMAND_LABELS, Detail
from ciwait.model.text import LONGEST_LINE, clip

T = TypeVar("T")

# Fields of a record. Any other is masked too, so a new field is safe from the start.
_NAMES = frozenset(("name", "wait", "object_name", "namespace", "context", "pod", "container"))
_QUOTATIONS = frozenset(("quoted", "lines"))
_REFERENCE = re.compile(r"\b[A-Z]\w+/[\w.-]*\Z")  # as in Pod/db-0
_LONGEST_NAME = 320
_MOST_REMEMBERED = 10_000


class RecordMask:
    def __init__(self) -> None:
        self._mask = Mask()
        self._names: set[str] = set()
        self._masked: dict[str, str] = {}  # thousands of waits say the same few things

    def hide(self, secrets: SecretValues) -> None:
        if self._mask.hide(secrets):
            self._masked.clear()

    def spare(self, names: Iterable[str]) -> None:
        """A Secret often holds a name, such as its database's host. Those stay readable."""
        self._names.update(name for name in names if "://" not in name)

    def record(self, record: T) -> T:
        masked: T = self._any(record)
        return masked

    def quotation(self, text: str) -> str:
        """For what an app or the cluster wrote."""
        return self._mask.clean(text, self._is_in_a_reference)

    def _message(self, text: str) -> str:
        if text not in self._masked:
            if len(self._masked) > _MOST_REMEMBERED:
                self._masked.clear()
            self._masked[text] = self._mask.clean(text, self._is_in_a_name)
        return self._masked[text]

    def _is_in_a_name(self, text: str, start: int, end: int) -> bool:
        return any(text[start:end] in name for name in self._names)

    def _is_in_a_reference(self, text: str, start: int, end: int) -> bool:
        follows_a_kind = _REFERENCE.search(text[max(start - _LONGEST_NAME, 0) : start])
        return bool(follows_a_kind) and self._is_in_a_name(text, start, end)

    def _any(self, value: Any) -> Any:
        if type(value) is str:
            return self._message(value)
        if type(value) in (tuple, list):
            return type(value)(map(self._any, value))
        if isinstance(value, dict):
            return {self._any(key): self._any(item) for key, item in value.items()}
        if isinstance(value, Detail) and value.label in COMMAND_LABELS:  # a command, made of names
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
                self.spare([value])
                if "://" in value:  # a URL's wait is named after it, and it can hold a token
                    changes[name] = self._message(value)
            elif name == "evidence":  # it is large, so it is masked as it is written
                changes[name] = ()
            elif name in _QUOTATIONS:  # together, since a key spans lines
                lines = self.quotation("\n".join(value)).split("\n")
                changes[name] = tuple(clip(line, LONGEST_LINE) for line in lines)
            elif (masked := self._any(value)) != value:
                changes[name] = masked
        return replace(record, **changes) if changes else record
