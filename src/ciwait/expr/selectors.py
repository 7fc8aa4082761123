"""Label and field selectors, with the API server's grammar and meaning."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ciwait.expr.wording import show
from ciwait.model.errors import BadValue
from ciwait.model.shapes import as_map, as_maps, as_text

_SPACE = " \t\r\n"
_WORD = r"[^ \t\r\n=!(),<>]"
_GAP = r"[ \t\r\n]*+"
_REQUIREMENT = re.compile(
    rf"""{_GAP}(?:
        !{_GAP}(?P<absent>{_WORD}++)
      | (?P<key>{_WORD}++){_GAP}(?:
            (?P<set>in|notin){_GAP}\((?P<values>[^()]*+)\)
          | (?P<sign>==|!=|[=<>]){_GAP}(?P<value>{_WORD}*+)
        )?
    ){_GAP}(?P<end>,|\Z)""",
    re.VERBOSE,
)
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?")
_DNS_LABEL = re.compile(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?")
_NAME_RULE = "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,19})")
_SPEC_OPERATORS = {"In": "in", "NotIn": "notin", "Exists": "", "DoesNotExist": "!"}

_FIELD_TERM = re.compile(r"(?:\\.?|[^\\,])++", re.DOTALL)
_FIELD_REQUIREMENT = re.compile(r"\s*+([\w./-]++)\s*+(!=|==|=)((?:\\[\\,=]|[^\\,=])*)", re.ASCII)


class Requirement(NamedTuple):
    key: str
    operator: str  # "" (the label exists), "!", "=", "!=", "in", "notin", "<" or ">"
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("=", "in"):
            return value in self.values
        if self.operator in ("!=", "notin"):
            return value not in self.values
        if self.operator in ("", "!"):
            return (value is None) == (self.operator == "!")
        number = _integer(value or "")
        if number is None:
            return False
        bound = int(self.values[0])
        return number < bound if self.operator == "<" else number > bound

    def __str__(self) -> str:
        if self.operator in ("in", "notin"):
            return f"{self.key} {self.operator} ({','.join(self.values)})"
        if self.values:
            return self.key + self.operator + self.values[0]
        return self.operator + self.key


@dataclass(frozen=True, slots=True)
class Selector:
    """Sorted and without repeats, so that equal selectors can share a watch."""

    requirements: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)

    @property
    def equalities(self) -> tuple[tuple[str, str], ...]:
        return tuple((key, values[0]) for key, sign, values in self.requirements if sign == "=")

    def __bool__(self) -> bool:
        return bool(self.requirements)

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


@lru_cache(maxsize=4096)
def parse_selector(text: str) -> Selector:
    requirements = []
    at, more = 0, bool(text.strip(_SPACE))
    while more:
        match = _REQUIREMENT.match(text, at)
        if not match:
            rest = text[at:].strip(_SPACE)
            fault = f"cannot be read at {show(rest)}" if rest else "ends with a comma"
            raise BadValue(
                f"the selector {show(text)} {fault}",
                "join key=value, key!=value, key in (a,b), key notin (a,b), key or !key by commas",
            )
        requirements.append(_requirement(match))
        at, more = match.end(), bool(match["end"])
    return _selector(requirements)


def selector_from_spec(spec: object) -> Selector:
    """A workload's `spec.selector`. Parts that the API server would refuse are left out."""
    fields = as_map(spec)
    plain = {key: value for key, value in fields.items() if isinstance(value, str)}
    requirements = [
        Requirement(as_text(key), "=", (as_text(value),))
        for key, value in (plain | as_map(fields.get("matchLabels"))).items()
    ]
    for item in as_maps(fields.get("matchExpressions")):
        key, values = as_text(item.get("key")), item.get("values")
        operator = _SPEC_OPERATORS.get(as_text(item.get("operator")))
        if operator in ("", "!"):
            requirements.append(Requirement(key, operator))
        elif operator and isinstance(values, list) and values:
            requirements.append(Requirement(key, operator, _sorted(map(as_text, values))))
    return _selector(
        item for item in requirements if _is_key(item.key) and all(map(_is_value, item.values))
    )


@lru_cache(maxsize=256)
def parse_field_selector(text: str) -> str:
    """Checks the form only: which fields a kind can be selected by is the server's to say."""
    terms = []
    for term in _FIELD_TERM.findall(text):
        if match := _FIELD_REQUIREMENT.fullmatch(term):
            terms.append(match[1] + match[2].replace("==", "=") + match[3].strip(_SPACE))
        elif term.strip(_SPACE):
            raise BadValue(
                f"the field selector {show(text)} cannot be read at {show(term)}",
                r"join field=value or field!=value by commas; in a value, write \, \= and \\",
            )
    return ",".join(_sorted(terms))


def _selector(requirements: Iterable[Requirement]) -> Selector:
    return Selector(tuple(sorted(set(requirements))))


def _sorted(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(values)))


def _requirement(match: re.Match[str]) -> Requirement:
    key = match["absent"] or match["key"]
    if not _is_key(key):
        raise BadValue(
            f"{show(key)} is not a label key",
            f"write key=value; a key is an optional lower-case domain and '/', then {_NAME_RULE}",
        )
    if match["set"]:
        operator, values = match["set"], [v.strip(_SPACE) for v in match["values"].split(",")]
        # The server reads commas in pairs, and then wants a value: `(a,)` is fine, `(a,,)` is not.
        packed = ",".join(values)
        commas = len(packed) - len(packed.rstrip(","))
        if commas and commas % 2 == 0:
            raise BadValue(f"the values of {key} end in stray commas")
    elif match["sign"]:
        operator, values = match["sign"].replace("==", "="), [match["value"]]
    else:
        return Requirement(key, "!" if match["absent"] else "")
    for value in values:
        if not _is_value(value):
            raise BadValue(f"{show(value)} is not a label value", f"a value is {_NAME_RULE}")
    if operator in ("<", ">") and _integer(values[0]) is None:
        raise BadValue(f"{key}{operator} needs a whole number, not {show(values[0])}")
    return Requirement(key, operator, _sorted(values))


def _is_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    if slash and (len(prefix) > 253 or not all(map(_DNS_LABEL.fullmatch, prefix.split(".")))):
        return False
    return bool(_NAME.fullmatch(name))


def _is_value(value: str) -> bool:
    return not value or bool(_NAME.fullmatch(value))


def _integer(text: str) -> int | None:
    match = _INTEGER.fullmatch(text)
    if not match:
        return None
    number = int(match[1] + match[2])
    return number if -(2**63) <= number < 2**63 else None
