"""Puts a check to an object, behind the generation guard."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ciwait.expr.cel import cel_name, eval_cel
from ciwait.expr.cel_outline import outline
from ciwait.expr.checks import split_condition
from ciwait.expr.generation import staleness
from ciwait.expr.jsonpath import ByKey, Descent, Path, PathTest, Wildcard, parse_jsonpath
from ciwait.expr.jsonpath_search import Found, NoAnswer, TooManyVisits, search
from ciwait.expr.time_limit import TooSlow, metered
from ciwait.expr.wording import GaveUp, NotSet, is_secret, listing, not_set, shorten, show, show_all
from ciwait.model.objects import Condition, Obj, read_conditions
from ciwait.model.plan import Check
from ciwait.model.shapes import as_maps, dig

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_EVERY_CONDITION = (Descent(), ByKey("conditions"), Wildcard())


class Evaluation(NamedTuple):
    holds: bool
    seen: str
    stale: bool = False


def evaluate(
    check: Check, obj: Obj, *, check_generation: bool = True, any_match: bool = False
) -> Evaluation:
    """A JSONPath with several matches needs them all, or for `fail-on` just `any_match`.

    To `fail-on`, an expression that gives up must not be a no, so there it raises `TooSlow`.
    """
    if check.language == "condition":
        evaluation, read = _condition(check, obj)
    elif check.language == "jsonpath":
        evaluation, read = _jsonpath(parse_jsonpath(check.text), obj, any_match)
    else:
        evaluation, read = _cel(check.text, obj, any_match)
    for condition in read if check_generation else ():
        if why := staleness(obj, condition):
            return Evaluation(False, f"{why} ({evaluation.seen})", stale=True)
    return evaluation


# What a check read, for the guard: conditions, and None for the status as a whole.
_Read = Iterable[Condition | None]


def _condition(check: Check, obj: Obj) -> tuple[Evaluation, _Read]:
    type_, value = split_condition(check)
    condition = obj.condition(type_)
    if condition is None:
        others = list(dict.fromkeys(shorten(item.type) for item in obj.conditions if item.type))
        there = f"it has {listing(others)}" if others else "it has no conditions"
        return Evaluation(False, f"no {type_} condition yet; {there}"), [None]
    holds = condition.status.lower() == value.lower()
    return Evaluation(holds, shorten(" ".join(str(condition).split()), 500)), [condition]


def _jsonpath(query: PathTest, obj: Obj, any_match: bool) -> tuple[Evaluation, _Read]:
    def work() -> tuple[Evaluation, _Read]:
        try:
            read = _read_by(query.path, obj)
        except NoAnswer as error:
            return _unanswered(query, error, any_match), []
        return _compare(query, obj.raw, any_match, is_secret(obj.raw)), read

    return metered(_name(query), work)


def evaluate_path(
    query: PathTest, document: object, *, any_match: bool = False, secret: bool = False
) -> Evaluation:
    return metered(_name(query), lambda: _compare(query, document, any_match, secret))


def _name(query: PathTest) -> str:
    return f"the JSONPath {shorten(query.label, 300)}"


def _unanswered(query: PathTest, error: NoAnswer, is_fail_on: bool) -> Evaluation:
    if is_fail_on and isinstance(error, TooManyVisits):
        raise TooSlow(_name(query))
    return Evaluation(False, f"{query.label} {error}")


def _compare(query: PathTest, document: object, any_match: bool, secret: bool) -> Evaluation:
    try:
        found = search(query.path, document)
    except NoAnswer as error:
        return _unanswered(query, error, any_match)
    fits = [_satisfies(query, value) for value in found.values]
    holds = any(fits) if any_match else bool(fits) and all(fits) and not found.gaps
    if found.values and secret:
        seen = "is as wanted" if holds else "is set, but not as wanted"
    else:
        seen = _describe(found) + ("" if holds or secret else _wanted(query, found))
    return Evaluation(holds, f"{query.label} {seen}")


def values_at(query: PathTest, document: object) -> list[object]:
    return metered(_name(query), lambda: _values(query.path, document))


def _values(path: Path, document: object) -> list[object]:
    try:
        return search(path, document).values
    except NoAnswer:
        return []


def _satisfies(query: PathTest, value: object) -> bool:
    if not query.operator:
        return True
    if isinstance(value, dict | list):
        return False
    if isinstance(value, bool):
        equal = query.value.lower() == str(value).lower()
    elif isinstance(value, int | float) and (number := _NUMBER.fullmatch(query.value)):
        equal = value == (float(query.value) if number[1] or number[2] else int(query.value))
    else:
        equal = str(value).strip() == query.value
    return equal == (query.operator == "=")


def _describe(found: Found) -> str:
    if not found.values:
        return "is not set"
    gaps = f", and not set in {found.gaps} more" if found.gaps else ""
    return f"is {show_all(found.values)}{gaps}"


def _wanted(query: PathTest, found: Found) -> str:
    if not query.operator:
        return ""
    if any(isinstance(value, dict | list) for value in found.values):
        return ", but only text, numbers and booleans can be compared"
    bare = found.values and not isinstance(found.values[0], str)
    value = shorten(query.value) if bare else show(query.value)
    return f", want {value}" if query.operator == "=" else f", want anything but {value}"


def _read_by(path: Path, obj: Obj) -> _Read:
    first = path[0]
    reads_status = isinstance(first, Descent) or search((first,), {"status": {}}).values
    nested = isinstance(first, ByKey) and first.nested[:1] == ("status",)
    if not (reads_status or nested):
        return []
    # Conditions can be nested: a Gateway API route has a list for each parent.
    for index, step in enumerate(path[:-1]):
        if isinstance(step, ByKey) and step.name == "conditions":
            return read_conditions(search(path[: index + 2], obj.raw).values) or [None]
    return [None]


def _cel(text: str, obj: Obj, is_fail_on: bool) -> tuple[Evaluation, _Read]:
    answer, names = eval_cel(text, obj.raw), outline(text)
    if is_fail_on and isinstance(answer, GaveUp):
        raise TooSlow(cel_name(text))
    values = [] if is_secret(obj.raw) else [_cel_value(*path, obj) for path in names.paths.items()]
    verdict = answer if isinstance(answer, str) else f"the expression is {str(answer).lower()}"
    # "phase is not set" adds nothing to "status.phase is not set".
    repeats = isinstance(verdict, NotSet) and any(isinstance(value, NotSet) for value in values)
    parts = [] if repeats else [verdict]
    if values:
        parts.append(listing(values))
    evaluation = Evaluation(answer is True, ": ".join(parts))
    if "status" not in names.variables:
        return evaluation, []
    try:
        conditions = read_conditions(search(_EVERY_CONDITION, obj.status).values)
    except NoAnswer:
        conditions = obj.conditions
    return evaluation, [None, *(item for item in conditions if item.type in names.strings)]


def _cel_value(label: str, keys: tuple[str | int, ...], obj: Obj) -> str:
    value: object = obj.raw
    for key in keys:
        if isinstance(key, str):
            value = dig(value, key)
        else:
            value = value[key] if isinstance(value, list) and key < len(value) else None
    if value is None:
        return not_set(label)
    if keys[-1] == "conditions" and as_maps(value):
        states = [shorten(f"{item.type}={item.status}") for item in read_conditions(value)]
        return f"{label} is [{listing(states)}]"
    return f"{label} is {show(value)}"
