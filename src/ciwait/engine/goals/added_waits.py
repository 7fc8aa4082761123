"""The waits that goals add for the objects that they find: one for each object."""

from collections.abc import Set
from dataclasses import replace

from ciwait.engine.goals.goal import GoalOf, Look
from ciwait.engine.phase import Life
from ciwait.model.objects import Obj
from ciwait.model.plan import EVERY_NAMESPACE, Resource, Wait


class AddedWaits:
    """Of one cluster. An object is known by its namespace and `Kind/name`."""

    def __init__(self, planned: Set[tuple[str, str]]) -> None:
        """`planned`: what the input has a wait for already."""
        self._planned = planned
        self._added: dict[tuple[str, str], tuple[Life, str]] = {}

    def covers(self, namespace: str, ref: str) -> bool:
        return (namespace, ref) in self._planned or (namespace, ref) in self._added

    def add_found(
        self, obj: Obj, template: Wait, look: Look, goal_of: GoalOf | None = None
    ) -> None:
        key = (obj.namespace, obj.ref)
        if key in self._planned:
            return
        life, uid = self._added.get(key, (None, ""))
        # A wait that is still open follows its name to a new object. One that is over cannot.
        if life is None or (life.is_over and uid != obj.uid):
            life = look.add_wait(wait_for(obj, template), goal_of)
        self._added[key] = (life, obj.uid)


def wait_for(obj: Obj, template: Wait) -> Wait:
    everywhere = template.namespace == EVERY_NAMESPACE
    return replace(
        template,
        name=f"{obj.ref} in {obj.namespace}" if everywhere else obj.ref,
        resource=Resource(obj.kind, obj.group, name=obj.name),
        namespace=obj.namespace,
        origin="all",
        selectors=(),
        field_selector=None,
    )
