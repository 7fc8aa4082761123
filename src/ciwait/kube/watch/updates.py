"""What a read reports to the loop. Times are seconds since the run's start."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from ciwait.model.errors import ClusterError
from ciwait.model.objects import Obj


class Verbs(StrEnum):
    WATCH = "watch"
    LIST_AND_WATCH = "list and watch"


@dataclass(frozen=True, slots=True)
class Loaded:
    value: Any
    began: float  # the value is at least this recent


@dataclass(frozen=True, slots=True)
class Changed:
    changes: Sequence[tuple[str, Obj]]


@dataclass(frozen=True, slots=True)
class Trouble:
    """It will be tried again."""

    error: ClusterError


@dataclass(frozen=True, slots=True)
class Resumed:
    """A watch is open again after trouble, and may still be catching up."""


@dataclass(frozen=True, slots=True)
class Watching:
    """A watch has been opened."""


@dataclass(frozen=True, slots=True)
class Polling:
    """These verbs were denied or do not work, so it polls."""

    verbs: Verbs
    denied: bool = True


@dataclass(frozen=True, slots=True)
class Refused:
    """It will not be tried again."""

    error: Exception


@dataclass(frozen=True, slots=True)
class Printed:
    """Lines from a followed container."""

    lines: tuple[str, ...]


Update = Loaded | Changed | Printed | Trouble | Resumed | Watching | Polling | Refused
