"""What a read reports to the loop. Times are seconds since the run's start."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from ciwait.model.errors import ClusterError
from ciwait.model.immutable import immutable
from ciwait.model.objects import Obj


class Verbs(StrEnum):
    WATCH = "watch"
    LIST_AND_WATCH = "list and watch"


@immutable
class Loaded:
    value: Any
    began: float  # the value is at least this recent


@immutable
class Changed:
    changes: Sequence[tuple[str, Obj]]


@immutable
class Trouble:
    """It will be tried again."""

    error: ClusterError


@immutable
class Resumed:
    """A watch is open again after trouble, and may still be catching up."""


@immutable
class Watching:
    """A watch has been opened."""


@immutable
class Polling:
    """These verbs were denied or do not work, so it polls."""

    verbs: Verbs
    denied: bool = True


@immutable
class Refused:
    """It will not be tried again."""

    error: Exception


@immutable
class Printed:
    """Lines from a followed container."""

    lines: tuple[str, ...]


Update = Loaded | Changed | Printed | Trouble | Resumed | Watching | Polling | Refused
