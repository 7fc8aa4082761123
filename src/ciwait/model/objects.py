"""A Kubernetes object, with the fields that every rule needs read out once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ciwait.model.shapes import Json, as_map, as_maps, as_number, as_text, as_time
from ciwait.model.write_times import WriteTimes


class Condition(NamedTuple):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    generation: int | None = None
    updated: float | None = None

    @property
    def true(self) -> bool:
        return self.status.lower() == "true"

    @property
    def false(self) -> bool:
        return self.status.lower() == "false"

    def __str__(self) -> str:
        why = self.message or self.reason
        return f"{self.type}={self.status}" + (f": {why}" if why else "")


class Owner(NamedTuple):
    group: str
    kind: str
    name: str
    uid: str


@dataclass(slots=True, eq=False)
class Obj:
    """Never changed once read. Not `frozen`, which triples the cost of building one."""

    group: str
    kind: str
    name: str
    namespace: str
    uid: str
    version: str  # metadata.resourceVersion
    generation: int | None
    created: float | None
    deleting: bool
    finalizers: tuple[str, ...]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    owner: Owner | None  # the controller, else the first owner
    conditions: tuple[Condition, ...]
    raw: Json
    written: WriteTimes | None = field(default=None, kw_only=True)

    @property
    def ref(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def spec(self) -> Json:
        return as_map(self.raw.get("spec"))

    @property
    def status(self) -> Json:
        return as_map(self.raw.get("status"))

    def condition(self, type_: str) -> Condition | None:
        """The condition of that type, in any letter case. The last wins where it repeats."""
        wanted = type_.lower()
        for condition in reversed(self.conditions):
            if condition.type.lower() == wanted:
                return condition
        return None

    def has(self, type_: str) -> bool:
        condition = self.condition(type_)
        return condition is not None and condition.true


def read_conditions(value: object) -> tuple[Condition, ...]:
    return tuple(
        Condition(
            as_text(item.get("type")),
            as_text(item.get("status")),
            as_text(item.get("reason")),
            as_text(item.get("message")),
            as_number(item.get("observedGeneration")),
            as_time(item.get("lastUpdateTime") or item.get("lastTransitionTime")),
        )
        for item in as_maps(value)
    )


def group_of(api_version: object) -> str:
    return as_text(api_version).rpartition("/")[0]
