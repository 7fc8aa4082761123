"""A Kubernetes object, with the fields that every rule needs read out once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ciwait.model.shapes import Json, as_map, as_maps, as_number, as_text, as_time, dig

_NOT_SPEC = frozenset({"f:metadata", "f:status", "f:apiVersion", "f:kind"})

_CONTROLLER = re.compile(
    r"controller|operator|manager|agent|server|scheduler|autoscaler|provisioner|injector|reloader"
    r"|^(kubelet|kube-|k3s|deploy@|keda|flagger|karpenter|cilium|calico|pilot|olm|catalog)",
    re.IGNORECASE,
)
HELM_RELEASE, HELM_NAMESPACE = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"
TO_REACT = 30  # how long an operator may take to pass a change on


class WriteTimes(NamedTuple):
    """Cut to the second. `spec` also moves when a writer of the spec changes only a label."""

    spec: float
    status: float


class Writer(NamedTuple):
    """A client that has written an object's spec, and when it last wrote anything."""

    manager: str
    time: float
    writes_status: bool
    sets_replicas: bool
    is_an_apply: bool  # on the server's side


def read_writers(entries: Sequence[Json]) -> tuple[Writer, ...]:
    """Of a kind with no spec, such as a ServiceAccount, any client that wrote it."""
    reporters = [entry.get("manager") for entry in entries if entry.get("subresource") == "status"]
    return tuple(
        Writer(
            as_text(entry.get("manager")),
            _latest([entry]),
            entry.get("manager") in reporters,
            dig(entry, "fieldsV1", "f:spec", "f:replicas") is not None,
            entry.get("operation") == "Apply",
        )
        for entry in list(filter(_owns_spec, entries)) or entries
    )


def is_controller(writer: Writer) -> bool:
    return writer.writes_status or bool(_CONTROLLER.search(writer.manager))


def was_written_since(obj: "Obj", moment: float) -> bool:
    return any(writer.time >= int(moment) for writer in obj.writers)


def read_write_times(entries: Sequence[Json]) -> WriteTimes | None:
    """Goes by the fields that an entry owns, since not every kind has a status subresource."""
    reports = [entry for entry in entries if dig(entry, "fieldsV1", "f:status")]
    if not reports:
        return None
    operators = [entry.get("manager") for entry in reports]
    specs = [entry for entry in entries if _owns_spec(entry) and not _is_own(entry, operators)]
    spec, status = _latest(specs), _latest(reports)
    return WriteTimes(spec, status) if spec and status else None


def _owns_spec(entry: Json) -> bool:
    return not as_map(entry.get("fieldsV1")).keys() <= _NOT_SPEC


def _is_own(entry: Json, operators: list[object]) -> bool:
    """An operator that adds its finalizer often fills in defaults too, and need not answer that."""
    finalizers = dig(entry, "fieldsV1", "f:metadata", "f:finalizers")
    return bool(finalizers) and entry.get("manager") in operators


def _latest(entries: list[Json]) -> float:
    return max((as_time(entry.get("time")) or 0 for entry in entries), default=0)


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
    writers: tuple[Writer, ...] = field(default=(), kw_only=True)
    was_applied_at_zero: bool = field(default=False, kw_only=True)  # by `kubectl apply`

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


def containers_of(spec: Json) -> list[Json]:
    return as_maps(spec.get("initContainers")) + as_maps(spec.get("containers"))
