"""What to wait for, and the settings of the run. Durations are seconds."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ciwait.model.errors import Location

State = Literal["ready", "exists", "deleted"]
FailMode = Literal["hope", "immediate", "ignore"]
Origin = Literal["wait", "manifest", "all"]

EVERY_NAMESPACE = "*"
NO_CLUSTER = ""  # the context of a URL


@dataclass(frozen=True, slots=True)
class Resource:
    """A built-in kind is canonical (`Deployment`, group `apps`); any other is as typed."""

    kind: str
    group: str | None = None  # None: not given. "": the core group.
    version: str | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Url(Resource):
    """Its `name` is the address as it may be shown."""

    kind: str = "URL"
    group: str | None = ""
    address: str = field(default="", repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)


HELM_RELEASE = Resource("Release", "helm.sh")  # no cluster serves it


@dataclass(frozen=True, slots=True)
class Check:
    """`Ready=True`, `{.status.phase}=Bound` or a CEL expression."""

    language: Literal["condition", "jsonpath", "cel"]
    text: str


@dataclass(frozen=True, slots=True)
class HttpCheck:
    path: str | None = None
    port: int | str | None = None
    scheme: str | None = None
    status: tuple[int, ...] = ()  # empty: any 2xx
    contains: tuple[str, ...] = ()
    jsonpath: tuple[Check, ...] = ()
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    insecure: bool = False


@dataclass(frozen=True, slots=True)
class MinReady:
    amount: int
    percent: bool = False

    def of(self, total: int) -> int:
        return -(-total * self.amount // 100) if self.percent else self.amount


@dataclass(frozen=True, slots=True)
class Logs:
    mode: Literal["on-failure", "follow", "none"] = "on-failure"
    containers: tuple[str, ...] = ()
    skip_containers: tuple[str, ...] = ()
    regex: str | None = None
    container_regex: tuple[tuple[str, str], ...] = ()
    tail: int = 20
    by_content: bool = True  # no `tail` was given, so a diagnosis chooses the lines
    # Only werf's annotations set these.
    skip_regex: str | None = None
    container_skip_regex: tuple[tuple[str, str], ...] = ()
    replicas: int | None = None  # how many of an object's pods are followed

    def shows(self, container: str) -> bool:
        listed = not self.containers or container in self.containers
        is_on = self.mode != "none" and self.replicas != 0
        return is_on and listed and container not in self.skip_containers

    def regex_for(self, container: str) -> str | None:
        return dict(self.container_regex).get(container, self.regex)

    def skip_regex_for(self, container: str) -> str | None:
        return dict(self.container_skip_regex).get(container, self.skip_regex)


@dataclass(frozen=True, slots=True)
class Wait:
    name: str  # unique within a plan, and stable between runs
    resource: Resource
    location: Location | None = None
    origin: Origin = "wait"
    release: str | None = None  # the Helm release that it is for, or that its manifest is of
    context: str | None = None
    namespace: str | None = None  # None: the context's
    selectors: tuple[str, ...] = ()
    field_selector: str | None = None
    checks: tuple[Check, ...] = ()
    state: State | None = None  # as given; see `goal`
    http: tuple[HttpCheck, ...] = ()
    log_line: tuple[str, ...] = ()
    ignore_errors: tuple[str, ...] = ()
    fail_on: tuple[Check, ...] = ()
    fail_on_log_line: tuple[str, ...] = ()
    timeout: float = 300
    creation_timeout: float | None = None  # None: the default window
    optional: bool = False
    count: int = 1
    min_ready: MinReady | None = None
    generation: int | None = None
    image: str | None = None
    revision: str | None = None
    check_generation: bool = True
    stable_for: float | None = None  # None: the default stability rule
    drain: bool = False
    fail_mode: FailMode = "hope"
    failures_allowed: int | None = None
    grace: float | None = None
    blocking: bool = True
    no_activity_timeout: float | None = None
    logs: Logs = Logs()
    events: bool = False
    skip: str | None = None  # why this wait is not run
    # Per container: how long after its start a failing readiness probe is not a failure.
    probe_patience: tuple[tuple[str, float], ...] = ()
    # From a manifest: (container, image), and whether a TTL or hook policy may have deleted it.
    manifest_images: tuple[tuple[str, str], ...] = ()
    cleans_itself_up: bool = False
    in_release: bool = False  # so it is also checked for whether it works
    is_bystander: bool = False  # it was not deployed, and is checked only for getting worse
    was_deployed: bool = False  # `run` or `--since` found it, and nobody named it
    # One kind of `kind,kind` on the command line, where a match of any of them is enough.
    one_of_several: bool = False
    # Keys set on the wait itself, which a live object's annotations do not override.
    own_keys: frozenset[str] = frozenset()

    @property
    def goal(self) -> State:
        """The state to reach, beside `checks`."""
        asks_the_app = self.http or self.log_line
        return self.state or ("exists" if self.checks and not asks_the_app else "ready")

    @property
    def is_for_a_release(self) -> bool:
        return bool(self.release) and self.origin == "wait"

    @property
    def from_manifest(self) -> bool:
        """For what nobody named, lenient rules hold unless `state` asks for more."""
        return self.origin != "wait" and self.state is None


@dataclass(frozen=True, slots=True)
class KindRule:
    """An entry of `rules:`, with CEL expressions."""

    group: str
    kind: str
    current: str
    failed: str | None = None
    in_progress: str | None = None


@dataclass(frozen=True, slots=True)
class CommandOptions:
    """For `ciwait run`. The command's arguments are kept out of the plan, and so of reports."""

    interrupt: bool = False
    timeout: float | None = None  # an explicit `--timeout`


