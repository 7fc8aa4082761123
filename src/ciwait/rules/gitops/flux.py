"""What a Flux Kustomization or HelmRelease lists."""

from ciwait.model.kinds import DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET, Query
from ciwait.model.objects import Condition, Obj
from ciwait.model.shapes import as_count, as_map, as_maps, as_text, as_time, dig
from ciwait.rules.custom.gitops_revisions import applied_revision, is_among
from ciwait.rules.gitops.listing import ELSEWHERE, Deployer, HelmHooks, Listed, Listing, Source

_HELM_LABEL = "helm.toolkit.fluxcd.io/"
_LONGEST_LABEL = 63


def _of_kustomization(obj: Obj, wanted: str | None) -> Listing:
    if obj.spec.get("kubeConfig"):
        return Listing(note=ELSEWHERE)
    summary, attempted = _current(obj, "Ready"), as_text(obj.status.get("lastAttemptedRevision"))
    applied = as_text(obj.status.get("lastAppliedRevision"))
    # With health checks, a revision is applied well before lastAppliedRevision says so.
    health = _current(obj, "Healthy")
    is_checking = bool(health and health.status == "Unknown" and attempted in health.message)
    if attempted and (is_checking or (summary and summary.reason == "HealthCheckFailed")):
        revision, is_wanted = attempted, not wanted or is_among(wanted, [attempted])
    else:
        settled = applied and attempted in ("", applied) and _has_observed_its_spec(obj)
        revision, is_wanted = applied, bool(settled) and _has_arrived(obj, wanted)
    if not is_wanted:
        return Listing()
    return Listing(
        entries=_inventory(obj),
        revisions=dict.fromkeys(_sources(obj), revision),
        progress=health.message if health and is_checking else "",
    )


def _of_helm_release(obj: Obj, wanted: str | None) -> Listing:
    if obj.spec.get("kubeConfig"):
        return Listing(note=ELSEWHERE)
    summary = _current(obj, "Ready")
    if summary and summary.true and _has_observed_its_spec(obj) and _has_arrived(obj, wanted):
        entries = _inventory(obj)
        return Listing(entries=entries, labelled=() if entries else _by_labels(obj))
    attempt = [
        as_text(obj.status.get(key))
        for key in ("lastAttemptedRevision", "lastAttemptedRevisionDigest")
    ]
    if not summary or summary.true or (wanted and not is_among(wanted, attempt)):
        return Listing()
    # Until Helm returns, the inventory and the history are the previous release's.
    if summary.status == "Unknown" and summary.updated:
        return Listing(
            labelled=_by_labels(obj),
            helm_hooks=_helm_hooks(obj),
            began=summary.updated,
            may_retry=True,
            only_new_pods=True,
            progress=summary.message,
        )
    return _of_failed_release(obj, attempt[0])


def _of_failed_release(obj: Obj, version: str) -> Listing:
    releases = sorted(as_maps(obj.status.get("history")), key=lambda r: as_count(r.get("version")))
    for release in reversed(releases[-2:]):  # the last may be its rollback
        began = as_time(release.get("lastDeployed"))
        if began and (release.get("status"), release.get("chartVersion")) == ("failed", version):
            return Listing(
                labelled=_by_labels(obj) if release is releases[-1] else (),
                helm_hooks=_helm_hooks(obj),
                began=began,
                may_retry=not obj.has("Stalled"),
                only_new_pods=True,
            )
    return Listing()


def _helm_hooks(obj: Obj) -> HelmHooks:
    target = as_text(obj.spec.get("targetNamespace"))
    by_default = f"{target}-{obj.name}" if target else obj.name
    return HelmHooks(target or obj.namespace, as_text(obj.spec.get("releaseName")) or by_default)


def _current(obj: Obj, type_: str) -> Condition | None:
    condition = obj.condition(type_)
    return condition if condition and condition.generation in (None, obj.generation) else None


def _has_observed_its_spec(obj: Obj) -> bool:
    return obj.status.get("observedGeneration") in (None, obj.generation)


def _has_arrived(obj: Obj, wanted: str | None) -> bool:
    applied = applied_revision(obj, wanted) if wanted else None
    return not applied or applied[0]


def _inventory(obj: Obj) -> list[Listed]:
    """An id is NAMESPACE_NAME_GROUP_KIND. Only the names of roles have underscores in them."""
    ids = (as_text(item.get("id")) for item in as_maps(dig(obj.status, "inventory", "entries")))
    parts = (each.split("_") for each in ids)
    return [Listed(part[2], part[3], part[0], part[1]) for part in parts if len(part) == 4]


def _by_labels(obj: Obj) -> list[Query]:
    if len(obj.name) > _LONGEST_LABEL:
        return []
    namespace = as_text(obj.spec.get("targetNamespace")) or obj.namespace
    labels = f"{_HELM_LABEL}name={obj.name},{_HELM_LABEL}namespace={obj.namespace}"
    kinds = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB)
    return [Query(kind, namespace, labels=labels) for kind in kinds]


def _sources(obj: Obj) -> list[Source]:
    source = as_map(obj.spec.get("sourceRef"))
    namespace = as_text(source.get("namespace")) or obj.namespace
    return [(as_text(source.get("kind")), namespace, as_text(source.get("name")))]


def _syncs_by_itself(obj: Obj) -> bool:
    return obj.spec.get("suspend") is not True


KUSTOMIZATION = Deployer(_of_kustomization, _sources, _syncs_by_itself)
# Its revision is a chart's version, which no other deployer shares.
HELM_RELEASE = Deployer(_of_helm_release, lambda obj: (), _syncs_by_itself)
