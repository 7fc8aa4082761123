"""All that a rule may look at: the cluster's state, the time, and what it noted last time.

A module owns what it remembers: a record type of its own, or one of the three markers below as
a module constant. Each is told apart by identity, so no two modules can collide.
"""

from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Generic, NamedTuple, TypeVar, cast

from ciwait.model.kinds import EVENT, Kind, Query, StatusSchema
from ciwait.model.objects import Obj
from ciwait.model.plan import KindRule, Wait
from ciwait.model.pods import DeadRun, Event, Pod, Signature
from ciwait.model.questions import Question

T = TypeVar("T")


class FirstValue(Generic[T]):
    """For `Scene.first`: a value that is kept as it was first seen."""


class Stretch:
    """For `Scene.since`: a state that lasts for as long as every judgement finds it."""


class Recurrence(FirstValue[float]):
    """For `Scene.during_run`: something that happens again and again."""


@dataclass(frozen=True, slots=True)
class Memory:
    """Only `Scene` reads it. Each key is an owner, and what the entry is about."""

    values: Mapping[tuple[object, Hashable], object] = field(default_factory=dict)
    stretches: Mapping[tuple[Stretch, Hashable], float] = field(default_factory=dict)
    looked: bool = False


# The routine events of a rollout, which outnumber the telling ones many times over.
_ROUTINE = ("Scheduled", "Pulled", "Created", "Started", "SuccessfulCreate", "SuccessfulDelete")
_TELLING = ",".join(f"reason!={reason}" for reason in _ROUTINE)


class Snapshot:
    """One cluster at one moment. An answer of None means that it may not be read.

    What has not been read yet answers as empty and sets `loading`. The caller then drops the
    judgement, and makes it again once the answer is in. This base reads nothing.
    """

    loading = False

    def find(self, query: Query) -> Sequence[Obj] | None:
        return None

    def find_if_allowed(self, query: Query) -> Sequence[Obj] | None:
        """As `find`, for what is not worth a word if it is denied."""
        return None

    def at_hand(self, kinds: Callable[[Kind], bool], namespace: str, name: str = "") -> list[Obj]:
        """Those that the run reads anyway. It makes no request."""
        return []

    def departed(self, query: Query) -> Sequence[Obj]:
        """Jobs and bare pods that finished, and were then deleted during the run."""
        return ()

    def events(self, query: Query, uid: str) -> Sequence[Event] | None:
        return None

    def is_overdue(self, query: Query) -> bool:
        """For evidence that a pass rests on. It gets longer to answer: has even that run out?"""
        return False

    def unready_pods(self, namespace: str) -> Sequence[Pod] | None:
        """Those with an owner."""
        return None

    def signature(self, run: DeadRun) -> Signature:
        """It does not set `loading`, since a log may take long: the answer is then `PENDING`."""
        return Signature.NO_LOG

    def kind_of(self, group: str, name: str) -> Kind | None:
        return None

    def status_schema(self, kind: Kind) -> StatusSchema | None:
        return None

    def answer(self, question: Question[T]) -> T | None:
        """An app's latest, if any. This never sets `loading`: a slow app is not a slow cluster."""
        return None

    def ask(self, question: Question[T], *, linger: bool = False) -> None:
        """Unless that is under way. `linger`: the answer may wait until there is news."""


SETTLING = 2  # between two steps of a script, or until a watch shows the last


class Action(NamedTuple):
    """What a deploy last did to an object."""

    verb: str  # kubectl's or Helm's subcommand
    is_deletion: bool


@dataclass(frozen=True, slots=True)
class DeployFacts:
    """What `run` or `--since` knows of the deploy, in one cluster."""

    began: float
    has_baseline: bool  # the run was there before it
    is_recorded: bool  # so what it deleted is known
    ended: float  # infinite while the command runs
    may_take_more_steps: bool  # a script is still running
    has_changed_anything: bool
    action: Callable[[Kind, str, str], Action | None]  # by kind, namespace and name
    changed_services: Callable[[str], Sequence[str]]  # or removed ones, by namespace
    old_pods: Mapping[str, tuple[Pod, ...]]  # by workload's uid, as seen before its wait began


