"""What a rule says about one object."""

from typing import Literal

from ciwait.model.causes import Cause
from ciwait.model.immutable import immutable

# The whole message for an object of which no more was asked. Reports count these together.
IT_EXISTS = "exists"


@immutable
class Verdict:
    state: Literal["ready", "waiting", "failed"]
    message: str
    cause: Cause | None = None  # why it failed or is held, where there is more to say
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    final: bool = False  # ready for good: the object ran to completion


def ready(message: str, *, note: str = "", warning: str = "", final: bool = False) -> Verdict:
    notes, warnings = (note,) if note else (), (warning,) if warning else ()
    return Verdict("ready", message, notes=notes, warnings=warnings, final=final)


def waiting(message: str, cause: Cause | None = None) -> Verdict:
    return Verdict("waiting", message, cause)


def failed(message: str, cause: Cause = Cause.RESOURCE_FAILED) -> Verdict:
    return Verdict("failed", message, cause)
