"""Pods and events, cut down to what the rules read: there can be tens of thousands."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from ciwait.model.kinds import WORKLOADS
from ciwait.model.objects import Obj


class Port(NamedTuple):
    name: str
    number: int
    protocol: str


class ProbeRequest(NamedTuple):
    """Equal for two probes that ask the same. Never print `detail`: it may hold a token."""

    action: str  # httpGet, tcpSocket, grpc or exec
    port: int | str  # a name only if the container has no such port; 0 for exec
    host: str
    detail: str  # the path, headers, service or command


class Probe(NamedTuple):
    initial_delay: int
    period: int
    failure_threshold: int
    timeout: int
    request: ProbeRequest

    @property
    def window(self) -> int:
        """How long the probe must fail before the kubelet acts."""
        return self.period * self.failure_threshold

    @property
    def missing_port(self) -> str:
        """The name that it gives, if its container has no such port."""
        return self.request.port if isinstance(self.request.port, str) else ""


class ContainerSpec(NamedTuple):
    name: str
    image: str
    role: Literal["init", "sidecar", "main"]
    memory_limit: str
    readiness: Probe | None
    liveness: Probe | None
    startup: Probe | None
    post_start: bool
    log_as_message: bool  # its termination message may be the end of its log
    ports: tuple[Port, ...]
    hosts: frozenset[str]  # that an init container's command or env names; never print them
    others_write_its_files: bool


class Exit(NamedTuple):
    code: int
    reason: str
    message: str
    started: float | None
    finished: float | None

    @property
    def lasted(self) -> float | None:
        return self.finished - self.started if self.started and self.finished else None


class Container(NamedTuple):
    spec: ContainerSpec
    state: Literal["waiting", "running", "terminated"]
    ready: bool
    restarts: int
    started: float | None  # while running
    reason: str  # while waiting
    message: str
    exit: Exit | None  # this run's if terminated, else the run before
    image: str = ""  # as the runtime names it, while running
    image_written: float | None = None  # when the spec's may have been edited, during this run


@dataclass(slots=True, eq=False)
class Pod(Obj):
    phase: str
    reason: str
    message: str
    node: str
    restart_policy: str
    ready: bool
    containers: tuple[Container, ...]  # init containers first
    volume_images: tuple[str, ...]
    claims: tuple[str, ...]
    ip: str
    secrets: tuple[str, ...]  # that its containers get

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def restarts(self) -> int:
        return sum(container.restarts for container in self.containers)


@dataclass(slots=True, eq=False)
class Event(Obj):
    about: str  # the involved object's uid
    container: str
    warning: bool
    reason: str
    message: str
    count: int
    first: float
    last: float


class DeadRun(NamedTuple):
    namespace: str
    pod: str
    pod_uid: str
    container: str
    number: int  # 1 for the container's first death
    ended: float
    has_restarted: bool  # when it was first seen


class Signature(StrEnum):
    """All that is kept of such a log, so that none of its text can reach a report this way."""

    PENDING = "its log is being read"
    NO_LOG = "its log cannot be read"
    READ_FAILED = "its log could not be fetched"  # an outage, or a token that has expired
    SILENT = "its log is empty"  # so it may be a script that waits for a database
    UNKNOWN = "its log names no known reason"
    SHELL_COMPLAINT = "something was not found or not allowed"  # the exit code must agree
    UNREACHABLE = "it could not reach something"
    COMMAND = "its command cannot start"
    ARCHITECTURE = "it is built for another architecture"
    MISSING_CODE = "a module, class or library is missing"
    SYNTAX = "a source file has a syntax error"
    FLAG = "it does not know one of its flags"


def is_workload(obj: Obj) -> bool:
    return (obj.group, obj.kind) in WORKLOADS


def is_job(obj: Obj) -> bool:
    return obj.kind == "Job" and obj.group == "batch"


def has_finished(obj: Obj) -> bool:
    if isinstance(obj, Pod):
        # A server that is stopped for its deletion also ends up Succeeded or Failed.
        return obj.finished and not (obj.deleting and obj.restart_policy == "Always")
    return is_job(obj) and (obj.has("Complete") or obj.has("Failed"))
