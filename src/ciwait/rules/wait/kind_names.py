"""From a kind as someone typed it to a kind that the cluster serves."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import BUILT_IN, Catalog, Kind, built_in
from ciwait.model.plan import Resource, Wait
from ciwait.model.text import some


def known_without_discovery(resource: Resource) -> Kind | None:
    kind = built_in(resource.kind, resource.group)
    return kind if kind and resource.version in (None, kind.version) else None


def candidates(resource: Resource, kinds: Sequence[Kind]) -> list[Kind]:
    """The first is the one that kubectl would take."""
    called = [kind for kind in kinds if kind.is_called(resource.kind)]
    called.sort(key=lambda kind: resource.kind.lower() in kind.aliases)  # real names come first
    if resource.group is None:
        return [kind for kind in called if resource.version in (None, kind.version)]
    versioned = [kind for kind in called if resource.version in (None, kind.version)]
    return (
        [kind for kind in versioned if kind.group == resource.group]
        or [kind for kind in called if kind.group == f"{resource.version}.{resource.group}"]
        or [kind for kind in versioned if kind.group.startswith(f"{resource.group}.")]
    )


def unknown_kind(wait: Wait, catalog: Catalog, *, was_served: bool) -> Assessment:
    resource = wait.resource
    name = ".".join(filter(None, (resource.kind, resource.version, resource.group)))
    if resource.group in catalog.broken_groups:
        message = f"the API of group {resource.group} does not answer"
        return Assessment("waiting", message, Cause.KIND_NOT_FOUND)
    if slow := sorted(
        group or "core" for group in catalog.slow_groups if _may_mean(resource, group)
    ):
        message = f"kind {name} may be in a group that has not answered yet: {some(slow)}"
        return Assessment("waiting", message, Cause.KIND_NOT_FOUND)
    if catalog.starting:
        return Assessment(
            "waiting",
            f"the API server is not ready, and has no kind {name} yet",
            Cause.KIND_NOT_FOUND,
        )
    message = f"the cluster has no kind {name}"
    similar = _similar_kinds(resource, catalog.kinds)
    # A kind that is misspelt, or served in another version, must not pass for deleted.
    has_gone = was_served and not candidates(replace(resource, version=None), catalog.kinds)
    if wait.goal == "deleted" and (has_gone or (resource.group and not similar)):
        return Assessment("ready", "deleted", warnings=() if was_served else (message,))
    if similar:
        message += f"; did you mean {some(similar)}?"
    broken = sorted(catalog.broken_groups) if resource.group is None else []
    doubt = f"its kind may be in a group that does not answer: {some(broken)}"
    return Assessment("absent", message, Cause.KIND_NOT_FOUND, warnings=(doubt,) if broken else ())


def _may_mean(resource: Resource, group: str) -> bool:
    """In any of the ways in which `candidates` reads a group's name."""
    return (
        resource.group in (None, group)
        or group == f"{resource.version}.{resource.group}"
        or group.startswith(f"{resource.group}.")
    )


def _similar_kinds(resource: Resource, kinds: Sequence[Kind]) -> list[str]:
    if same_name := [kind for kind in kinds if kind.is_called(resource.kind)]:
        return [f"{kind.name} in {kind.api_version}" for kind in same_name]
    words = {
        word: kind.qualified
        for kind in reversed((*BUILT_IN, *kinds))
        for word in (kind.name.lower(), kind.plural, *kind.aliases)
    }
    close = get_close_matches(resource.kind.lower(), words, cutoff=0.8)
    return list(dict.fromkeys(words[word] for word in close))
