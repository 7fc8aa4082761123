"""When an object's spec and status were last written, from its `managedFields`."""

from collections.abc import Sequence
from typing import NamedTuple

from ciwait.model.shapes import Json, as_map, as_time, dig

_NOT_SPEC = frozenset({"f:metadata", "f:status", "f:apiVersion", "f:kind"})

TO_REACT = 30  # how long an operator may take to pass a change on


class WriteTimes(NamedTuple):
    """Cut to the second. `spec` also moves when a writer of the spec changes only a label."""

    spec: float
    status: float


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
