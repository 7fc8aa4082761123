"""Regular expressions as users write them."""

import re

from ciwait.config.given import Given
from ciwait.config.problems import quoted
from ciwait.expr.patterns import problem_with
from ciwait.model.errors import BadValue

# Go's syntax, which werf charts use, where Python's differs.
_GO_SYNTAX = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": r" \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\s",
    "[:upper:]": "A-Z",
    "[:word:]": r"\w",
    "[:xdigit:]": "0-9A-Fa-f",
    r"\z": r"\Z",
    "(?<": "(?P<",
}


def parse_regex(written: str) -> str:
    pattern = re.sub(r"\\.|\[:\w+:\]|\(\?<(?=\w)", lambda m: _GO_SYNTAX.get(m[0], m[0]), written)
    if problem := problem_with(pattern):
        message = f"{quoted(written)} is not a regular expression: {problem}"
        raise BadValue(message, "escape literal punctuation with a backslash")
    return pattern


def read_regex(given: Given) -> str:
    """Spaces at its ends count."""
    try:
        return parse_regex(given.text(code=True))
    except BadValue as error:
        raise given.refuse(str(error), error.suggestion) from None
