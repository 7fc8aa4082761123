"""What a run tells its reports. Times are seconds since the run's start.

Every string may come from a user or the cluster, unescaped: each report makes it safe.
"""

from dataclasses import dataclass
from typing import Literal

from ciwait.model.causes import Cause
from ciwait.model.errors import Location, Problem

Result = Literal["passed", "failed", "invalid", "timed-out", "error", "cancelled"]
Status = Literal["passed", "failed", "timed-out", "error", "skipped", "unfinished"]
Step = Status | Literal["waiting", "warning", "note", "event"]

EXIT_CODES: dict[Result, int] = {
    "passed": 0,
    "failed": 1,
    "invalid": 2,
    "timed-out": 3,
    "error": 4,
}


@dataclass(frozen=True, slots=True)
class Started:
    waits: tuple[str, ...]  # `--all` adds more later, through their first Progress
    sources: tuple[str, ...]
    contexts: tuple[str, ...]
    namespaces: tuple[str, ...]
    timeout: float  # the longest


@dataclass(frozen=True, slots=True)
class Progress:
    """One change. A wait that has passed can go back to `waiting`."""

    at: float
    step: Step
    wait: str | None  # None: about the whole run
    message: str
    left: int | None = None  # blocking waits still open, once this one has ended


@dataclass(frozen=True, slots=True)
class Outstanding:
    at: float
    waits: tuple[tuple[str, str], ...]  # name and last message


@dataclass(frozen=True, slots=True)
class LogLines:
    """Output of a followed container."""

    at: float
    wait: str
    pod: str
    container: str
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Detail:
    """A row of a diagnosis, such as `pods`, `logs`, `events` or `next`."""

    label: str
    text: str
    quoted: tuple[str, ...] = ()  # verbatim lines below it: a log, events, a Role


@dataclass(frozen=True, slots=True)
class Diagnosis:
    cause: Cause | Status  # the status stands in where a wait has no diagnosis
    headline: str  # "Deployment/api keeps exiting with code 1"
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True, slots=True)
class Explained:
    """A wait has failed while the command goes on, which may take minutes."""

    at: float
    wait: str
    diagnosis: Diagnosis


Record = Started | Progress | Outstanding | LogLines | Explained


@dataclass(frozen=True, slots=True)
class SavedFile:
    """For `--evidence`."""

    name: str
    content: str = ""
    missing: str = ""  # why there is no content


Change = Literal["created", "changed", "unchanged", "deleted"]
# The labels of details that are about the release as a whole.
CLUSTER_STATE, GO_BACK = "cluster", "go back"
COMMAND_LABELS = ("next", GO_BACK)


@dataclass(frozen=True, slots=True)
class ImageChange:
    container: str
    before: str  # empty if that is not known, or there was none
    after: str


@dataclass(frozen=True, slots=True)
class Shipped:
    """What a deploy did to one of its objects."""

    change: Change
    images: tuple[ImageChange, ...] = ()  # of a workload that got new pods


@dataclass(frozen=True, slots=True)
class WaitResult:
    name: str
    status: Status
    message: str
    kind: str = ""
    object_name: str | None = None
    namespace: str | None = None
    context: str | None = None
    location: Location | None = None
    blocking: bool = True
    started: float = 0
    ended: float = 0
    diagnoses: tuple[Diagnosis, ...] = ()  # the deciding cause first
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    timeline: tuple[Progress, ...] = ()
    values: tuple[object, ...] = ()  # JSON: what each `jsonpath` check saw
    evidence: tuple[SavedFile, ...] = ()
    shipped: Shipped | None = None  # for a member of a release


@dataclass(frozen=True, slots=True)
class RunResult:
    result: Result
    exit_code: int
    started_at: float  # Unix time
    duration: float
    waits: tuple[WaitResult, ...] = ()
    problems: tuple[Problem, ...] = ()  # when `invalid`
    diagnosis: Diagnosis | None = None  # when the run itself ended it: no cluster, a signal
    warnings: tuple[str, ...] = ()
    caveat: str = ""  # what was judged in place of a release, for the headline
