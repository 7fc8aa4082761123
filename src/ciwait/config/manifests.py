"""A wait for each object in a manifest. Of a Secret, only the metadata is looked at."""

from collections.abc import Sequence
from dataclasses import replace

from ciwait.config.annotations import PREFIXES, SKIPPED, asks_to_skip, read_annotations
from ciwait.config.drafts import BLANK, Draft
from ciwait.config.keys.applicability import RUNS_CONTAINERS
from ciwait.config.keys.resources import NAMESPACE, known_kind, named, parse_typed
from ciwait.config.keys.settings import Setting, Settings
from ciwait.config.keys.user_value import UserValue
from ciwait.config.problems import Findings, quoted, refusal
from ciwait.config.skips import is_skipped
from ciwait.config.yaml.tree import RENDER_FIRST, Items, Map, Node, find, find_text, is_null
from ciwait.model.errors import BadValue, Location
from ciwait.model.plan import Resource

NOT_DEPLOYED = "not part of an install or upgrade"

# Each tool's annotation for a hook, and the values with which it is part of a deploy.
_DEPLOY_HOOKS = {
    "argocd.argoproj.io/hook": ("presync", "sync", "postsync"),
    "helm.sh/hook": ("pre-install", "post-install", "pre-upgrade", "post-upgrade"),
}
_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))
_GENERATED = "its name is generated: pipe in kubectl create -o yaml, or set ciwait/selectors"


def read_manifest(
    manifest: Map, file: str, skips: Sequence[str], findings: Findings, *, deleting: bool
) -> Draft:
    place = Location(file, manifest.line)
    resource = _resource(manifest, place)
    name = resource.name or find_text(manifest, "metadata", "generateName")
    base = replace(BLANK, resource=resource, location=place, origin="manifest")
    own: Settings = {}
    metadata = _entries(manifest, file, "metadata")
    if "namespace" in metadata and (namespace := NAMESPACE.read(metadata["namespace"])):
        own["namespace"] = Setting(namespace, metadata["namespace"].place)
    annotations = _entries(manifest, file, "metadata", "annotations", only=PREFIXES)

    skip = None
    if not _is_deployed(manifest):
        skip = NOT_DEPLOYED
    elif is_skipped(skips, resource.kind, resource.group or "", name):
        skip = "left out by --skip"
    elif asks_to_skip(annotations):
        skip = SKIPPED
    elif not deleting:
        own |= read_annotations(annotations, findings)
    if not resource.name:
        base = replace(base, name=f"{resource.kind}/{name}*")
        if not skip and own.keys().isdisjoint(("selectors", "resource")):
            skip = _GENERATED
            findings.warn(f"{base.name} is not waited for, as {skip}", place)
    if skip:
        base = replace(base, skip=skip)
    elif "resource" not in own:
        images = _images(manifest, resource, file)
        base = replace(base, manifest_images=images, cleans_itself_up=_cleans_itself_up(manifest))
    labels = _entries(manifest, file, "metadata", "labels")
    return Draft(base, own, labels={key: find_text(value.node) for key, value in labels.items()})


def _entries(
    manifest: Map, file: str, *path: str, only: tuple[str, ...] = ("",)
) -> dict[str, UserValue]:
    mapping = find(manifest, *path)
    if not isinstance(mapping, Map):
        return {}
    return {
        str(key): UserValue(node, Location(file, mapping.lines[key]), key, "write it as one string")
        for key, node in mapping.items()
        if key.startswith(only)
    }


def _resource(manifest: Map, place: Location) -> Resource:
    name = find_text(manifest, "metadata", "name")
    prefix = find_text(manifest, "metadata", "generateName")
    kind = find_text(manifest, "kind")
    try:
        resource = parse_typed(find_text(manifest, "apiVersion"), kind)
        if not name and not prefix:
            raise BadValue(f"the {resource.kind} has no metadata.name", "add one")
        metadata = manifest["metadata"]
        if isinstance(metadata, Map):
            place = Location(place.file, metadata.lines["name" if name else "generateName"])
        if name:
            return named(resource, name)
        named(resource, prefix + "x")
    except BadValue as error:
        # A slip in a Secret's indentation can fold its data into these fields.
        secret = kind.lower().startswith("secret")
        message = "a Secret's apiVersion, kind or name is not valid" if secret else str(error)
        raise refusal(message, place, error.suggestion) from None
    return resource


def _annotation(manifest: Map, name: str) -> str:
    return find_text(manifest, "metadata", "annotations", name)


def _is_deployed(manifest: Map) -> bool:
    if _annotation(manifest, "config.kubernetes.io/local-config") == "true":
        return False
    hooks = {key: _annotation(manifest, key).lower() for key in _DEPLOY_HOOKS}
    # With both, it is not known which tool deployed it, so either may have.
    return not any(hooks.values()) or any(
        hook.strip() in _DEPLOY_HOOKS[key] for key in hooks for hook in hooks[key].split(",")
    )


def _cleans_itself_up(manifest: Map) -> bool:
    for key in _DEPLOY_HOOKS:
        if _annotation(manifest, key) and _annotation(manifest, f"{key}-delete-policy"):
            return True
    is_job = find_text(manifest, "kind") == "Job"
    return is_job and not is_null(find(manifest, "spec", "ttlSecondsAfterFinished"))


def _images(manifest: Map, resource: Resource, file: str) -> tuple[tuple[str, str], ...]:
    kind = known_kind(resource)
    if kind and kind.name not in RUNS_CONTAINERS:
        return ()
    paths = (("spec",),) if kind and kind.name == "Pod" else _POD_SPECS
    images = []
    for path in paths:
        for key in ("initContainers", "containers"):
            for container in _maps(find(manifest, *path, key)):
                image = find_text(container, "image")
                if "{{" in image and kind:
                    place = Location(file, container.lines["image"])
                    raise refusal(f"{quoted(image)} is an unrendered template", place, RENDER_FIRST)
                # A placeholder is filled in on its way to the cluster, so it says nothing.
                if image and "$" not in image and "{{" not in image:
                    images.append((find_text(container, "name"), image))
    return tuple(images)


def _maps(node: Node | None) -> list[Map]:
    return [item for item in node if isinstance(item, Map)] if isinstance(node, Items) else []
