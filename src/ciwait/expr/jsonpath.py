"""Parse JSONPath in the dialect of `kubectl wait --for=jsonpath=`."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, NoReturn

from ciwait.expr.wording import show
from ciwait.model.errors import BadValue

_LONGEST = 4096
_DEEPEST = 8  # filters within filters
_USAGE = "write {.path}, {.path}=value or {.path}!=value"

_SPACE = re.compile(r"\s*")
_NAME = re.compile(r"""(?:\\.|[^\s.,\[\]{}()$@=!<>&|'"\\])+""", re.DOTALL)
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\"""", re.DOTALL)
_SLICE = re.compile(r"(-?[0-9]{1,18})?:(-?[0-9]{1,18})?(?::(-?[0-9]{1,18})?)?")
_INDEX = re.compile(r"-?[0-9]{1,18}")
_NUMBER = re.compile(r"[+-]?[0-9]{1,19}(\.[0-9]*)?")
_BOOLEAN = re.compile(r"(true|false)\b")
_COMPARISON = re.compile(r"==|!=|<=|>=|<|>")
_EQUALITY = re.compile(r"!=|==|=")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_STRING_ESCAPE = re.compile(
    r"""\\(?:([abfnrtv\\'"]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2})|.)""", re.DOTALL
)


@dataclass(frozen=True, slots=True)
class ByKey:
    name: str
    # kubectl reads ['a.b'] as .a.b, and everyone else as one key. Here the key is tried first.
    nested: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Slice:
    """An index is a slice of one."""

    start: int | None = None
    stop: int | None = None
    step: int = 1


@dataclass(frozen=True, slots=True)
class Wildcard:
    pass


@dataclass(frozen=True, slots=True)
class Descent:
    pass


@dataclass(frozen=True, slots=True)
class Union:
    choices: "Path"


@dataclass(frozen=True, slots=True)
class Filter:
    left: "Operand"
    operator: str = ""  # none: `left` only has to exist
    right: "Operand" = ()


Step = ByKey | Slice | Wildcard | Descent | Union | Filter
Path = tuple[Step, ...]
Operand = Path | str | int | float | bool


class PathTest(NamedTuple):
    path: Path
    label: str  # the path as written, in braces
    operator: str = ""  # "=", "!=", or none: the path only has to exist
    value: str = ""

    def __str__(self) -> str:
        plain = self.value and self.value[0] not in "='\"" and self.value[-1] not in "'\""
        value = self.value if plain or not self.operator else f'"{self.value}"'
        return self.label + self.operator + value


@lru_cache(maxsize=1024)
def parse_jsonpath(text: str) -> PathTest:
    # The canonical text, which can be a little longer, is parsed again when it is evaluated.
    if len(text) > _LONGEST or len(str(query := _Parser(text.strip()).query())) > _LONGEST:
        raise BadValue(f"the JSONPath is longer than {_LONGEST} characters")
    return query


def _unquote(text: str) -> str:
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1].strip() if quoted else text


def _unescape(text: str) -> str:
    return _ESCAPE.sub(r"\1", text)


class _Parser:
    def __init__(self, text: str) -> None:
        # Where no shell is involved, the quotes of kubectl's examples are still there.
        quoted = re.fullmatch(r"""(['"])(\{.*\})\1(\s*!?=.*)""", text, re.DOTALL)
        self.text = quoted[2] + quoted[3] if quoted else _unquote(text)
        self.at = 0

    def query(self) -> PathTest:
        braced = self.take("{")
        self.match(_SPACE)
        if re.match(r"range\s+[.$@]", self.text[self.at :]):
            self.fail("range is not supported", "use [*], or cel")
        prefix = "" if self.take("$") or self.take("@") or self.sees(".", "[") else "."
        self.match(_SPACE)
        start = self.at
        path = ((self.field(),) if prefix else ()) + self.path(0)
        if not path:
            self.fail("expected a field name")
        label = f"{{{prefix}{self.text[start : self.at]}}}"
        if braced:
            self.expect("}")
        self.match(_SPACE)
        if self.at == len(self.text):
            return PathTest(path, label)
        operator = self.match(_EQUALITY)
        if not operator:
            self.fail("expected = or !=", f"{_USAGE}; for other comparisons, use cel")
        value = self.text[self.at :].strip()
        if not value:
            self.fail("expected a value", 'write "" for empty text')
        return PathTest(path, label, operator[0].replace("==", "="), _unquote(value))

    def path(self, depth: int) -> Path:
        steps: list[Step] = []
        while True:
            end = self.at
            self.match(_SPACE)
            if self.take(".."):
                steps.append(Descent())
                if not self.sees("["):
                    steps.append(self.field())
            elif self.take("."):
                if not self.sees("["):
                    steps.append(self.field())
            elif self.take("["):
                steps.append(self.filter(depth + 1) if self.take("?") else self.union())
                self.expect("]")
            else:
                self.at = end
                return tuple(steps)

    def field(self) -> Step:
        name = self.match(_NAME)
        if not name:
            self.fail("expected a field name", r"write .name, .a\.b or ['a.b']")
        return Wildcard() if name[0] == "*" else ByKey(_unescape(name[0]))

    def union(self) -> Step:
        if self.sees("]"):  # kubectl reads [] as [0]
            return Slice(0, 1)
        choices = [self.choice()]
        while self.take(","):
            choices.append(self.choice())
        return Union(tuple(choices)) if len(choices) > 1 else choices[0]

    def choice(self) -> Step:
        self.match(_SPACE)
        step: Step
        if self.take("*"):
            step = Wildcard()
        elif quoted := self.match(_QUOTED):
            name = quoted[0][1:-1]
            step = ByKey(_unescape(name), () if "\\" in name else tuple(name.split(".")))
        elif match := self.match(_SLICE):
            start, stop, stride = (None if part is None else int(part) for part in match.groups())
            if stride is not None and stride < 1:
                self.fail("a slice's step must be 1 or more")
            step = Slice(start, stop, stride or 1)
        elif match := self.match(_INDEX):
            step = Slice(int(match[0]), int(match[0]) + 1 or None)
        else:
            self.fail("expected an index, a slice, *, a quoted key or ?(filter)")
        self.match(_SPACE)
        return step

    def filter(self, depth: int) -> Filter:
        if depth > _DEEPEST:
            self.fail(f"filters are nested more than {_DEEPEST} deep", "")
        self.expect("(")
        left = self.operand(depth)
        operator = self.match(_COMPARISON)
        right = self.operand(depth) if operator else ""
        if not isinstance(left, tuple) and not isinstance(right, tuple):
            self.fail("a filter must name a field", 'write [?(@.type=="Ready")]')
        if not self.take(")"):
            self.fail(
                "expected )",
                "a filter is one comparison with ==, !=, <, <=, > or >=; for more, use cel",
            )
        return Filter(left, operator[0], right) if operator else Filter(left)

    def operand(self, depth: int) -> Operand:
        self.match(_SPACE)
        operand: Operand
        if self.take("@") or self.take("$") or self.sees("."):
            operand = self.path(depth)
        elif match := self.match(_QUOTED):
            operand = _STRING_ESCAPE.sub(self.character, match[0][1:-1])
        elif match := self.match(_NUMBER):
            operand = float(match[0]) if match[1] else int(match[0])
        elif match := self.match(_BOOLEAN):
            operand = match[0] == "true"
        else:
            self.fail(
                "expected @.field, quoted text, a number, true or false",
                "the shell may have removed your quotes: put the whole argument in single quotes",
            )
        self.match(_SPACE)
        return operand

    def character(self, escape: re.Match[str]) -> str:
        if not escape[1]:
            self.fail(f"unknown escape {show(escape[0])}", r"write \\ for a backslash")
        return escape[0].encode().decode("unicode_escape")

    def sees(self, *tokens: str) -> bool:
        return self.text.startswith(tokens, self.at)

    def take(self, token: str) -> bool:
        found = self.sees(token)
        self.at += len(token) if found else 0
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def expect(self, token: str) -> None:
        self.match(_SPACE)
        if not self.take(token):
            self.fail(f"expected {token}")

    def fail(self, fault: str, suggestion: str = _USAGE) -> NoReturn:
        # What follows the fault is left out: it may be the value expected of a Secret.
        place = f"after {show(self.text[: self.at][-80:])}" if self.at else "at the start"
        raise BadValue(f"bad JSONPath: {fault} {place}", suggestion)
