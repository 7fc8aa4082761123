"""Waits for a release's members, as if their manifests had been given."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.config.drafts import BLANK, Draft, Resolver
from ciwait.config.keys.applicability import DEMANDING
from ciwait.config.keys.fail_on import FAIL_ON_LOG_LINE
from ciwait.config.keys.settings import Setting, Settings, value_of, with_settings
from ciwait.config.keys.table import KEYS
from ciwait.config.limits import MAX_WAITS
from ciwait.config.manifests import NOT_DEPLOYED, read_manifest
from ciwait.config.names import uniquely_named
from ciwait.config.plan import resolve_drafts
from ciwait.config.problems import Findings, refusal
from ciwait.config.yaml.documents import parse_documents
from ciwait.config.yaml.tree import Items, Map, Node, find_text, too_many_waits
from ciwait.masking.values import secret_values
from ciwait.model.errors import InputError, Location
from ciwait.model.images import images_of
from ciwait.model.kinds import Kind
from ciwait.model.objects import Obj
from ciwait.model.plan import Resource, SecretValues, Wait
from ciwait.model.pods import is_job
from ciwait.release.helm_record import Rendered

# The keys that are about the release itself, or that are not handed on as settings.
_NOT_HANDED_ON = ("resource", "release", "name", "revision", "context", "logs")


class Contents(NamedTuple):
    waits: tuple[Wait, ...]
    secrets: SecretValues


def read_templates(templates: Iterable[Rendered], release: Wait, skips: Sequence[str]) -> Contents:
    """The release's own keys apply as flags would."""
    drafts: list[Draft] = []
    objects: list[Map] = []
    for template in templates:
        findings = Findings()
        try:
            for document in parse_documents(template.text, template.path):
                for root in _objects(document.root):
                    objects.append(root)
                    draft = read_manifest(root, template.path, skips, findings, deleting=False)
                    drafts.append(_of_the_release(draft, template.path, release))
            findings.check()
        except InputError:
            raise _unreadable(Location(template.path), release) from None
        if len(drafts) > MAX_WAITS:
            raise too_many_waits(Location(template.path))
    findings = Findings()
    waits = resolve_drafts(drafts, _handed_on(release), {}, findings)
    if findings.problems:
        raise _unreadable(release.location, release)
    deployed = [
        replace(w, context=release.context, in_release=True)
        for w in waits
        if w.skip != NOT_DEPLOYED
    ]
    return Contents(uniquely_named(deployed), secret_values(*objects))


def wait_for_member(obj: Obj, kind: Kind, template: Wait, skips: Sequence[str]) -> Wait:
    """For a live object, as if its manifest had been given. With no name, for all of its kind."""
    place = Location(obj.ref)
    metadata = {"name": obj.name or "any", "annotations": obj.annotations}
    text = json.dumps({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata})
    (root,) = _objects(next(parse_documents(text, obj.ref)).root)
    findings = Findings()
    draft = read_manifest(root, obj.ref, skips, findings, deleting=False)
    draft.base = replace(
        draft.base,
        resource=Resource(kind.name, kind.group, name=obj.name or None),
        location=place,
        logs=template.logs,
        manifest_images=tuple(images_of(obj)),
        cleans_itself_up=not obj.uid and is_job(obj),
    )
    flags = {k: v for k, v in _handed_on(template).items() if k not in ("selectors", "namespace")}
    wait = Resolver(flags, {}, findings, [draft]).resolve(draft)[0]
    findings.check()
    namespace = obj.namespace or None
    return replace(
        wait,
        namespace=namespace,
        location=None,
        manifest_images=(),
        was_deployed=True,
        in_release=True,
    )


def demands_of(wait: Wait) -> set[str]:
    """The keys by which it asks for more than health."""
    names = DEMANDING - {"selectors"}
    return {name for name in names if value_of(wait, KEYS[name]) != value_of(BLANK, KEYS[name])}


def asks_for_more_than_health(wait: Wait) -> bool:
    return wait != for_health_alone(wait)


def for_health_alone(wait: Wait) -> Wait:
    place = Location(wait.name)
    unset = {name: Setting(value_of(BLANK, KEYS[name]), place) for name in DEMANDING}
    return with_settings(wait, unset)


def _objects(node: Node) -> Iterator[Map]:
    """More lenient than with a file: whatever Helm applied is there to be waited for."""
    if not isinstance(node, Map):
        return
    if find_text(node, "kind").endswith("List") and not find_text(node, "metadata", "name"):
        items = node.get("items")
        for item in items if isinstance(items, Items) else ():
            yield from _objects(item)
    elif find_text(node, "kind"):
        yield node


def _of_the_release(draft: Draft, path: str, release: Wait) -> Draft:
    # A line of the output is not that line of the template.
    base = replace(draft.base, location=Location(path), logs=release.logs, release=release.release)
    return replace(draft, base=base)


def _handed_on(release: Wait) -> Settings:
    handed_on = {
        name: value
        for name, key in KEYS.items()
        if name not in _NOT_HANDED_ON and (value := value_of(release, key)) != value_of(BLANK, key)
    }
    if release.fail_on_log_line:
        handed_on[FAIL_ON_LOG_LINE] = release.fail_on_log_line
    return {
        name: Setting(value, release.location or Location(name))
        for name, value in handed_on.items()
    }


def _unreadable(place: Location | None, release: Wait) -> InputError:
    """The real message may quote the manifest."""
    message = f"release {release.release} has an object or annotation that cannot be waited for"
    hint = (
        f"helm get manifest {release.release} | ciwait validate -f -, with the same flags, says why"
    )
    return refusal(message, place, hint)
