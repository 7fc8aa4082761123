"""The state of one wait. Times are seconds since the run's start."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf

from ciwait.engine.cluster import Cluster
from ciwait.engine.source import Source
from ciwait.model.assessment import Assessment, Fault, Finding
from ciwait.model.plan import Wait
from ciwait.model.query import Query
from ciwait.model.records import Diagnosis, Progress, Status, WaitResult
from ciwait.rules.diagnosis.roles import roles_for
from ciwait.rules.policy.deadlines import Ending
from ciwait.rules.scene import Memory


@dataclass(slots=True, eq=False)
class Tracker:
    order: int
    planned: Wait
    wait: Wait  # with a live object's annotations applied
    cluster: Cluster
    dirty: set["Tracker"]
    is_sweep: bool = False  # `--all` itself, which adds a wait for each workload that it finds

    # The latest judgement.
    query: Query | None = None
    kind_lost_at: float = -inf  # monotonic
    assessment: Assessment | None = None
    memory: Memory = field(default_factory=Memory)
    sources: set[Source] = field(default_factory=set)
    was_denied: bool = False
    loading: bool = True
    judged_at: float = 0
    timer: float = -inf  # the judgement rests on this moment having passed
    wake_at: float = inf
    last_faults: Sequence[tuple[Finding, Fault]] = ()  # their pods may be gone by the end

    # Its course.
    began_at: float = 0
    has_waited: bool = False
    has_appeared: bool = False
    has_passed: bool = False
    gone_at: float | None = None
    activity: int | None = None
    active_at: float = 0
    limit: float = inf  # when it times out, as things stand
    put_off_for: str = ""
    ending: Ending | None = None
    settled: bool = False  # it is never judged again
    ended_at: float = 0
    message: str = "not read yet"
    said_with_it: list[str] = field(default_factory=list)  # such as a login plugin's stderr

    diagnoses: tuple[Diagnosis, ...] = ()
    warnings: list[str] = field(default_factory=list)
    timeline: list[Progress] = field(default_factory=list)

    def touch(self) -> None:
        if not self.settled:
            self.dirty.add(self)

    def deny(self, query: Query) -> None:
        self.was_denied = True
        self.cluster.denied.add(Query(query.kind, query.namespace))

    @property
    def status(self) -> Status:
        return self.ending.status if self.ending else "unfinished"

    def _diagnoses_with_roles(self) -> tuple[Diagnosis, ...]:
        """The role is for the whole run, so that applying one of them is enough."""
        if not self.was_denied or not self.diagnoses:
            return self.diagnoses
        first, *others = self.diagnoses
        *details, next_step = first.details
        details += [*roles_for(self.cluster.denied), next_step]
        return (replace(first, details=tuple(details)), *others)

    def result(self, now: float) -> WaitResult:
        wait, query = self.wait, self.query
        return WaitResult(
            name=wait.name,
            status=self.status,
            message=self.message,
            kind=query.kind.name if query else wait.resource.kind,
            object_name=wait.resource.name,
            namespace=(query.namespace or None) if query else wait.namespace,
            context=self.cluster.context or None,
            location=wait.location,
            blocking=wait.blocking,
            started=self.began_at,
            ended=self.ended_at if self.ending else now,
            diagnoses=self._diagnoses_with_roles(),
            warnings=tuple(self.warnings),
            notes=self.assessment.notes if self.assessment else (),
            timeline=tuple(self.timeline),
        )
