"""A release is an explicit set of objects, each with how ciwait knows of it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait


class Provenance(Enum):
    NAMED = auto()  # by the user, or in a manifest
    HELM = auto()  # in Helm's record of the release
    OBSERVED = auto()  # it changed while the command ran
    FOUND = auto()  # it is simply there


@dataclass(frozen=True, slots=True)
class ReleaseMember:
    """Equal for the same object, however it is known."""

    context: str
    namespace: str
    kind: str
    name: str
    source: Provenance = field(compare=False)

    @classmethod
    def of(cls, obj: Obj, context: str, source: Provenance) -> "ReleaseMember":
        return cls(context, obj.namespace, obj.kind, obj.name, source)

    @classmethod
    def named_by(
        cls, wait: Wait, context: str, namespace: str, source: Provenance
    ) -> "ReleaseMember":
        """`context` and `namespace` are those of the wait's cluster."""
        resource = wait.resource
        return cls(context, wait.namespace or namespace, resource.kind, resource.name or "", source)
