"""`@immutable`: a frozen dataclass that costs far less to define.

`dataclass(frozen=True)` compiles six methods for each class, which would be a fifth of a passing
run. Here only `__init__` is compiled, on first use, and it is mypy that refuses an assignment.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works one out, slowly
    made: Any = dataclass(init=False, repr=False, eq=False, slots=True)(cls)

    def first_init(self: object, /, *args: object, **keywords: object) -> None:
        made.__init__ = _compiled_init(made)
        made.__init__(self, *args, **keywords)

    made.__init__ = first_init
    compared = (each.name for each in fields(made) if each.compare)
    key: Callable[[object], object] = attrgetter("__class__", *compared)
    made.__eq__ = lambda self, other: type(other) is type(self) and key(self) == key(other)
    made.__hash__ = lambda self: hash(key(self))
    made.__repr__ = _repr
    result: type[T] = made
    return result


def _compiled_init(made: Any) -> Any:
    """A subclass that adds nothing gets the `__init__` that the class itself would."""
    subclass: Any = type(made.__name__, (made,), {"__doc__": made.__doc__, "__slots__": ()})
    return dataclass(repr=False, eq=False)(subclass).__init__


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
