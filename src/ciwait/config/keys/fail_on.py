"""The `fail-on` and `log-line` keys."""

from typing import Any

from ciwait.config.keys import values
from ciwait.config.keys.user_value import UserValue
from ciwait.config.keys.values import parse_regex, read_regex
from ciwait.config.problems import Findings, quoted
from ciwait.config.yaml.tree import Map
from ciwait.expr.checks import parse_check
from ciwait.model.errors import BadValue
from ciwait.model.plan import Check

# The part of `fail-on` that is about logs. It is always set together with the rest.
FAIL_ON_LOG_LINE = "fail-on-log-line"


def _log_line(entered: UserValue) -> str:
    return read_regex(entered).rstrip("\n")  # as a YAML block ends


# Its flag and annotation are never YAML, since a regex may well start with a bracket.
LOG_LINE = values.ValueType(
    lambda entered: tuple(dict.fromkeys(entered.each(_log_line))),
    values.one_or_many(values.SCALAR),
    "REGEX",
    "repeats",
)
_SORTS: dict[str, values.ValueType] = {name: values.checks(name, "") for name in values.LANGUAGES}
_SORTS["log-line"] = LOG_LINE


def _prefixed(text: str) -> Check | str:
    prefix, _, rest = text.partition("=")
    for language in values.LANGUAGES:
        if prefix.strip().lower() == language:
            return parse_check(language, rest.strip())
    if prefix.strip().lower() == "log-line":
        if not rest:
            raise BadValue("log-line= has no regex", "is a variable empty?")
        return parse_regex(rest)
    hint = "start with condition=, jsonpath=, cel= or log-line="
    raise BadValue(f"{quoted(text)} does not say what to check", hint)


def _entry(entered: UserValue) -> list[Check | str]:
    if not isinstance(entered.node, Map):
        return [entered.parse(_prefixed, code=True)]
    findings = Findings()
    found: list[Check | str] = []
    fields = entered.fields(_SORTS, findings)
    for name, sort in _SORTS.items():
        if name in fields:
            with findings.collecting():
                found += sort.read(fields[name])
    findings.check()
    return found


def _read(entered: UserValue) -> dict[str, Any]:
    found = dict.fromkeys(each for entry in entered.each(_entry) for each in entry)
    return {
        "fail-on": tuple(each for each in found if isinstance(each, Check)),
        FAIL_ON_LOG_LINE: tuple(each for each in found if isinstance(each, str)),
    }


_ENTRY = values.any_of(
    values.spelt_any_way({name: sort.schema for name, sort in _SORTS.items()}),
    values.matching(f"({'|'.join(_SORTS)}) *=.+"),
)
FAIL_ON = values.ValueType(_read, values.one_or_many(_ENTRY), "CHECK", "mapping")
