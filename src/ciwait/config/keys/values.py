"""The types of value that keys take: how each is read, and its JSON Schema."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from ciwait.config.keys.user_value import UserValue
from ciwait.config.problems import folded, quoted, suggest
from ciwait.config.yaml.tree import Map, is_null
from ciwait.expr.checks import parse_check
from ciwait.expr.duration import parse_duration
from ciwait.expr.patterns import problem_with
from ciwait.expr.selectors import parse_field_selector, parse_selector
from ciwait.model.errors import BadValue
from ciwait.model.plan import Check, MinReady
from ciwait.model.shapes import Json

Language = Literal["condition", "jsonpath", "cel"]
LANGUAGES: tuple[Language, ...] = ("condition", "jsonpath", "cel")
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


class ValueType(NamedTuple):
    read: Callable[[UserValue], Any]
    schema: Json
    metavar: str
    # What a flag or annotation may hold as YAML. Each of these lets the flag repeat.
    nests: Literal["", "repeats", "list", "mapping"] = ""


STRING: Json = {"type": "string", "minLength": 1}
SCALAR: Json = {"type": ["string", "number", "boolean"], "minLength": 1}
VARIABLE: Json = {"type": "string", "pattern": r"\$\{"}
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "y", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "n", "0"), False)


def any_of(*schemas: Json) -> Json:
    return {"anyOf": list(schemas)}


def one_or_many(schema: Json) -> Json:
    return any_of(schema, {"type": "array", "items": schema})


def spelt_any_way(properties: Json) -> Json:
    """An object with only these keys, each also in camelCase and snake_case."""
    spellings: Json = {}
    for name, schema in properties.items():
        camel = re.sub(r"-(\w)", lambda match: match[1].upper(), name)
        spellings |= dict.fromkeys((name, camel, name.replace("-", "_")), schema)
    return {"type": "object", "properties": spellings, "additionalProperties": False}


def matching(pattern: str) -> Json:
    return {"type": "string", "pattern": f"^({pattern})$"}


def scalar(parser: Callable[[str], Any], schema: Json, metavar: str) -> ValueType:
    return ValueType(lambda entered: entered.parse(parser), schema, metavar)


def parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise BadValue(f"{quoted(text)} is not true or false", "write true or false")
    return _BOOLEANS[text.lower()]


def parse_whole_number(text: str, least: int = 0) -> int:
    match = re.fullmatch(r"\+?([0-9]{1,18})(\.0*)?", text)
    if not match or int(match[1]) < least:
        raise BadValue(f"{quoted(text)} is not a whole number of {least} or more")
    return int(match[1])


def whole_number(least: int) -> ValueType:
    digits = matching("[0-9]*[1-9][0-9]*" if least else "[0-9]+")
    schema = any_of({"type": "integer", "minimum": least}, digits, VARIABLE)
    return scalar(partial(parse_whole_number, least=least), schema, "N")


def choice(*words: str) -> ValueType:
    def parse(text: str) -> str:
        for word in words:
            if folded(word) == folded(text):
                return word
        raise BadValue(f"unknown value {quoted(text)}", suggest(text, words))

    return scalar(parse, any_of({"enum": list(words)}, VARIABLE), "|".join(words))


def _seconds(text: str) -> float:
    seconds = parse_duration(text)
    if seconds < 0:
        raise BadValue(f"{quoted(text)} is negative", "write a duration such as 90s or 5m")
    return abs(float(seconds))  # not -0


def _min_ready(text: str) -> MinReady:
    match = re.fullmatch(r"([0-9]{1,9})(?:\.0*)? *(%?)", text)
    if not match or int(match[1]) < 1 or (match[2] and int(match[1]) > 100):
        raise BadValue(f"{quoted(text)} is not a count of 1 or more, or a percent from 1% to 100%")
    return MinReady(int(match[1]), bool(match[2]))


def _image(text: str) -> str:
    if "$" in text:
        raise BadValue(f"{quoted(text)} holds an unexpanded variable", "in a file, write ${NAME}")
    if text.endswith((":", "@")):
        raise BadValue(f"{quoted(text)} has an empty tag or digest", "is a variable empty?")
    if not re.fullmatch(r"[\w.:/@+\[\]-]+", text, re.ASCII) or "//" in text:
        raise BadValue(f"{quoted(text)} is not an image", "write REPOSITORY:TAG, :TAG or @DIGEST")
    return text


def _revision(text: str) -> str:
    if re.search(r"[\s$]", text):
        raise BadValue(f"{quoted(text)} is not a commit or a chart version")
    if re.fullmatch(r"[0-9a-f]{1,6}", text) and not text.isdigit():
        raise BadValue(f"{quoted(text)} is too short for a commit", "give 7 characters or more")
    return text


def _label(text: str) -> str:
    return " ".join(text.split())


def _contexts(entered: UserValue) -> tuple[str | None, ...] | None:
    if isinstance(entered.node, str):
        context = entered.text(may_be_empty=True).strip()
        return (context,) if context else None
    if not entered.node:
        raise entered.refuse("the list is empty")
    return tuple(dict.fromkeys(entered.each(lambda item: item.parse(str))))


def _requirements(entered: UserValue) -> list[str]:
    if not isinstance(entered.node, Map):
        return [entered.text().strip()]
    requirements = []
    for label, value in entered.entries().items():
        if is_null(value.node):
            hint = "quote the value; to require only the label, list its bare name"
            raise value.refuse(f"{quoted(label)} has no value", hint)
        if label == "matchLabels" and isinstance(value.node, Map):
            requirements += _requirements(value)
            continue
        text = value.text(may_be_empty=not value.node)
        if re.search(r"[,=!()\s]", label + text):
            raise value.refuse(f"{quoted(f'{label}: {text}')} is not a label and its value")
        requirements.append(f"{label}={text}")
    return requirements


def _selector(parser: Callable[[str], object], entered: UserValue) -> str:
    """All the entries as one canonical selector, however they were written."""

    def parse(item: UserValue, texts: list[str]) -> str:
        try:
            return str(parser(",".join(texts)))
        except BadValue as error:
            raise item.refuse(str(error), error.suggestion) from None

    entries = entered.each(_requirements)
    try:
        # Joined first, since YAML splits an unquoted `[tier in (a,b)]` at its comma.
        return str(parser(",".join(text for entry in entries for text in entry)))
    except BadValue:
        return parse(entered, list(entered.each(lambda item: parse(item, _requirements(item)))))


def _selectors(entered: UserValue) -> tuple[str, ...]:
    selector = _selector(parse_selector, entered)
    return (selector,) if selector else ()


def _checks(language: Language, entered: UserValue) -> tuple[Check, ...]:
    parse = partial(parse_check, language)
    checks = entered.each(lambda item: item.parse(parse, code=language != "condition"))
    return tuple(dict.fromkeys(checks))


def checks(language: Language, metavar: str) -> ValueType:
    return ValueType(partial(_checks, language), one_or_many(STRING), metavar, "list")


_DURATION_TEXT = r"[0-9.]+|([0-9.]+(ns|us|µs|ms|s|m|h))+"
_SELECTOR = one_or_many(
    any_of(STRING, {"type": "object", "additionalProperties": SCALAR | {"minLength": 0}})
)

BOOLEAN = scalar(
    parse_boolean,
    any_of({"type": "boolean"}, {"enum": [*_BOOLEANS, "True", "False", 0, 1]}, VARIABLE),
    "",
)
DURATION = scalar(
    _seconds,
    any_of({"type": "number", "minimum": 0}, matching(_DURATION_TEXT), VARIABLE),
    "DURATION",
)
# Zero would end every wait at once, so it means what it does in most tools: no limit.
DURATION_OR_OFF = scalar(
    lambda text: None if text.lower() in ("off", "false") else _seconds(text) or None,
    any_of(DURATION.schema, {"enum": ["off", False]}),
    "DURATION",
)
MIN_READY = scalar(
    _min_ready, any_of(whole_number(1).schema, matching("([1-9][0-9]?|100) *%")), "N|PERCENT"
)
LABEL = scalar(_label, SCALAR, "TEXT")
IMAGE = scalar(_image, STRING, "IMAGE")
REVISION = scalar(_revision, SCALAR, "REVISION")
CONTEXTS = ValueType(_contexts, one_or_many(SCALAR), "NAME")
SELECTORS = ValueType(_selectors, _SELECTOR, "SELECTOR", "mapping")
FIELD_SELECTOR = ValueType(
    lambda entered: _selector(parse_field_selector, entered) or None,
    _SELECTOR,
    "SELECTOR",
    "mapping",
)


def parse_regex(written: str) -> str:
    pattern = re.sub(r"\\.|\[:\w+:\]|\(\?<(?=\w)", lambda m: _GO_SYNTAX.get(m[0], m[0]), written)
    if problem := problem_with(pattern):
        message = f"{quoted(written)} is not a regular expression: {problem}"
        raise BadValue(message, "escape literal punctuation with a backslash")
    return pattern


def read_regex(entered: UserValue) -> str:
    """Spaces at its ends count."""
    try:
        return parse_regex(entered.text(code=True))
    except BadValue as error:
        raise entered.refuse(str(error), error.suggestion) from None
