"""Flux's rule, and which revision Argo CD or Flux has applied."""

import re
from collections.abc import Iterable

from ciwait.model.assessment import Verdict, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_map, as_maps, as_text, dig
from ciwait.rules.custom.argo import revisions_in, sources_in, sync_failed, why_stale
from ciwait.rules.custom.general import judge_general, pause_signals
from ciwait.rules.custom.rule_builders import despite, static
from ciwait.rules.custom.signals import Known

_COMMIT = re.compile(r"[0-9a-f]{7,}")
_VERSION = re.compile(r"v?[0-9]+\.[0-9].*")
_BRANCH = re.compile(r"HEAD|main|master|trunk|develop|latest|refs/heads/.*")
# A request to force or reset a release counts only together with this one.
_REQUEST = "reconcile.fluxcd.io/requestedAt"
_HANDLED = "lastHandledReconcileAt"


def applied_revision(obj: Obj, wanted: str) -> tuple[bool, str] | None:
    """Whether `wanted` has arrived, and what is applied now.

    A revision that was tried and did not work has arrived too, so that its failure is reported.
    """
    if (obj.group, obj.kind) == ("argoproj.io", "Application"):
        applied, tried = _of_application(obj)
    elif obj.group.endswith(".toolkit.fluxcd.io"):
        applied, tried = _of_flux(obj)
    else:
        return None
    return is_among(wanted, (*applied, *tried)), ", ".join(applied)


def is_among(wanted: str, revisions: Iterable[str]) -> bool:
    return any(_matches(revision, wanted.strip()) for revision in revisions)


def was_applied(obj: Obj, wanted: str) -> bool:
    """By its history. Not where the spec pins a revision: that may be about to be set back."""
    history = as_maps(obj.status.get("history"))
    if obj.kind != "Application":
        succeeded = (
            i for i in history if i.get("lastReconciledStatus") == "ReconciliationSucceeded"
        )
        return is_among(wanted, (as_text(dig(item, "metadata", "revision")) for item in succeeded))
    targets = [as_text(source.get("targetRevision")) for source in sources_in(obj.spec)]
    return any(
        _matches(revision, wanted.strip()) and not _is_pinned(target)
        for item in history
        for revision, target in zip(revisions_in(item), targets, strict=False)
    )


def has_moved_on(obj: Obj, wanted: str) -> bool:
    """Whether it has taken in all that it was asked for, and aims at some other revision."""
    if obj.kind != "Application":
        aims = [as_text(obj.status.get("lastAttemptedRevision"))]
        is_current = obj.status.get("observedGeneration") == obj.generation and obj.has("Ready")
        return is_current and not is_among(wanted, aims)
    compared = revisions_in(obj.status.get("sync"))
    asked = revisions_in(dig(obj.raw, "operation", "sync"))
    is_known = dig(obj.status, "sync", "status") in ("Synced", "OutOfSync") and not why_stale(obj)
    return is_known and not is_among(wanted, (*compared, *asked))


def _is_pinned(target: str) -> bool:
    return bool(_COMMIT.fullmatch(target) or _VERSION.fullmatch(target))


def _of_application(obj: Obj) -> tuple[list[str], list[str]]:
    # status.sync names the revision compared with, which is only applied once it is Synced.
    compared = revisions_in(obj.status.get("sync"))
    history = as_maps(obj.status.get("history"))
    last_synced = revisions_in(history[-1] if history else None)
    if dig(obj.status, "sync", "status") != "Synced":
        return last_synced, compared if sync_failed(obj) else []
    # A later commit that needed no sync changed nothing here, as is usual in a shared repository.
    sync = as_map(obj.status.get("operationState"))
    still_live = (
        sync.get("phase") == "Succeeded" and revisions_in(sync.get("syncResult")) == last_synced
    )
    return compared, last_synced if still_live else []


def _of_flux(obj: Obj) -> tuple[list[str], list[str]]:
    status = obj.status
    releases = [item for item in as_maps(status.get("history")) if item.get("status") == "deployed"]
    release = max(releases, key=lambda item: as_count(item.get("version")), default={})
    applied = (
        release.get("chartVersion") or status.get("lastAppliedRevision"),
        release.get("ociDigest"),
        status.get("lastAppliedOriginRevision"),
        dig(status, "artifact", "revision"),
        dig(status, "artifact", "metadata", "org.opencontainers.image.revision"),
    )
    summary = obj.condition("Ready")
    tried = as_text(status.get("lastAttemptedRevision")) if summary and summary.false else ""
    return [text for text in map(as_text, applied) if text], [tried] if tried else []


def _matches(revision: str, wanted: str) -> bool:
    """Revisions look like `1.2.3`, `1.2.3+COMMIT`, `COMMIT`, `main/COMMIT` or `TAG@sha1:COMMIT`."""
    if wanted in (revision, revision.partition("@")[2] or revision):
        return True
    if _COMMIT.fullmatch(commit := wanted.lower()):
        found = re.split(r"[:/+]", revision)[-1].lower()
        shortened = "+" in revision and _COMMIT.fullmatch(found) and commit.startswith(found)
        return bool(_COMMIT.fullmatch(found) and found.startswith(commit)) or bool(shortened)
    return _is_the_tag(re.split(r"[@+]", revision)[0], wanted)


def _is_the_tag(name: str, wanted: str) -> bool:
    """Never a usual branch, which every commit on it would match."""
    name, wanted = (each.removeprefix("refs/tags/") for each in (name, wanted))
    if _VERSION.fullmatch(wanted):
        return name.removeprefix("v") == wanted.removeprefix("v")
    return name == wanted and not _BRANCH.fullmatch(wanted)


def commit_of_tag(app: Obj, wanted: str) -> str | None:
    """An Application's status has only commits, beside the sources that it compared."""
    sync = as_map(app.status.get("sync"))
    compared = zip(sources_in(as_map(sync.get("comparedTo"))), revisions_in(sync), strict=False)
    tags = ((as_text(source.get("targetRevision")), revision) for source, revision in compared)
    return next((revision for tag, revision in tags if _is_the_tag(tag, wanted.strip())), None)


def reconciled(obj: Obj, known: Known) -> Verdict:
    """A request changes no generation. The status repeats its token once it has been handled."""
    asked = obj.annotations.get(_REQUEST)
    unhandled = asked and obj.status and asked != as_text(obj.status.get(_HANDLED))
    if unhandled and known.check_generation and not pause_signals(obj):
        return waiting("Flux has not yet done the reconcile that was asked for", Cause.STALE_STATUS)
    return judge_general(obj, known)


def helm_release(obj: Obj, known: Known) -> Verdict:
    """Drift is work under way only where Flux has been told to correct it."""
    corrects = dig(obj.spec, "driftDetection", "mode") == "enabled"
    return (reconciled if corrects else despite("Drifted", rule=reconciled))(obj, known)


def image_policy(obj: Obj, known: Known) -> Verdict:
    """Older controllers never record a request."""
    return (reconciled if _HANDLED in obj.status else judge_general)(obj, known)


def helm_repository(obj: Obj, known: Known) -> Verdict:
    """Flux does not reconcile an OCI repository."""
    return (static if obj.spec.get("type") == "oci" else reconciled)(obj, known)


def notification(obj: Obj, known: Known) -> Verdict:
    """Alerts and providers lost their status in v1beta3."""
    has_status = as_text(obj.raw.get("apiVersion")).endswith(("/v1beta1", "/v1beta2"))
    return (judge_general if has_status else static)(obj, known)
