"""Which commit or chart version an Argo CD or Flux object has applied."""

import re

from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_maps, as_text, dig
from ciwait.rules.custom.argo import revisions_in, sync_failed

_COMMIT = re.compile(r"[0-9a-f]{7,}")
_VERSION = re.compile(r"v?[0-9]+\.[0-9].*")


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
    arrived = any(_matches(revision, wanted.strip()) for revision in (*applied, *tried))
    return arrived, ", ".join(applied)


def _of_application(obj: Obj) -> tuple[list[str], list[str]]:
    # status.sync names the revision compared with, which is only applied once it is Synced.
    compared = revisions_in(obj.status.get("sync"))
    if dig(obj.status, "sync", "status") == "Synced":
        return compared, []
    history = as_maps(obj.status.get("history"))
    return revisions_in(history[-1] if history else None), compared if sync_failed(obj) else []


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
    # Never a branch, which every commit on it would match.
    version = re.split(r"[@+]", revision)[0].removeprefix("refs/tags/").removeprefix("v")
    return bool(_VERSION.fullmatch(wanted)) and version == wanted.removeprefix("v")
