"""What a deployer has been given to deploy, and by which name it knows the wanted revision."""

from dataclasses import replace
from typing import NamedTuple

from ciwait.model.kinds import Query
from ciwait.model.objects import Condition, Obj
from ciwait.model.plan import Wait
from ciwait.model.shapes import Json, as_map, as_maps, as_text, dig
from ciwait.rules.custom.gitops_revisions import commit_of_tag, is_among
from ciwait.rules.scene import Scene

_SOURCES = "source.toolkit.fluxcd.io"
_ORIGIN = "org.opencontainers.image.revision"


class _Manifests(NamedTuple):
    """Those that the wanted revision was built to."""

    digest: str


def with_its_own_revision(deployer: Obj, wait: Wait, scene: Scene) -> Wait:
    wanted = wait.revision
    if not wanted:
        return wait
    if (deployer.group, deployer.kind) == ("argoproj.io", "Application"):
        return replace(wait, revision=commit_of_tag(deployer, wanted) or wanted)
    if deployer.group == "kustomize.toolkit.fluxcd.io":
        return replace(wait, revision=_in_a_kustomization(deployer, wanted, scene) or wanted)
    return wait


def _in_a_kustomization(obj: Obj, wanted: str, scene: Scene) -> str:
    """A later commit with the same manifests takes over the earlier one's entry in the history."""
    history = as_maps(obj.status.get("history"))
    for entry in history:
        if is_among(wanted, map(as_text, as_map(entry.get("metadata")).values())):
            scene.remember(_Manifests(as_text(entry.get("digest"))), obj.uid)
            break
    built = scene.recall(_Manifests, obj.uid)
    if built and built.digest and history and history[0].get("digest") == built.digest:
        return as_text(dig(history[0], "metadata", "revision"))
    # Until its health checks end, only an OCI source knows which commit it was made from.
    is_oci = dig(obj.spec, "sourceRef", "kind") == "OCIRepository"
    source = _source(obj, as_map(obj.spec.get("sourceRef")), scene) if is_oci else None
    artifact = as_map(source.status.get("artifact")) if source else {}
    is_made_from_it = is_among(wanted, [as_text(dig(artifact, "metadata", _ORIGIN))])
    return as_text(artifact.get("revision")) if is_made_from_it else ""


def why_behind_its_source(obj: Obj, scene: Scene) -> str | None:
    """A new artifact changes no generation, so until Flux tries it the old Ready stands."""
    if not obj.group.endswith(".toolkit.fluxcd.io") or obj.spec.get("suspend") is True:
        return None
    namespace, _, chart = as_text(obj.status.get("helmChart")).partition("/")
    own_chart = {"kind": "HelmChart", "namespace": namespace, "name": chart}
    reference = as_map(obj.spec.get("sourceRef") or obj.spec.get("chartRef")) or own_chart
    source = _source(obj, reference, scene)
    if source is None or source.spec.get("suspend") is True:
        return None
    revision = as_text(dig(source.status, "artifact", "revision"))
    summary = source.condition("Ready")
    is_current = source.status.get("observedGeneration") in (None, source.generation)
    if not is_current or (summary and not summary.true and _must_be_ready(source, summary)):
        return f"{source.ref} has not fetched what its spec asks for" + (
            f" ({summary})" if summary and not summary.true else ""
        )
    keys = (
        "lastAttemptedRevision",
        "lastAttemptedRevisionDigest",
        "observedSourceArtifactRevision",
    )
    attempted = [text for key in keys if (text := as_text(obj.status.get(key)))]
    if revision and attempted and not {revision, revision.partition("@")[2]} & set(attempted):
        return f"Flux has not yet tried {revision} of {source.ref}"
    return why_behind_its_source(source, scene) if source.kind == "HelmChart" != obj.kind else None


def _must_be_ready(source: Obj, summary: Condition) -> bool:
    """A repository that is briefly out of reach keeps its artifact."""
    return source.kind == "HelmChart" or not summary.false


def _source(obj: Obj, reference: Json, scene: Scene) -> Obj | None:
    name = as_text(reference.get("name"))
    kind = scene.snapshot.kind_of(_SOURCES, as_text(reference.get("kind"))) if name else None
    namespace = as_text(reference.get("namespace")) or obj.namespace
    found = scene.snapshot.find_if_allowed(Query(kind, namespace, name)) if kind else None
    return found[0] if found else None
