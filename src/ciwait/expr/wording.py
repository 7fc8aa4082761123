"""Values and user text, cut to fit in a one-line message."""

import json
from collections.abc import Sequence

from ciwait.model.shapes import Json, as_text
from ciwait.model.text import some

_LONGEST = 120
_MOST_LISTED = 8


class NotSet(str):
    """A sentence that says that a field has no value."""


class GaveUp(str):
    """A sentence that says that an expression reached its limit of work."""


def not_set(label: str) -> NotSet:
    return NotSet(f"{label} is not set")


def shorten(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."


def show(value: object) -> str:
    """As JSON, so that the text "1" and the number 1 look different."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (ValueError, RecursionError):
        return "too large to show"
    # A lone surrogate cannot be written to a UTF-8 stream.
    return shorten(text).encode(errors="backslashreplace").decode()


def listing(items: Sequence[str]) -> str:
    return some(items, _MOST_LISTED)


def show_all(values: Sequence[object]) -> str:
    """Those that are only counted are not written out, as each may be large."""
    shown = [show(value) for value in values[: _MOST_LISTED + 1]]
    return listing(shown + [""] * (len(values) - len(shown)))


def is_secret(raw: Json) -> bool:
    """No value of such an object may be shown: even its annotations can repeat its data."""
    return as_text(raw.get("kind")).lower() == "secret"
