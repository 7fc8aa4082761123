"""A run of a container that has died, and what its log says about why."""

from enum import StrEnum
from typing import NamedTuple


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
    UNKNOWN = "its log names no known reason"
    SHELL_COMPLAINT = "something was not found or not allowed"  # the exit code must agree
    UNREACHABLE = "it could not reach something"
    COMMAND = "its command cannot start"
    ARCHITECTURE = "it is built for another architecture"
    MISSING_CODE = "a module, class or library is missing"
    SYNTAX = "a source file has a syntax error"
    FLAG = "it does not know one of its flags"