@dataclass(frozen=True, slots=True)
class RunFacts:
    """What a rule may know of the run around its wait. `Scene`'s methods explain each."""

    started: float = 0
    rules: Sequence[KindRule] = ()
    rolled_out_at: float | None = -inf
    excused: Container[tuple[str, str]] = ()  # by namespace and `Kind/name`
    deploy: DeployFacts | None = None
    deadline_after: Callable[[float], float] = lambda timeout: timeout


class Scene:
    """Scratch space for one judgement. Times are Unix time on the API server's clock."""

    def __init__(
        self, snapshot: Snapshot, now: float, run: RunFacts, before: Memory | None = None
    ) -> None:
        self.snapshot = snapshot
        self.now = now
        self.started = run.started
        self.rules, self.deploy = run.rules, run.deploy
        self._run = run
        self._before = before or Memory()
        self._values = dict(self._before.values)
        self._stretches: dict[tuple[Stretch, Hashable], float] = {}
        self.awaits_rollout = False
        self.wake_at = inf  # when time alone may change the verdict
        self.timer = -inf  # the latest timer that the verdict rests on

    @property
    def first_look(self) -> bool:
        return not self._before.looked

    def memory(self) -> Memory:
        return Memory(self._values, self._stretches, looked=True)

    def recall(self, record_type: type[T], about: Hashable = None) -> T | None:
        return cast("T | None", self._values.get((record_type, about)))

    def remember(self, record: object, about: Hashable = None) -> None:
        """The record must never be changed in place: this judgement may yet be dropped."""
        self._values[type(record), about] = record

    def first(self, marker: FirstValue[T], about: Hashable, value: T) -> T:
        """The value that was first given during the run."""
        return cast("T", self._values.setdefault((marker, about), value))

    def since(self, marker: Stretch, about: Hashable = None) -> float:
        """Since when every judgement has asked this."""
        key = (marker, about)
        return self._stretches.setdefault(key, self._before.stretches.get(key, self.now))

    def during_run(self, marker: Recurrence, about: Hashable, latest: float, count: float) -> bool:
        """Has something that recurs happened during the run? `count` grows each time it does."""
        # Timestamps are cut to the second, so one that the first look lacked may seem earlier.
        is_news = not self.first_look and latest + 1 > self.started
        before = self.first(marker, about, -inf if is_news else count)
        return count > before or latest >= self.started

    def rolled_out_at(self) -> float | None:
        """Since when the run's workloads, Jobs and custom resources have all passed, if they have.

        A wait that asks counts as rolled out itself, so it asks only once its own pods are ready.
        """
        self.awaits_rollout = True
        at = self._run.rolled_out_at
        return None if at is None else max(at, self.started)

    def is_excused(self, obj: Obj) -> bool:
        """Is its own wait skipped, not blocking, or content with `min-ready`?"""
        return (obj.namespace, obj.ref) in self._run.excused

    def deadline(self, wait: Wait) -> float:
        """A timeout counts from the deploy's end, which may be during the run."""
        return self.started + self._run.deadline_after(wait.timeout)

    def reached(self, moment: float) -> bool:
        if self.now < moment:
            self.wake_at = min(self.wake_at, moment)
            return False
        self.timer = max(self.timer, moment)
        return True

    def get(self, kind: Kind, namespace: str, name: str) -> Obj | None:
        found = self.snapshot.find(Query(kind, namespace if kind.namespaced else "", name))
        return found[0] if found else None

    def events(self, obj: Obj, *, routine: bool = False) -> Sequence[Event] | None:
        query = Query(EVENT, obj.namespace or "default", fields="" if routine else _TELLING)
        return self.snapshot.events(query, obj.uid)

    def events_are_overdue(self, obj: Obj) -> bool:
        return self.snapshot.is_overdue(Query(EVENT, obj.namespace, fields=_TELLING, about=obj.uid))


class NoCluster(Snapshot):
    """The snapshot for judging saved objects."""
