"""Unpacks the Secret or ConfigMap in which Helm keeps a revision. No error quotes it."""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from ciwait.config.limits import MAX_BYTES
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import SECRET
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_maps, as_number, as_text, dig
from ciwait.model.text import some

_GZIP, _GZIP_FORMAT = b"\x1f\x8b", 16 + zlib.MAX_WBITS
_SOURCE = re.compile(r"^---\n# Source: (.*)\n", re.MULTILINE)
_ROLLBACK = re.compile(r"Rollback to (\d{1,9})")
_DEPLOY_EVENTS = ("pre-install", "post-install", "pre-upgrade", "post-upgrade")
_ROLLBACK_EVENTS = ("pre-rollback", "post-rollback")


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


@dataclass(frozen=True, slots=True)
class Rendered:
    """One template's output. The text can hold secrets."""

    path: str
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class HelmHook:
    ref: str  # `Kind/name`
    phase: HookPhase
    source: Rendered


@dataclass(frozen=True, slots=True)
class HelmRevision:
    number: int
    status: RevisionStatus
    created: float  # on the server's clock
    rollback_to: int | None
    templates: tuple[Rendered, ...]
    hooks: tuple[HelmHook, ...]  # those that ran for this revision

    @property
    def texts(self) -> list[str]:
        return [template.text for template in self.templates]


class UnreadableRecord(Exception):
    """Its text follows the record's name."""


def read_record(stored: Obj) -> HelmRevision:
    record = _unpacked(stored)
    number, status = as_number(record.get("version")), dig(record, "info", "status")
    manifest = record.get("manifest", "")  # a chart may have hooks alone
    if number is None or status not in list(RevisionStatus) or not isinstance(manifest, str):
        raise UnreadableRecord("is not a Helm release")
    rollback = _ROLLBACK.fullmatch(as_text(dig(record, "info", "description")))
    # A rollback copies the hooks of the revision that it restores, with their old results.
    events = _ROLLBACK_EVENTS if rollback else _DEPLOY_EVENTS
    return HelmRevision(
        number,
        RevisionStatus(status),
        stored.created or 0,
        int(rollback[1]) if rollback else None,
        tuple(_templates(manifest, stored.ref)),
        tuple(_hooks(record, events)),
    )


def _unpacked(stored: Obj) -> Json:
    try:
        data = base64.b64decode(as_text(dig(stored.raw, "data", "release")))
        if stored.kind == SECRET.name:
            data = base64.b64decode(data)
        if data.startswith(_GZIP):
            data = zlib.decompressobj(_GZIP_FORMAT).decompress(data, MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UnreadableRecord(f"unpacks to more than {MAX_BYTES // 2**20} MiB")
        record = json.loads(data)
    except (ValueError, zlib.error, RecursionError, MemoryError):
        raise UnreadableRecord("is corrupt") from None
    return record if isinstance(record, dict) else {}


def _templates(manifest: str, fallback_path: str) -> Iterator[Rendered]:
    unlabelled, *parts = _SOURCE.split(manifest)
    yield Rendered(fallback_path, unlabelled)  # all of it, after some post-renderers
    yield from map(Rendered, parts[::2], parts[1::2])


def _hooks(record: Json, events: tuple[str, ...]) -> Iterator[HelmHook]:
    for hook in as_maps(record.get("hooks")):
        own, phase = hook.get("events"), as_text(dig(hook, "last_run", "phase"))
        if isinstance(own, list) and any(event in own for event in events) and phase:
            yield HelmHook(
                f"{as_text(hook.get('kind'))}/{as_text(hook.get('name'))}",
                HookPhase(phase) if phase in list(HookPhase) else HookPhase.UNKNOWN,
                Rendered(as_text(hook.get("path")), as_text(hook.get("manifest"))),
            )


_GONE = (RevisionStatus.UNINSTALLING, RevisionStatus.UNINSTALLED)


def revision_to_gate(newest: HelmRevision, wanted: int | None, followed: int | None) -> int:
    """`followed` is the last answer. A later fix takes its place, and a rollback does not."""
    if wanted:
        return wanted
    is_undone = followed and newest.rollback_to and newest.number > followed
    return followed if followed and is_undone else newest.number


def assess_revision(gated: HelmRevision, newest: HelmRevision, *, insisted: bool) -> Assessment:
    name = f"revision {gated.number}"
    if gated.status is RevisionStatus.FAILED:
        hooks = [hook.ref for hook in gated.hooks if hook.phase is HookPhase.FAILED]
        in_hook = f", in hook {some(hooks)}" if hooks else ""
        return Assessment(
            "failed", f"Helm recorded {name} as failed{in_hook}", Cause.RELEASE_FAILED
        )
    if gated.status in _GONE:
        return Assessment("failed", f"{name} is {gated.status}", Cause.RELEASE_FAILED)
    if gated.number != newest.number:
        return replaced(gated.number, newest)
    if gated.status is not RevisionStatus.DEPLOYED:
        return Assessment("waiting", f"{name} is {gated.status}", Cause.RELEASE_PENDING)
    if gated.rollback_to and not insisted:
        warning = f"{name} is a rollback to {gated.rollback_to}; `revision` insists on your own"
        return Assessment("ready", f"{name} is deployed", warnings=(warning,))
    return Assessment("ready", f"{name} is deployed")


def replaced(number: int, newest: HelmRevision) -> Assessment:
    message = f"revision {number} was replaced by revision {newest.number}"
    if newest.rollback_to:
        return Assessment(
            "failed", f"{message}, a rollback to {newest.rollback_to}", Cause.ROLLED_BACK
        )
    return Assessment("failed", message, Cause.RELEASE_FAILED)


def has_applied_its_objects(revision: HelmRevision) -> bool:
    """Otherwise what is there may be the previous revision's, and says nothing about this one."""
    if revision.status is RevisionStatus.FAILED:
        return all(hook.phase is HookPhase.SUCCEEDED for hook in revision.hooks)
    return revision.status is RevisionStatus.DEPLOYED
