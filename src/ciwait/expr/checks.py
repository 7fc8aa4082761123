"""Parses conditions, JSONPath and CEL to checks. A language is imported only if it is used."""

import re
from functools import lru_cache
from typing import Literal

from ciwait.expr.cel import check_cel
from ciwait.expr.jsonpath import parse_jsonpath
from ciwait.expr.wording import show
from ciwait.model.errors import BadValue
from ciwait.model.plan import Check

_CONDITION = re.compile(r"(\w[\w ./:-]*+)(?:==?\s*+(\w[\w ./:-]*+))?")
_STATUSES = ("True", "False", "Unknown")


@lru_cache(maxsize=1024)
def parse_check(language: Literal["condition", "jsonpath", "cel"], text: str) -> Check:
    if language == "condition":
        return Check(language, "=".join(_parse_condition(text)))
    if language == "jsonpath":
        return Check(language, str(parse_jsonpath(text)))
    check_cel(text.strip())
    return Check(language, text.strip())


def split_condition(check: Check) -> tuple[str, str]:
    type_, _, value = check.text.partition("=")
    return type_, value or "True"


def _parse_condition(text: str) -> tuple[str, str]:
    match = _CONDITION.fullmatch(text.strip())
    if not match:
        raise BadValue(
            f"{show(text)} is not a condition",
            "write Type or Type=Value, such as Ready or Degraded=False; for several, use a list",
        )
    type_, value = match[1].strip(), match[2] or "True"
    if match[2] and type_.lower() == "condition":
        raise BadValue(f"{show(text)} is not a condition", "leave out condition=")
    return type_, value.capitalize() if value.capitalize() in _STATUSES else value


def asks_for(check: Check, type_: str) -> bool:
    if check.language != "condition":
        return False
    return tuple(map(str.lower, split_condition(check))) == (type_.lower(), "true")
