"""Keeps one wait for each object, however many ways lead to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ciwait.cache.cluster import Cluster
from ciwait.engine.clusters import Clusters
from ciwait.engine.goals.goal import GoalOf, Look
from ciwait.engine.phase import Life
from ciwait.model.kinds import Kind, built_in
from ciwait.model.objects import Obj
from ciwait.model.plan import NO_CLUSTER, Resource, Wait

_Key = tuple[str, str, str, str]  # server, namespace, kind and name


class ReleaseWaits:
    def __init__(self) -> None:
        self._named: set[_Key] = set()
        self._added: dict[_Key, tuple[Life, str]] = {}

    def note_named(self, wait: Wait, cluster: Cluster) -> None:
        if wait.goal == "ready" or wait.skip:
            self._named.add(_key(wait, cluster))

    def covers(self, wait: Wait, cluster: Cluster) -> bool:
        return _key(wait, cluster) in self._named or _key(wait, cluster) in self._added

    def add(self, wait: Wait, uid: str, look: Look, goal_of: GoalOf | None = None) -> None:
        if (key := _key(wait, look.cluster)) in self._named:
            return
        life, known = self._added.get(key, (None, ""))
        # A wait that is still open follows its name to a new object. One that is over cannot.
        if life is None or (life.is_over and uid not in ("", known)):
            life = look.add_wait(wait, goal_of, look.cluster)
        self._added[key] = (life, uid)


def _key(wait: Wait, cluster: Cluster) -> _Key:
    kind = built_in(wait.resource.kind, wait.resource.group)
    namespace = wait.namespace or cluster.namespace if kind is None or kind.namespaced else ""
    return cluster.api.server, namespace, wait.resource.kind.lower(), wait.resource.name or ""


class HeldBackWaits:
    """The user's own, under `ciwait run`. Each begins once its object is deployed, or the command
    has ended. So the old version can neither pass for the new one, nor fail its own fix.
    """

    def __init__(
        self, waits: Sequence[Wait], clusters: Clusters, added: ReleaseWaits, *, is_checked: bool
    ) -> None:
        """`is_checked`: one that stands for a member gets a member's checks."""
        self._clusters, self._added, self._is_checked = clusters, added, is_checked
        self._by_name: dict[str | None, list[Wait]] = {}
        for wait in waits:
            self._by_name.setdefault(wait.resource.name, []).append(wait)

    def __iter__(self) -> Iterator[Wait]:
        return (wait for waits in self._by_name.values() for wait in waits)

    def begin_those_for(self, obj: Obj, kind: Kind, look: Look) -> None:
        """One that names no place is about the object that was deployed."""
        named = self._by_name.get(obj.name, [])
        for wait in [wait for wait in named if self._is_for(wait, obj, kind, look)]:
            named.remove(wait)
            placed = replace(wait, namespace=obj.namespace or None, in_release=self._is_checked)
            resource = Resource(kind.name, kind.group, name=obj.name)  # however it was spelt
            self._added.note_named(replace(placed, resource=resource), look.cluster)
            look.add_wait(placed, None, look.cluster)

    def begin_the_rest(self, usual: Cluster | None, namespace: str | None, look: Look) -> None:
        """`usual` and `namespace`: where every call of the command went, if they agree."""
        for wait in self:
            cluster = usual if usual and wait.context is None else self._clusters[wait.context]
            if cluster is usual and wait.namespace is None:
                wait = replace(wait, namespace=namespace)
            self._added.note_named(wait, cluster)
            look.add_wait(wait, None, cluster)
        self._by_name.clear()

    def _is_for(self, wait: Wait, obj: Obj, kind: Kind, look: Look) -> bool:
        resource = wait.resource
        if wait.goal == "deleted" or wait.one_of_several or wait.context == NO_CLUSTER:
            return False
        if not kind.is_called(resource.kind) or resource.group not in (None, kind.group):
            return False
        if wait.context and self._clusters[wait.context].api.server != look.cluster.api.server:
            return False
        return not obj.namespace or wait.namespace in (None, obj.namespace)
