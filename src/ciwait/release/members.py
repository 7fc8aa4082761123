"""A release is an explicit set of objects, each with how ciwait knows of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ciwait.model.objects import HELM_NAMESPACE, HELM_RELEASE, Obj
from ciwait.model.shapes import as_maps, dig
from ciwait.rules.kinds.record import is_helm_hook

_STARTED_BY_HAND = "cronjob.kubernetes.io/instantiate"
_CLOCK_SLACK = 2  # timestamps are cut to the second, and news of a call comes a moment late


class Effect(Enum):
    WRITTEN = auto()
    UNCHANGED = auto()  # it was already as the command wanted it
    DELETED = auto()


class ObjectPath(NamedTuple):
    """As a request's URL has it. With no name, it is a whole collection."""

    group: str
    plural: str
    namespace: str
    name: str


class HelmReleaseName(NamedTuple):
    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class Member:
    """Times are seconds since the run's start."""

    path: ObjectPath
    effect: Effect
    at: float
    is_recorded: bool = True  # else it was observed
    verb: str = "apply"  # the call's subcommand
    call_began_at: float = 0
    # Helm also reads what `lookup` names, so only the object itself shows that it is a member.
    only_if_of: HelmReleaseName | None = None
    # For a path with no name: the objects with these labels, or those that this manager made.
    labels: str = ""
    made_by: str | None = None
    among: frozenset[str] = frozenset()  # the names that it printed


def is_the_member(obj: Obj, member: Member, run_started: float) -> bool:
    """For an object at its path. `run_started` is on the server's clock."""
    is_new = (obj.created or 0) >= run_started + member.call_began_at - _CLOCK_SLACK
    if release := member.only_if_of:
        own = helm_release_of(obj)
        return (is_new and is_helm_hook(obj)) or bool(own and release in (own, ("", "")))
    if member.made_by is None:
        return True
    in_time = is_new and (obj.created or 0) <= run_started + member.at + _CLOCK_SLACK
    if member.among:
        return in_time and obj.name in member.among
    managers = ("", *(writer.manager for writer in obj.writers))
    return in_time and not is_controlled(obj) and member.made_by in managers


def merged(members: Iterable[Member]) -> dict[ObjectPath, Member]:
    """What the command did last to each, given in order. Reading one again undoes no write."""
    latest: dict[ObjectPath, Member] = {}
    for member in members:
        before = latest.get(member.path)
        was_written = before and before.effect is Effect.WRITTEN and not before.only_if_of
        if not (was_written and member.effect is Effect.UNCHANGED):
            latest[member.path] = member
    return latest


def is_controlled(obj: Obj) -> bool:
    if obj.owner is None or _STARTED_BY_HAND in obj.annotations:
        return False
    references = as_maps(dig(obj.raw, "metadata", "ownerReferences"))
    return not references or any(reference.get("controller") for reference in references)


def helm_release_of(obj: Obj) -> HelmReleaseName | None:
    name = obj.annotations.get(HELM_RELEASE)
    namespace = obj.annotations.get(HELM_NAMESPACE, obj.namespace)
    return HelmReleaseName(namespace, name) if name else None
