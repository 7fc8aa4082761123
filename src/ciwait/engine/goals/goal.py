"""What a wait is for. A goal gives an assessment, and may add waits of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Protocol

from ciwait.cache.cluster import Cluster
from ciwait.cache.snapshot import ClusterSnapshot
from ciwait.cache.subscription import Listener
from ciwait.engine.phase import Life
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.errors import ApiError, ClusterError, status_of
from ciwait.model.kinds import Query
from ciwait.model.plan import SecretValues, Wait
from ciwait.model.records import Detail
from ciwait.rules.scene import Scene

DONE = Assessment("ready", "")


WATCHING = Assessment("waiting", "watching the cluster until the command ends")


@dataclass(frozen=True, slots=True)
class Look:
    """All that one judgement of a goal may use."""

    cluster: Cluster
    listener: Listener  # touch it to have the goal judged again
    snapshot: ClusterSnapshot
    scene: Scene
    now: float
    has_appeared: bool
    warn: Callable[[str], None]
    add_wait: "AddWait"
    hide: Callable[[SecretValues], None]  # from every output, from now on


class Goal(Protocol):
    query: Query | None = None  # what it is about, once that is known
    kind_lost_at: float = -inf  # when the cluster stopped serving that
    given_up_at: float = inf  # when the deploy tool was seen to have given up on its object
    advice: tuple[Detail, ...] = ()  # for a diagnosis, if it has no `query`; `next` comes last
    only_adds_waits: bool = False
    is_quiet: bool = False  # it is reported only if it does not pass, or has a warning
    follows_the_command: bool = False  # it is judged again at each news of a recorded call
    may_interrupt: bool = True  # its failure is known to be the command's doing

    def assess(self, look: Look) -> Assessment | None:
        """None: there is more to read first."""

    def depends_on(self, query: Query) -> bool:
        """If this read is refused, is that the wait's end?"""


GoalOf = Callable[[Wait], Goal]


class AddWait(Protocol):
    def __call__(self, wait: Wait, goal_of: GoalOf | None, cluster: Cluster) -> Life:
        """It gets a name that no other wait has, and by default the goal of a planned wait."""


def refusal(error: Exception, forbidden: str) -> Assessment:
    if not isinstance(error, ClusterError):
        raise error
    if status_of(error) == 403:
        return Assessment("denied", f"{forbidden}: {error}", Cause.FORBIDDEN)
    if not isinstance(error, ApiError):
        return Assessment("denied", str(error), Cause.CREDENTIALS)
    if error.status == 401:
        message = f"the server rejects the credentials: {error}"
        return Assessment("denied", message, Cause.CREDENTIALS)
    message = f"the server answered {error.status}: {error}"
    return Assessment("denied", message, Cause.REQUEST_REFUSED)
