"""What one judgement of a wait hands to the next.

A module owns what it remembers: a record type of its own, or one of the three markers below as
a module constant. Each is told apart by identity, so no two modules can collide.
"""

from collections.abc import Hashable, Mapping
from dataclasses import field
from typing import Generic, TypeVar

from ciwait.model.immutable import immutable

T = TypeVar("T")


class FirstValue(Generic[T]):
    """For `Scene.first`: a value that is kept as it was first seen."""


class Stretch:
    """For `Scene.since`: a state that lasts for as long as every judgement finds it."""


class Recurrence(FirstValue[float]):
    """For `Scene.during_run`: something that happens again and again."""


@immutable
class Memory:
    """Only `Scene` reads it. Each key is an owner, and what the entry is about."""

    values: Mapping[tuple[object, Hashable], object] = field(default_factory=dict)
    stretches: Mapping[tuple[Stretch, Hashable], float] = field(default_factory=dict)
    looked: bool = False
