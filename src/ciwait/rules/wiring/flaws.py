"""What a relation between objects can be found to be."""

from typing import NamedTuple

from ciwait.model.causes import Cause
from ciwait.model.kinds import Kind, Query
from ciwait.model.pods import Pod
from ciwait.model.text import names_instead
from ciwait.rules.scene import Scene


class Breakage(NamedTuple):
    """Clear evidence. It holds the wait, and fails it once nothing in the run can mend it."""

    cause: Cause
    headline: str  # follows the object's name
    both_sides: str
    evidence: tuple[str, ...] = ()
    grace: float | None = None  # None: the cause's
    is_due: bool = False  # it has had its time already
    pod: Pod | None = None  # one that has it, and the container whose log tells most
    container: str = ""
    quoted: tuple[str, ...] = ()
    is_linked: bool = False  # it names what the deploy changed


class Oddity(NamedTuple):
    """Worth a warning, and no more."""

    text: str
    may_be_mended: bool = True  # by a workload or an operator that is still starting


class Shortfall(NamedTuple):
    """It holds the wait, and is expected to end by itself."""

    text: str
    cause: Cause


class Unchecked(NamedTuple):
    """A check that could not be made, and why."""

    text: str


Flaw = Breakage | Oddity | Shortfall | Unchecked


def is_known_missing(kind: Kind, namespace: str, name: str, scene: Scene) -> bool:
    """For a check that only warns, which is not worth asking for a wider role."""
    found = scene.snapshot.find_if_allowed(Query(kind, namespace, name))
    return found is not None and not found


def other_names(kind: Kind, namespace: str, missing: str, scene: Scene) -> list[str]:
    neighbours = scene.snapshot.find_if_allowed(Query(kind, namespace)) or ()
    return names_instead(missing, [obj.name for obj in neighbours])
