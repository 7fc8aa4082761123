"""What an Argo CD Application lists."""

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


def _listing(app: Obj, wanted: str | None) -> Listing:
    listing = _of_the_sync(app, wanted)
    if _is_in_sync(app, wanted):
        revisions = _by_source(app, app.status.get("sync"))
        entries = [
            _entry(item)
            for item in as_maps(app.status.get("resources"))
            if not item.get("hook") and not item.get("requiresPruning")
        ]
        listing = replace(listing, entries=entries, revisions=revisions)
    errors = (f"{c.type}: {c.message}" for c in app.conditions if c.type in _RENDERING_ERRORS)
    listing = replace(listing, error=next(errors, ""))
    if _deploys_here(app):
        return listing
    return Listing(progress=listing.progress, error=listing.error, note=ELSEWHERE)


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
