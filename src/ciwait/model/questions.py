"""What is asked of an app, and what comes back. Times are seconds since the run's start."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote

A = TypeVar("A")


class Question(Generic[A]):
    """`A` is the type of its answer. Equal questions share one."""


class Route(NamedTuple):
    """The way to an app in the cluster."""

    namespace: str
    service: str  # empty: the pod is asked
    pod: str  # for a Service, one that a port-forward may ask in its place, if any
    pod_port: int
    pod_run: tuple[str, int]  # its uid and restarts: an earlier run's answer does not count


@dataclass(frozen=True, slots=True)
class Answer:
    at: float  # when it was asked for
    status: int = 0  # zero: the app gave no answer, and `problem` says why
    body: str = ""
    is_cut: bool = False  # the body goes on
    location: str = ""  # of a redirect that was not followed
    problem: str = ""
    denied: bool = False  # the role allows neither the proxy nor a port-forward
    credentials_rejected: bool = False  # the API server rejects the credentials
    only_on_loopback: bool = False
    forwarded: str = ""  # why a port-forward stood in for the proxy


@dataclass(frozen=True, slots=True)
class Get(Question[Answer]):
    url: str = field(repr=False)  # in the cluster, its host is the Service's or the pod's name
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    accepted: tuple[int, ...] = ()  # a redirect among these is not followed
    whole_body: bool = False
    insecure: bool = False
    route: Route | None = None  # None: it is asked from the runner


@dataclass(frozen=True, slots=True)
class LogScan:
    """What all the reads of one log have found so far."""

    at: float  # when the latest began
    complete_at: float | None = None  # nothing printed before this has been missed
    found: tuple[tuple[str, str], ...] = ()  # each pattern, and its first line
    too_slow: tuple[str, ...] = ()  # patterns that were given up on
    last_lines: tuple[str, ...] = ()
    resume_from: float | None = None  # Unix time on the node's clock
    problem: str = ""
    is_gone: bool = False
    denied: bool = False
    credentials_rejected: bool = False  # the API server rejects the credentials


@dataclass(frozen=True, slots=True)
class LogSearch(Question[LogScan]):
    """In one run of one container."""

    namespace: str
    pod: str
    uid: str
    container: str
    run: int
    previous: bool  # another run has begun since
    patterns: tuple[str, ...]


def climbs(path: str) -> bool:
    """Such a path could lead out of the API server's proxy, into the API itself."""
    return ".." in unquote(unquote(path.partition("?")[0])).replace("\\", "/").split("/")


class PortState(NamedTuple):
    """None where that way could not tell."""

    at: float
    on_loopback: bool | None
    on_its_address: bool | None
    problem: str = ""  # of the port-forward

    @property
    def accepts(self) -> bool | None:
        return self.on_loopback if self.on_its_address is None else self.on_its_address


@dataclass(frozen=True, slots=True)
class PortQuestion(Question[PortState]):
    route: Route


class Recurring(NamedTuple):
    """One error, however often it came. Times are Unix time."""

    times: int
    first: float
    last: float
    lines: tuple[str, ...]  # of the first
    has_trace: bool


@dataclass(frozen=True, slots=True)
class ErrorTally:
    """The errors of one log by their shapes, before and after the deploy began."""

    at: float  # when the latest read began
    earlier: Mapping[tuple[str, ...], Recurring] = field(default_factory=dict)
    later: Mapping[tuple[str, ...], Recurring] = field(default_factory=dict)
    seconds_earlier: float = 0  # how much time the lines that were read cover
    seconds_later: float = 0
    read_to: float = 0  # Unix time: of the last line, and of the last read that worked
    covered_to: float = 0
    problem: str = ""
    denied: bool = False


@dataclass(frozen=True, slots=True)
class ErrorSample(Question[ErrorTally]):
    namespace: str
    pod: str
    uid: str
    container: str
    run: int
    started: float = field(compare=False)
    split_at: float = field(compare=False)  # when the deploy began, if the pod is older
    ignored: tuple[str, ...] = ()
    is_alone: bool = field(default=True, compare=False)  # its pod has no other container
    is_spare: bool = field(default=False, compare=False)  # the check can do without this read


class LogRequest(NamedTuple):
    namespace: str
    pod: str
    container: str
    previous: bool = False  # the run of interest is probably not the current one
    deaths: int = 0  # the last of which is the one of interest
    tail: int = 0
    regex: str = ""
    skip_regex: str = ""
    with_start: bool = False  # also its first lines, where it has more than `tail`


WROTE_NOTHING = "it wrote nothing"
UNREAD = "… more lines, not read"  # stands among a log's lines


class LogExcerpt(NamedTuple):
    pod: str
    container: str
    lines: tuple[str, ...] = ()
    missing: str = ""  # why there are no lines
    deaths: int = 0  # of its container, up to and including this run
