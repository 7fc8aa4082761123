"""CEL over an object's top-level fields. The library is optional, and imported on first use."""

import re
from functools import cache, lru_cache
from typing import Any

from ciwait.expr.cel_outline import outline
from ciwait.expr.time_limit import NEEDS_TOO_MUCH_MEMORY, TooSlow, metered
from ciwait.expr.wording import GaveUp, is_secret, not_set, shorten
from ciwait.model.errors import BadValue
from ciwait.model.shapes import Json

_EXTENSIONS = (
    "bindings",
    "encoders",
    "lists",
    "math",
    "optional",
    "regex",
    "sets",
    "strings",
    "two-var-comprehensions",
)
_LONGEST = 16_384
_DEEPEST = 100  # of the data, which the library converts recursively
_LARGEST = 1e308
_COMPILE_ERROR = re.compile(r"<input>:(\d+):(\d+): (.*)")
_STATUS_CODE = re.compile(r"^[A-Z_]+: | \[[A-Z_]+\]$| \(in container ''\)")
_HINTS = {
    r"undeclared reference to '[A-Z]": "text needs quotes, and booleans are true and false",
    r"undeclared reference to '(self|object)\b": "start from a top-level field: status.phase",
}
_OUT_OF_ITERATIONS = "Iteration budget exceeded"
_ABSENT = re.compile(r'(?:Key not found in map|No value with name) ?:? "?([^"]*)"?')


def check_cel(text: str) -> None:
    _compile(text)
    for pattern in outline(text).patterns:
        answer = eval_cel(f"''.matches({pattern})", {})
        if isinstance(answer, str) and answer.startswith("invalid regular expression"):
            raise BadValue(f"bad CEL: {answer}")


def eval_cel(text: str, raw: Json) -> bool | str:
    """The expression's answer, or why it has none yet."""
    return metered(cel_name(text), lambda: _answer(text, raw), can_stall="(" in text)


def cel_forbids(text: str, raw: Json) -> bool:
    """For an expression that stands in the way of a pass, where giving up must not mean no."""
    answer = eval_cel(text, raw)
    if isinstance(answer, GaveUp):
        raise TooSlow(cel_name(text))
    return answer is True


@lru_cache(maxsize=1024)
def cel_name(text: str) -> str:
    return f"the CEL expression {shorten(' '.join(text.split()), 300)}"


def _answer(text: str, raw: Json) -> bool | str:
    try:
        program = _compile(text)
    except BadValue as error:
        return str(error)
    try:
        data = {
            variable: _convertible(raw[field], 0)
            for variable, field in outline(text).variables.items()
            if raw.get(field) is not None
        }
        result = program.eval(data=data)
        sort = result.type().name()
        # The library returns its errors as values, and they are truthy.
        if sort == "BOOL":
            return bool(result.value())
        if sort != "ERROR":
            return f"the result is {_type_name(sort)}, not true or false"
        fault = str(result.value())
    except (RuntimeError, ValueError) as error:
        fault = str(error)
    except MemoryError:
        raise TooSlow(cel_name(text), NEEDS_TOO_MUCH_MEMORY) from None
    if _tidy(fault).startswith(_OUT_OF_ITERATIONS):
        return GaveUp(f"{cel_name(text)} is too slow: {_OUT_OF_ITERATIONS}")
    if is_secret(raw):
        return "no answer yet"  # an error can quote a value
    if absent := _ABSENT.search(fault):
        return not_set(shorten(outline(text).variables.get(absent[1], absent[1])))
    return _tidy(fault)


@cache
def _library() -> Any:
    try:
        from cel_expr_python import cel
    except ImportError as error:
        raise BadValue(
            "CEL needs ciwait's cel extra, which is not installed",
            "run pip install '.[cel]' in a clone, or "
            "pip install 'ciwait[cel] @ git+https://github.com/OWNER/ciwait'",
        ) from error
    return cel


@lru_cache(maxsize=256)
def _environment(variables: frozenset[str]) -> Any:
    cel = _library()
    extensions = ", ".join(f"{{name: {name}}}" for name in _EXTENSIONS)
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(f"extensions: [{extensions}]"),
        variables=dict.fromkeys(variables, cel.Type.DYN),
    )


@lru_cache(maxsize=1024)
def _compile(text: str) -> Any:
    if not text.strip():
        raise BadValue("the CEL expression is empty")
    if len(text) > _LONGEST:
        raise BadValue(f"the CEL expression is longer than {_LONGEST} characters")
    if _utf8(text) != text:
        raise BadValue("the CEL expression has a NUL or is not valid UTF-8")
    names = outline(text)
    try:
        program = _environment(frozenset(names.variables)).compile(names.source)
    except RuntimeError as error:
        raise _compile_error(str(error)) from None
    sort = program.return_type().name()
    if sort not in ("BOOL", "DYN"):
        raise BadValue(
            f"the CEL expression gives {_type_name(sort)}, not true or false",
            "compare it with something",
        )
    return program


def _compile_error(report: str) -> BadValue:
    first = _COMPILE_ERROR.search(report)
    if not first:
        return BadValue(f"bad CEL: {_tidy(report)}")
    line = f"line {first[1]}, " if first[1] != "1" else ""
    hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, first[3])), "")
    return BadValue(f"bad CEL at {line}column {first[2]}: {_tidy(first[3])}", hint)


def _tidy(message: str) -> str:
    return shorten(_STATUS_CODE.sub("", message.partition("\n")[0]), 200)


def _type_name(name: str) -> str:
    return f"of type {name.partition('<')[0].lower()}"


def _utf8(text: str) -> str:
    """The library refuses lone surrogates, and silently cuts text at a NUL."""
    return text.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")


def _convertible(value: object, depth: int) -> object:
    """One value that the library cannot take would spoil the whole top-level field.

    A null field is dropped, or `status.phase != "Failed"` would hold before there is a phase.
    """
    if depth > _DEEPEST:
        raise ValueError(f"the object is nested more than {_DEEPEST} deep")
    if isinstance(value, dict):
        return {
            _utf8(str(key)): _convertible(item, depth + 1)
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [_convertible(item, depth + 1) for item in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return float(max(-_LARGEST, min(value, _LARGEST)))
    return value if isinstance(value, int | float | None) else _utf8(str(value))
