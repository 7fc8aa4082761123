"""A Helm release's records, and its objects and hooks, judged together with them."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf

from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.objects import Objects
from ciwait.model.assessment import Assessment, merge
from ciwait.model.causes import Cause
from ciwait.model.kinds import CONFIG_MAP, SECRET, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Resource, Wait
from ciwait.release.helm_record import (
    HelmRevision,
    HookPhase,
    RevisionStatus,
    UnreadableRecord,
    read_record,
)

_Identity = tuple[str | None, Resource]


class RecordsDenied(Exception):
    pass


class HelmRecords:
    def __init__(self, release: str, namespace: str) -> None:
        self._labels, self._namespace = f"owner=helm,name={release}", namespace
        self._unpacked: dict[int, tuple[Obj, HelmRevision]] = {}

    def newest(self, look: Look) -> HelmRevision | None:
        return self.revision(max(self._stored(look), default=0), look)

    def revision(self, number: int, look: Look) -> HelmRevision | None:
        """None if there is none, or while it is being read."""
        listed = self._stored(look).get(number)
        if listed is None:
            return None
        kind = SECRET if listed.kind == SECRET.name else CONFIG_MAP
        found = look.snapshot.find(Query(kind, self._namespace, listed.name, whole=True))
        if found is None:
            raise RecordsDenied
        if not found:
            return None
        (stored,) = found
        if number not in self._unpacked or self._unpacked[number][0] is not stored:
            try:
                self._unpacked[number] = stored, read_record(stored)
            except UnreadableRecord as error:
                raise UnreadableRecord(f"{stored.ref} {error}") from None
        return self._unpacked[number][1]

    def _stored(self, look: Look) -> dict[int, Obj]:
        found = secrets = look.snapshot.find(Query(SECRET, self._namespace, labels=self._labels))
        if not secrets and not look.snapshot.loading:  # with HELM_DRIVER=configmap
            found = look.snapshot.find(Query(CONFIG_MAP, self._namespace, labels=self._labels))
        if secrets is None and not found:
            raise RecordsDenied
        versions = ((obj.labels.get("version", ""), obj) for obj in found or ())
        return {int(text): obj for text, obj in versions if text.isdecimal()}


def identity(wait: Wait) -> _Identity:
    return wait.namespace, replace(wait.resource, version=None)


@dataclass(slots=True)
class Gated:
    """The revision that the release's wait follows, as of its last look."""

    records: HelmRecords
    number: int | None = None
    objects: Set[_Identity] = frozenset()


class ReleasedObject(Objects):
    def __init__(self, wait: Wait, gated: Gated) -> None:
        super().__init__(wait)
        self._gated = gated

    def assess(self, look: Look) -> Assessment | None:
        assessment = super().assess(look)
        if assessment is None or assessment.state not in ("waiting", "absent"):
            return assessment
        revision = _recorded(self._gated.records, self._gated.number or 0, look)
        if identity(self._wait) not in self._gated.objects:
            return Assessment("skipped", f"not part of revision {self._gated.number}")
        if revision and revision.status is RevisionStatus.FAILED:
            return _failed_by_its_fault(assessment) or assessment
        return assessment


class ReleasedHook(Objects):
    """The record has its result, and the cluster may still have its log."""

    def __init__(self, wait: Wait, records: HelmRecords, number: int) -> None:
        super().__init__(wait)
        self._records, self._number = records, number

    def assess(self, look: Look) -> Assessment | None:
        revision = _recorded(self._records, self._number, look)
        if revision is None:
            return Assessment("skipped", f"revision {self._number} is gone")
        ref = f"{self._wait.resource.kind}/{self._wait.resource.name}"
        phase = next((hook.phase for hook in revision.hooks if hook.ref == ref), None)
        if phase is HookPhase.SUCCEEDED:
            return Assessment("ready", "succeeded, as Helm recorded", final=True)
        live = super().assess(look)
        if live is None or live.state in ("denied", "skipped"):
            return live
        # An older one is the previous revision's, which Helm is about to replace.
        is_there = any((each.obj.created or 0) >= revision.created for each in live.findings)
        is_given_up = phase is HookPhase.FAILED or revision.status is RevisionStatus.FAILED
        self.given_up_at = min(self.given_up_at, look.now) if is_given_up else inf
        if is_there and live.state == "failed":
            return _without_notes(live)
        if is_given_up:
            return (_failed_by_its_fault(live) if is_there else None) or _given_up(live, is_there)
        return live if is_there else Assessment("waiting", "running, as Helm recorded")


def _recorded(records: HelmRecords, number: int, look: Look) -> HelmRevision | None:
    with suppress(RecordsDenied, UnreadableRecord):  # the release's own wait reports these
        return records.revision(number, look)
    return None


def _failed_by_its_fault(assessment: Assessment) -> Assessment | None:
    """Helm has given up, so there is no more time for it to heal."""
    faults = merge(fault for _, fault in assessment.faults if fault.current)
    if not faults:
        return None
    lead = faults[0][0]
    return replace(assessment, state="failed", message=lead.summary, cause=lead.cause)


def _without_notes(assessment: Assessment) -> Assessment:
    """That a hook failed before the run is no reason to suggest skipping it."""
    findings = [replace(f, verdict=replace(f.verdict, notes=())) for f in assessment.findings]
    return replace(assessment, findings=findings)


def _given_up(live: Assessment, is_there: bool) -> Assessment:
    if is_there:
        message = f"Helm gave up on this hook; it is now: {live.message}"
        return replace(live, state="failed", message=message, cause=Cause.RELEASE_FAILED)
    message = "Helm gave up on this hook, which is gone; `ciwait run` would have kept its log"
    return Assessment("failed", message, Cause.JOB_FAILED)
