"""Helm's record of one revision of a release."""

from dataclasses import field
from enum import StrEnum

from ciwait.model.immutable import immutable


class HookPhase(StrEnum):
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    UNKNOWN = "Unknown"


class RevisionStatus(StrEnum):
    DEPLOYED = "deployed"
    SUPERSEDED = "superseded"
    FAILED = "failed"
    PENDING_INSTALL = "pending-install"
    PENDING_UPGRADE = "pending-upgrade"
    PENDING_ROLLBACK = "pending-rollback"
    UNINSTALLING = "uninstalling"
    UNINSTALLED = "uninstalled"
    UNKNOWN = "unknown"


@immutable
class Rendered:
    """One template's output. The text can hold secrets."""

    path: str
    text: str = field(repr=False)


@immutable
class HelmHook:
    ref: str  # `Kind/name`
    phase: HookPhase
    source: Rendered


@immutable
class HelmRevision:
    number: int
    status: RevisionStatus
    created: float  # on the server's clock
    rollback_to: int | None
    templates: tuple[Rendered, ...]
    hooks: tuple[HelmHook, ...]  # those that ran for this revision
