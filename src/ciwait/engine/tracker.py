"""The state of one wait, when it is judged again, and what the reports are told of it."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from ciwait.cache.cluster import Cluster
from ciwait.cache.subscription import Subscription
from ciwait.engine.goals.goal import Goal
from ciwait.engine.phase import Life
from ciwait.expr.time_limit import TooSlow
from ciwait.model.assessment import DELETED, Assessment, Fault, Finding
from ciwait.model.kinds import Query
from ciwait.model.plan import Wait
from ciwait.model.records import Diagnosis, Progress, SavedFile, Shipped, WaitResult
from ciwait.rules.app_checks.answers import values_seen
from ciwait.rules.diagnosis.roles import roles_for
from ciwait.rules.policy.deadlines import Presence
from ciwait.rules.policy.patience import Names
from ciwait.rules.scene import Memory


@dataclass(slots=True)
class Judgement:
    """The latest. Changed by `judge.py`."""

    wait: Wait  # with a live object's annotations applied
    assessment: Assessment | None = None
    loading: bool = True  # the assessment, if any, is about an older state
    memory: Memory = field(default_factory=Memory)
    subscriptions: set[Subscription[Any]] = field(default_factory=set)
    presence: Presence = field(default_factory=Presence)
    awaits_rollout: bool = False  # it asked whether the run's workloads have rolled out
    at: float = 0
    timer: float = -inf  # it rests on this moment having passed
    wake_at: float = inf
    shipped: Shipped | None = None  # its object may be gone by the end
    last_faults: Sequence[tuple[Finding, Fault]] = ()  # their pods may be gone by the end


@dataclass(slots=True)
class Outlook:
    """How it stands while it is open. Changed by `lifecycle.py` and `wait_end.py`."""

    message: str = "not read yet"
    output: Sequence[str] = ()  # that came with an error, such as a login plugin's stderr
    limit: float = inf  # when it times out, as things stand
    put_off_for: Names | None = None


@dataclass(slots=True, eq=False)
class Tracker:
    order: int
    goal: Goal
    cluster: Cluster
    life: Life
    latest: Judgement
    touched: set["Tracker"]  # the run's waits that are to be judged again
    outlook: Outlook = field(default_factory=Outlook)
    was_denied: bool = False
    diagnoses: tuple[Diagnosis, ...] = ()
    evidence: tuple[SavedFile, ...] = ()
    warnings: list[str] = field(default_factory=list)
    timeline: list[Progress] = field(default_factory=list)

    @property
    def wait(self) -> Wait:
        return self.latest.wait

    @property
    def assessment(self) -> Assessment | None:
        return self.latest.assessment

    @property
    def loading(self) -> bool:
        return self.latest.loading

    def touch(self) -> None:
        if not self.life.is_over:
            self.touched.add(self)

    def deny(self, query: Query) -> None:
        self.was_denied = True
        self.cluster.denied.add(Query(query.kind, query.namespace))

    def server_time(self, at: float) -> float:
        return self.cluster.api.server_start + at


class Timers:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Tracker]] = []
        self._soonest: dict[Tracker, float] = {}
        self._count = 0  # breaks ties, since trackers have no order

    @property
    def next(self) -> float:
        return self._heap[0][0] if self._heap else inf

    def set(self, tracker: Tracker, at: float) -> None:
        if at < self._soonest.get(tracker, inf):
            self._soonest[tracker] = at
            self._count += 1
            heapq.heappush(self._heap, (at, self._count, tracker))

    def touch_those_due(self, now: float) -> None:
        while self.next <= now:
            at, _, tracker = heapq.heappop(self._heap)
            if self._soonest.get(tracker) == at:
                del self._soonest[tracker]
                tracker.touch()


def wait_result(tracker: Tracker, now: float) -> WaitResult:
    wait, query, life = tracker.wait, tracker.goal.query, tracker.life
    return WaitResult(
        name=wait.name,
        status=life.status,
        message=tracker.outlook.message,
        kind=query.kind.name if query else wait.resource.kind,
        object_name=wait.resource.name,
        namespace=(query.namespace or None) if query else wait.namespace,
        context=tracker.cluster.context or None,
        location=wait.location,
        blocking=wait.blocking,
        started=life.began_at,
        ended=now if life.is_open else life.ended_at,
        diagnoses=_diagnoses_with_roles(tracker),
        warnings=tuple(tracker.warnings),
        notes=tracker.assessment.notes if tracker.assessment else (),
        evidence=tracker.evidence,
        timeline=tuple(tracker.timeline),
        values=_values(tracker),
        shipped=Shipped("deleted")
        if tracker.outlook.message == DELETED
        else tracker.latest.shipped,
    )


def _values(tracker: Tracker) -> tuple[object, ...]:
    wait, query, assessment = tracker.wait, tracker.goal.query, tracker.assessment
    if assessment is None or not (wait.checks or assessment.http_values):
        return ()
    try:
        return values_seen(assessment, wait, query.kind if query else None)
    except TooSlow:  # the reports are due
        return ()


def _diagnoses_with_roles(tracker: Tracker) -> tuple[Diagnosis, ...]:
    """The role is for the whole run, so that applying one of them is enough."""
    if not tracker.was_denied or not tracker.diagnoses:
        return tracker.diagnoses
    first, *others = tracker.diagnoses
    details = (*first.details[:-1], *roles_for(tracker.cluster.denied), *first.details[-1:])
    return (replace(first, details=details), *others)
