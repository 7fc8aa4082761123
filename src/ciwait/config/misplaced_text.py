"""A file's text where its path belongs, as in `-f "$(helm get manifest x)"`. It is never shown."""

import os
import re
from collections.abc import Iterable

from ciwait.model.errors import Location, Problem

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
