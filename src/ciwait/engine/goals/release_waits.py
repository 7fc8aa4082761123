"""Keeps one wait for each member of the release."""

from collections.abc import Iterable
from dataclasses import replace

from ciwait.engine.goals.goal import GoalOf, Look
from ciwait.engine.phase import Life
from ciwait.model.objects import Obj
from ciwait.model.plan import EVERY_NAMESPACE, Resource, Wait
from ciwait.release.members import Provenance, ReleaseMember


class ReleaseWaits:
    def __init__(self, named: Iterable[ReleaseMember]) -> None:
        """`named`: what the input has a wait for already."""
        self._named = set(named)
        self._added: dict[ReleaseMember, tuple[Life, str]] = {}

    def covers(self, member: ReleaseMember) -> bool:
        return member in self._named or member in self._added

    def add_found(
        self,
        obj: Obj,
        source: Provenance,
        template: Wait,
        look: Look,
        goal_of: GoalOf | None = None,
    ) -> None:
        member = ReleaseMember.of(obj, look.cluster.context, source)
        if member in self._named:
            return
        life, uid = self._added.get(member, (None, ""))
        # A wait that is still open follows its name to a new object. One that is over cannot.
        if life is None or (life.is_over and uid != obj.uid):
            life = look.add_wait(wait_for(obj, template), goal_of)
        self._added[member] = (life, obj.uid)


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
