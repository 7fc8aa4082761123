"""Finds the object for each member of the release in one cluster, and has it judged."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from ciwait.engine.goals.all_workloads import place_of
from ciwait.engine.goals.bystanders import bystanders_of
from ciwait.engine.goals.goal import DONE, WATCHING, Goal, Look
from ciwait.engine.goals.release import Release
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import (
    CONFIG_MAP,
    DAEMON_SET,
    DEPLOYMENT,
    RELEASERS,
    SECRET,
    STATEFUL_SET,
    Kind,
    Query,
    built_in,
)
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.plan import Resource
from ciwait.model.pods import is_workload
from ciwait.model.shapes import as_map, dig
from ciwait.release.members import Effect, Member, ObjectPath, is_the_member
from ciwait.rules.kinds.table import pods_of
from ciwait.rules.wait.assess import query_for


class ReleaseMembers(Goal):
    only_adds_waits = is_quiet = True

    def __init__(self, release: Release) -> None:
        self._release = release
        self._handled: set[Member] = set()
        self._has_all_members = self._is_done = False

    def depends_on(self, query: Query) -> bool:
        # A member's own wait says what may not be read. The run can do without bystanders.
        return not self._has_all_members

    def assess(self, look: Look) -> Assessment | None:
        release = self._release
        release.listeners.add(look.listener)
        pending = [m for m in release.members(look.cluster) if m not in self._handled]
        # What the command has not changed yet, a later step of it may.
        due = [m for m in pending if release.is_complete or m.effect is Effect.WRITTEN]
        found = [(member, list(self._objects(member, look))) for member in due]
        # A watch that was open before may still show the old version.
        written = (member.at for member in due if not member.only_if_of or release.is_complete)
        look.snapshot.require_read_since(max(written, default=-inf))
        for member, objects in found:
            for kind, obj in objects if member.effect is Effect.WRITTEN else ():
                release.read_old_logs(obj, kind, look)
        for member in set(pending).difference(due):
            self._open_reads(member, look)
        if look.snapshot.loading:
            return None
        for member, objects in found:
            for kind, obj in objects:
                release.add(obj, kind, member, look)
            if objects or release.is_complete:
                self._handled.add(member)
        if not release.is_complete:
            return WATCHING
        self._has_all_members = True
        return self._add_bystanders(look)

    def _add_bystanders(self, look: Look) -> Assessment | None:
        release = self._release
        if not (self._is_done or release.deploy.has_failed or release.options.only_named):
            found = list(bystanders_of(list(release.changed(look.cluster)), look))
            if look.snapshot.loading:
                return None
            for kind, obj, is_linked in found:
                release.add_bystander(obj, kind, look, is_linked=is_linked)
        if not self._is_done:
            self._is_done = True
            release.wake()
        return DONE

    def _objects(self, member: Member, look: Look) -> Iterator[tuple[Kind, Obj]]:
        """Nothing for one that may yet appear."""
        path, snapshot, release = member.path, look.snapshot, self._release
        kind = _kind_of(member, look)
        if snapshot.loading and kind is None:
            return
        blank = kind or Kind(path.plural, path.group, "v1", path.plural, bool(path.namespace))
        if release.is_deleted(look.cluster, path):
            yield blank, _blank(blank, path)
            return
        query = Query(blank, path.namespace, path.name, member.labels)
        found = snapshot.find_if_allowed(query) if kind else ()
        there = [*(found or ()), *(snapshot.departed(query) if found is not None and kind else ())]
        own = [obj for obj in there if is_the_member(obj, member, look.scene.started)]
        for obj in own:
            if kind == SECRET:
                snapshot.hide_secret(obj.namespace, obj.name, obj.version)
            yield blank, obj
            yield from _releasers_of(obj, look)
        is_certain = not member.only_if_of or found is None
        if not own and is_certain and release.is_complete and (path.name or found is None):
            yield blank, _blank(blank, path)

    def _open_reads(self, member: Member, look: Look) -> None:
        """A token may expire while the command runs, and a watch that is open by then goes on."""
        path = member.path
        kind = built_in(path.plural, path.group)
        if kind and path.name and member.effect is not Effect.DELETED:
            query = Query(kind, path.namespace, path.name)
            for workload in filter(is_workload, look.snapshot.find_if_allowed(query) or ()):
                pods_of(workload, look.scene)


def _kind_of(member: Member, look: Look) -> Kind | None:
    """Its definition may have come with the release."""
    path = member.path
    if kind := built_in(path.plural, path.group):
        return kind
    kinds = catalog.kinds if (catalog := look.snapshot.catalog()) else ()
    return next((k for k in kinds if (k.group, k.plural) == (path.group, path.plural)), None)


def _blank(kind: Kind, path: ObjectPath) -> Obj:
    metadata = {"name": path.name, "namespace": path.namespace}
    return parse_object({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata})


def _releasers_of(obj: Obj, look: Look) -> Iterator[tuple[Kind, Obj]]:
    is_config = obj.kind in (CONFIG_MAP.name, SECRET.name)
    for (group, name), field in RELEASERS.items() if is_workload(obj) or is_config else ():
        if kind := look.snapshot.kind_of(group, name):
            for each in look.snapshot.find_if_allowed(Query(kind, obj.namespace)) or ():
                target = f"{dig(each.spec, field, 'kind')}/{dig(each.spec, field, 'name')}"
                tracked = as_map(each.status.get("trackedConfigs"))
                if obj.ref == target or obj.ref.lower() in tracked:
                    yield kind, each


class WorkloadsInstead(Goal):
    """For a command that changed nothing, or a failed deploy would turn green by running again."""

    only_adds_waits = is_quiet = True

    def __init__(self, release: Release, why: str) -> None:
        self._release, self._why = release, why
        self._has_added = False

    def depends_on(self, query: Query) -> bool:
        return True

    def assess(self, look: Look) -> Assessment | None:
        if self._has_added:
            return DONE
        release, kinds = self._release, (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
        template = replace(release.options.template, resource=Resource(""))
        queries = [query_for(template, kind, look.cluster.namespace) for kind in kinds]
        answers = [look.snapshot.find(query) for query in queries]
        if look.snapshot.loading:
            return None
        if None in answers:
            return Assessment("denied", "may not list the workloads", Cause.FORBIDDEN)
        self._has_added = True
        for kind, found in zip(kinds, answers, strict=True):
            for obj in (obj for obj in found or () if not obj.deleting):
                path = ObjectPath(kind.group, kind.plural, obj.namespace, obj.name)
                release.add(obj, kind, Member(path, Effect.UNCHANGED, 0, False), look)
        if release.judged:
            look.cluster.say_once("warning", release.caveat)
            return DONE
        self._has_added, release.caveat = False, ""
        message = f"{self._why}, and {place_of(queries[0])} has no workload to judge"
        return Assessment("failed", message, Cause.NOTHING_TO_JUDGE)
