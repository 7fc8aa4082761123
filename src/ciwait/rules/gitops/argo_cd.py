"""What an Argo CD Application lists."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_map, as_maps, as_text, as_time, dig
from ciwait.rules.custom.argo import revisions_in, sources_differ, sources_in, why_stale
from ciwait.rules.custom.fields import detail_of
from ciwait.rules.custom.gitops_revisions import applied_revision, is_among
from ciwait.rules.gitops.listing import ELSEWHERE, Deployer, Hook, Listed, Listing, Source

_THIS_SERVER, _THIS_CLUSTER = "https://kubernetes.default.svc", "in-cluster"
_STAGES = ("PreSync", "Sync", "PostSync")
_RENDERING_ERRORS = ("ComparisonError", "InvalidSpecError")
_FINAL = re.compile("generate manifest|Manifest generation error|will wipe out all resources")
_PASSING = re.compile(
    r"Unavailable|[Dd]eadline ?[Ee]xceeded|timeout|timed out|connection re|no such host|EOF"
    r"|\b50[234]\b"
)


def _listing(app: Obj, wanted: str | None) -> Listing:
    listing = _of_the_sync(app, wanted)
    if _is_in_sync(app, wanted):
        revisions = _by_source(app, app.status.get("sync"))
        entries = [
            _entry(item)
            for item in as_maps(app.status.get("resources"))
            if not item.get("hook") and not item.get("requiresPruning")
        ]
        listing = replace(listing, entries=entries, revisions=revisions, is_empty=not entries)
    if not _deploys_here(app):
        listing = Listing(progress=listing.progress, is_empty=listing.is_empty, note=ELSEWHERE)
    for condition in app.conditions:
        is_final = bool(_FINAL.search(condition.message) and not _PASSING.search(condition.message))
        if condition.type in _RENDERING_ERRORS or (condition.type == "SyncError" and is_final):
            compared = revisions_in(app.status.get("sync"))
            is_of_another = (
                wanted and condition.type == "SyncError" and not is_among(wanted, compared)
            )
            return replace(
                listing,
                error=f"{condition.type}: {condition.message}",
                error_is_final=is_final and not why_stale(app) and not is_of_another,
                error_at=condition.updated or 0,
            )
    return listing


def _is_in_sync(app: Obj, wanted: str | None) -> bool:
    phase = dig(app.status, "operationState", "phase")
    if app.raw.get("operation") or phase in ("Running", "Terminating") or why_stale(app):
        return False
    applied = applied_revision(app, wanted) if wanted else None
    return dig(app.status, "sync", "status") == "Synced" and (not applied or applied[0])


def _of_the_sync(app: Obj, wanted: str | None) -> Listing:
    """The latest sync's result grows wave by wave, and so says how far it has come."""
    sync = as_map(app.status.get("operationState"))
    result, asked = as_map(sync.get("syncResult")), as_map(dig(sync, "operation", "sync"))
    tried = revisions_in(result) or revisions_in(asked)
    running = sync.get("phase") in ("Running", "Terminating")
    is_wanted = is_among(wanted, tried) if wanted else tried == revisions_in(app.status.get("sync"))
    next_is_queued = bool(app.raw.get("operation")) and not running
    if not is_wanted or next_is_queued or asked.get("dryRun") or sources_differ(app.spec, result):
        return Listing()
    items = as_maps(result.get("resources"))
    return Listing(
        entries=[_entry(i) for i in items if not i.get("hookType") and i.get("status") == "Synced"],
        hooks=[] if sync.get("phase") == "Succeeded" else _open_hooks(items),
        began=as_time(sync.get("startedAt")) or 0,
        may_retry=running,
        revisions=_by_source(app, result),
        progress=f"a sync is under way{detail_of(sync)}" if running else "",
    )


def _open_hooks(items: Sequence[Json]) -> list[Hook]:
    hooks = []
    for item in items:
        stage, phase = as_text(item.get("syncPhase") or item.get("hookType")), item.get("hookPhase")
        if item.get("hookType") and stage in _STAGES and phase != "Succeeded":
            why = as_text(item.get("message")) or "no reason given"
            hooks.append(Hook(_entry(item), stage, why if phase in ("Failed", "Error") else ""))
    return hooks


def _entry(item: Json) -> Listed:
    return Listed(*(as_text(item.get(key)) for key in Listed._fields))


def _deploys_here(app: Obj) -> bool:
    server, name = (as_text(dig(app.spec, "destination", key)) for key in ("server", "name"))
    return server.rstrip("/") == _THIS_SERVER or name == _THIS_CLUSTER


def _sources(app: Obj) -> list[Source]:
    return [
        (
            as_text(source.get("repoURL")).rstrip("/").removesuffix(".git"),
            as_text(source.get("chart")),
            as_text(source.get("targetRevision")) or "HEAD",
        )
        for source in sources_in(app.spec)
    ]


def _by_source(app: Obj, block: object) -> dict[Source, str]:
    return dict(zip(_sources(app), revisions_in(block), strict=False))


def _syncs_by_itself(app: Obj) -> bool:
    automated = dig(app.spec, "syncPolicy", "automated")
    return automated is not None and dig(automated, "enabled") is not False


APPLICATION = Deployer(_listing, _sources, _syncs_by_itself)


def _generated(generator: Obj, wanted: str | None) -> Listing:
    group, kind = "argoproj.io", "Application"
    items = as_maps(generator.status.get("resources"))
    names = ((as_text(item.get("namespace")), as_text(item.get("name"))) for item in items)
    return Listing(
        [Listed(group, kind, place or generator.namespace, name) for place, name in names]
    )


APPLICATION_SET = Deployer(_generated, lambda generator: (), lambda generator: True)
