"""Find the values that a parsed JSONPath names."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ciwait.expr.jsonpath import (
    ByKey,
    Descent,
    Filter,
    Operand,
    Path,
    Slice,
    Step,
    Union,
    Wildcard,
)
from ciwait.model.shapes import dig

# Chained unions and descents multiply. One pass over the largest object etcd holds fits in this.
_MOST_VISITS = 500_000
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SORTS = {str: "text", bool: "a boolean", int: "a number", float: "a number", list: "a list"}


class NoAnswer(Exception):
    """The path cannot be followed through this object. The text holds none of its values."""


class TooManyVisits(NoAnswer):
    pass


class Found(NamedTuple):
    values: list[object]  # never null
    # Branches that ended early, such as the one container in `[*].started` without that field.
    gaps: int


def search(path: Path, root: object) -> Found:
    return _Search().follow(path, root)


class _Search:
    def __init__(self) -> None:
        self.visits = 0

    def follow(self, path: Path, root: object) -> Found:
        values, gaps = [root], 0
        searching = False  # after `..`, most places are expected to lack the field
        for step in path:
            reached: list[object] = []
            for value in values:
                children = self.children(step, value)
                self.spend(len(children) + 1)
                present = [child for child in children if child is not None]
                gaps += 0 if searching else len(children) - len(present)
                reached += present
            values, searching = reached, isinstance(step, Descent)
        return Found(values, gaps)

    def spend(self, visits: int) -> None:
        self.visits += visits
        if self.visits > _MOST_VISITS:
            raise TooManyVisits(f"visits more than {_MOST_VISITS} values")

    def children(self, step: Step, value: object) -> list[object]:
        """None stands for a child that was asked for and is not there."""
        match step:
            case ByKey(name, nested):
                child = dig(value, name)
                self.spend(len(nested))
                return [dig(value, *nested) if child is None and nested else child]
            case Slice():
                return _slice(step, value)
            case Wildcard():
                return _members(value) or [None]
            case Descent():
                return self.descendants(value)
            case Union(choices):
                return self.union(choices, value)
            case Filter():
                items = value if isinstance(value, list) else []
                return [item for item in items if self.passes(step, item)] or [None]

    def union(self, choices: Path, value: object) -> list[object]:
        found: list[object] = []
        for choice in choices:
            children = self.children(choice, value)
            self.spend(len(children))
            found += children
        return found

    def descendants(self, value: object) -> list[object]:
        found, pending = [], [value]
        while pending:
            item = pending.pop()
            if members := _members(item):
                self.spend(len(members))
                found.append(item)
                pending += reversed(members)
        return found or [None]

    def passes(self, test: Filter, item: object) -> bool:
        self.spend(1)
        lefts = self.operand(test.left, item)
        if not test.operator:
            return bool(lefts)
        rights = self.operand(test.right, item)
        if not lefts or not rights:
            return False
        if len(lefts) > 1 or len(rights) > 1:
            raise NoAnswer("has a filter that compares several values at once")
        left, right = (_SORTS.get(type(side[0]), "a mapping") for side in (lefts, rights))
        if left == right and left not in ("a list", "a mapping"):
            return _COMPARISONS[test.operator](lefts[0], rights[0])
        if left != right and test.operator == "==":
            return False  # some fields, such as targetPort, are a number here and text there
        raise NoAnswer(f"has a filter that compares {left} with {right}")

    def operand(self, operand: Operand, item: object) -> list[object]:
        return self.follow(operand, item).values if isinstance(operand, tuple) else [operand]


def _members(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _slice(step: Slice, value: object) -> list[object]:
    if not isinstance(value, list):
        return [None]
    # `[0:3]` of two items asks for a third, which may be yet to come.
    short = max(abs(step.start or 0), abs(step.stop or 0)) > len(value)
    return (value[step.start : step.stop : step.step] + [None] * short) or [None]
