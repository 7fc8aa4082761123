"""Every cause that a diagnosis can name. The identifiers are public: docs/causes.md has each."""

from enum import Enum, StrEnum, auto


class Severity(Enum):
    TERMINAL = auto()  # fails at once, in every fail-mode
    CERTAIN = auto()  # fails at once
    RESTARTS = auto()  # fails once the allowance is used up
    MAY_HEAL = auto()  # fails when an attempt after the grace fails too
    HOLDS = auto()  # never fails by itself: a timeout or an error names it


class Cause(StrEnum):
    label: str
    severity: Severity
    grace: float

    def __new__(
        cls, identifier: str, label: str, severity: Severity = Severity.HOLDS, grace: float = 60
    ) -> "Cause":
        cause = str.__new__(cls, identifier)
        cause._value_ = identifier
        cause.label, cause.severity, cause.grace = label, severity, grace
        return cause

    JOB_FAILED = "job-failed", "Job failed", Severity.TERMINAL
    POD_FAILED = "pod-failed", "pod failed", Severity.TERMINAL
    ALREADY_FINISHED = (
        "already-finished",
        "finished without meeting the condition",
        Severity.TERMINAL,
    )
    RESULT_UNKNOWN = "result-unknown", "result unknown", Severity.TERMINAL
    CLAIM_LOST = "claim-lost", "volume lost", Severity.TERMINAL
    NAME_CONFLICT = "name-conflict", "name conflict", Severity.TERMINAL
    RESOURCE_FAILED = "resource-failed", "reports failure", Severity.TERMINAL
    ROLLED_BACK = "rolled-back", "rolled back", Severity.TERMINAL
    FAIL_ON = "fail-on", "fail-on matched", Severity.TERMINAL
    RELEASE_FAILED = "release-failed", "release failed", Severity.TERMINAL
    NOTHING_TO_JUDGE = "nothing-to-judge", "nothing to judge", Severity.TERMINAL
    WRONG_CONTEXT = "wrong-context", "deployed to another context", Severity.TERMINAL
    STALLED = "stalled", "stalled", Severity.CERTAIN
    PROGRESS_DEADLINE = "progress-deadline", "progress deadline exceeded", Severity.CERTAIN
    PAUSED = "paused", "paused", Severity.CERTAIN
    INVALID_IMAGE_NAME = "invalid-image-name", "invalid image name", Severity.CERTAIN
    IMAGE_NEVER_PULL = "image-never-pull", "image not on the node", Severity.CERTAIN
    SELECTS_NO_POD = "selects-no-pod", "selects no pod", Severity.CERTAIN
    TARGET_PORT_NOT_FOUND = "target-port-not-found", "target port not found", Severity.CERTAIN
    BACKEND_NOT_FOUND = "backend-not-found", "backend not found", Severity.CERTAIN
    SCALE_TARGET_NOT_FOUND = "scale-target-not-found", "nothing to scale", Severity.CERTAIN
    LOAD_BALANCER_FAILED = "load-balancer-failed", "load balancer failed", Severity.CERTAIN
    NEW_ERRORS = "new-errors", "new errors", Severity.CERTAIN
    NOT_LISTENING = "not-listening", "does not listen", Severity.CERTAIN
    SCALED_TO_ZERO = "scaled-to-zero", "has no replicas", Severity.CERTAIN
    CANNOT_RESTART = "cannot-restart", "cannot restart", Severity.CERTAIN, 10
    CALLER_BROKEN = "caller-broken", "broken by the deploy", Severity.CERTAIN, 30

    CRASH_LOOP = "crash-loop", "crash loop", Severity.RESTARTS
    OOM_KILLED = "oom-killed", "out of memory", Severity.RESTARTS
    COMMAND_NOT_FOUND = "command-not-found", "command cannot start", Severity.RESTARTS
    LIVENESS_PROBE = "liveness-probe", "liveness probe failing", Severity.RESTARTS
    STARTUP_PROBE = "startup-probe", "startup probe failing", Severity.RESTARTS
    POST_START_HOOK = "post-start-hook", "postStart hook failing", Severity.RESTARTS
    IMAGE_NOT_FOUND = "image-not-found", "image not found", Severity.MAY_HEAL, 10
    IMAGE_UNAUTHORIZED = "image-unauthorized", "image pull unauthorized", Severity.MAY_HEAL, 10
    REGISTRY_UNREACHABLE = "registry-unreachable", "registry unreachable", Severity.MAY_HEAL, 120
    IMAGE_REJECTED = "image-rejected", "image rejected by the runtime", Severity.MAY_HEAL, 10
    IMAGE_STORAGE = "image-storage", "node cannot store the image", Severity.MAY_HEAL, 120
    MISSING_CONFIG = "missing-config", "missing Secret or ConfigMap", Severity.MAY_HEAL
    MISSING_VOLUME = "missing-volume", "missing volume", Severity.MAY_HEAL
    CONTAINER_CONFIG = "container-config", "container cannot be created", Severity.MAY_HEAL
    QUOTA_EXCEEDED = "quota-exceeded", "quota exceeded", Severity.MAY_HEAL
    ADMISSION_REJECTED = "admission-rejected", "pods rejected", Severity.MAY_HEAL
    UNSCHEDULABLE = "unschedulable", "unschedulable"
    READINESS_PROBE = "readiness-probe", "readiness probe failing"
    POD_SETUP = "pod-setup", "pod cannot be set up"
    POD_EVICTED = "pod-evicted", "pods evicted"
    NOT_READY = "not-ready", "not ready"
    NOT_STABLE = "not-stable", "not stable yet"
    CONDITION_UNMET = "condition-unmet", "condition not met"
    HTTP_STATUS = "http-status", "wrong HTTP status"
    HTTP_CONTENT = "http-content", "wrong HTTP content"
    HTTP_NO_ANSWER = "http-no-answer", "no HTTP answer"
    HTTP_PORT = "http-port", "no port to ask", Severity.TERMINAL
    LOG_LINE_MISSING = "log-line-missing", "log line not printed"
    STALE_STATUS = "stale-status", "status is stale"
    NO_STATUS = "no-status", "no status"
    STATUS_UNKNOWN = "status-unknown", "status not understood"
    VERSION_NOT_ARRIVED = "version-not-arrived", "version has not arrived"
    RELEASE_PENDING = "release-pending", "release is pending"
    NEEDS_POD_DELETION = "needs-pod-deletion", "pods must be deleted"
    BEING_DELETED = "being-deleted", "being deleted"
    NOT_DELETED = "not-deleted", "not deleted"
    TOO_FEW = "too-few", "too few matches"
    NOT_FOUND = "not-found", "not found"
    KIND_NOT_FOUND = "kind-not-found", "unknown kind"
    NO_ACTIVITY = "no-activity", "no activity"
    FORBIDDEN = "forbidden", "forbidden"
    REQUEST_REFUSED = "request-refused", "request refused"
    RELEASE_UNREADABLE = "release-unreadable", "release cannot be read"
    EXPRESSION_TOO_SLOW = "expression-too-slow", "an expression is too slow"
    CREDENTIALS = "credentials", "credentials cannot be used"
    CLUSTER_UNREACHABLE = "cluster-unreachable", "cluster unreachable"
    COMMAND_FAILED = "command-failed", "the command failed"
    CANCELLED = "cancelled", "cancelled"
    INTERNAL_ERROR = "internal-error", "internal error"
