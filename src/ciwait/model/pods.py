"""Pods and events, cut down to what the rules read: there can be tens of thousands."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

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
