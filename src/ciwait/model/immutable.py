"""`@immutable`: a frozen dataclass that costs a quarter as much to define.

`dataclass(frozen=True)` compiles six methods for each class, which was a fifth of a passing run.
Here only `__init__` is compiled, and it is mypy that refuses an assignment.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works one out, slowly
    made: Any = dataclass(repr=False, eq=False, slots=True)(cls)
    compared = (each.name for each in fields(made) if each.compare)
    key: Callable[[object], object] = attrgetter("__class__", *compared)
    made.__eq__ = lambda self, other: type(other) is type(self) and key(self) == key(other)
    made.__hash__ = lambda self: hash(key(self))
    made.__repr__ = _repr
    result: type[T] = made
    return result


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