class Since(NamedTuple):
    """`--since`: a Unix time, or else a number of seconds before the run."""

    value: float
    is_a_time: bool

    def seconds_after(self, started_at: float) -> float:
        return self.value - started_at if self.is_a_time else -self.value


@dataclass(frozen=True, slots=True)
class ReleaseOptions:
    """For `run` and `--since`, which find for themselves what was deployed."""

    template: Wait  # its keys go to each member, as flags would
    contexts: tuple[str, ...] = ()  # that the user named
    only_named: bool = False
    since: Since | None = None


@dataclass(frozen=True, slots=True, repr=False)
class SecretValues:
    """What no output may show."""

    values: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()  # only where they stand alone


@dataclass(frozen=True, slots=True)
class Plan:
    waits: tuple[Wait, ...] = ()
    rules: tuple[KindRule, ...] = ()
    # `--all`: the settings for each workload found. Its `resource` is not used.
    sweep: Wait | None = None
    command: CommandOptions | None = None
    release: ReleaseOptions | None = None
    skips: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # input files, for the log's first line
    secrets: SecretValues = field(default_factory=SecretValues)  # of the manifests
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Connection:
    """kubectl's connection flags. The context belongs to each wait."""

    kubeconfig: str | None = None
    kubeconfig_text: str | None = field(default=None, repr=False)  # the action's inline form
    kubeconfig_files: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # a call's
    server: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    github_oidc: str | None = None  # the audience
    certificate_authority: str | None = None
    client_certificate: str | None = None
    client_key: str | None = None
    tls_server_name: str | None = None
    insecure_skip_tls_verify: bool = False
    cluster: str | None = None
    user: str | None = None
    as_user: str | None = None
    as_groups: tuple[str, ...] = ()
    as_uid: str | None = None


@dataclass(frozen=True, slots=True)
class RunOptions:
    keep_going: bool = False
    mode: Literal["auto", "watch", "poll"] = "auto"
    poll_interval: float = 1
    progress_interval: float = 30
    connect_timeout: float = 30
    connect_timeout_is_given: bool = False
    saves_evidence: bool = False


@dataclass(frozen=True, slots=True)
class Outputs:
    junit: str | None = None
    summary: str | None = None
    report: str | None = None
    format: Literal["text", "json"] = "text"
    shared: bool = False  # a command writes to stdout too, so nothing there can be redrawn
    evidence: str | None = None  # a folder
    comment: bool = False
