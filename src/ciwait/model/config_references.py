"""The Secrets and ConfigMaps that a pod's spec names."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from ciwait.model.kinds import CONFIG_MAP, SECRET, Kind
from ciwait.model.objects import Obj, containers_of
from ciwait.model.shapes import Json, as_map, as_maps, as_text, as_time, dig

_IN_ENV = {"configMapKeyRef": CONFIG_MAP, "secretKeyRef": SECRET}
_IN_ENV_FROM = {"configMapRef": CONFIG_MAP, "secretRef": SECRET}
_IN_VOLUMES = {"configMap": CONFIG_MAP, "secret": SECRET}
DATA_FIELDS = frozenset({"f:data", "f:binaryData", "f:stringData"})


class ConfigReference(NamedTuple):
    kind: Kind
    name: str
    optional: bool
    container: str
    read_at_start: bool  # the kubelet never updates what the container sees of it
    keys: tuple[str, ...]  # those that it names


def config_references(pod_spec: Json) -> Iterator[ConfigReference]:
    volumes = {as_text(each.get("name")): each for each in as_maps(pod_spec.get("volumes"))}
    for container in containers_of(pod_spec):
        name = as_text(container.get("name"))
        for variable in as_maps(container.get("env")):
            yield from _named_in(as_map(variable.get("valueFrom")), _IN_ENV, name, at_start=True)
        for source in as_maps(container.get("envFrom")):
            yield from _named_in(source, _IN_ENV_FROM, name, at_start=True)
        for mount in as_maps(container.get("volumeMounts")):
            volume = volumes.get(as_text(mount.get("name")), {})
            fixed = bool(mount.get("subPath") or mount.get("subPathExpr"))
            for source in (volume, *as_maps(dig(volume, "projected", "sources"))):
                yield from _named_in(source, _IN_VOLUMES, name, at_start=fixed)


def _named_in(
    source: Json, kinds: dict[str, Kind], container: str, *, at_start: bool
) -> Iterator[ConfigReference]:
    for key, kind in kinds.items():
        reference = as_map(source.get(key))
        if name := as_text(reference.get("name") or reference.get("secretName")):
            items = (reference, *as_maps(reference.get("items")))
            keys = tuple(as_text(item["key"]) for item in items if "key" in item)
            yield ConfigReference(
                kind, name, reference.get("optional") is True, container, at_start, keys
            )


def data_written(config: Obj) -> float:
    writers = as_maps(dig(config.raw, "metadata", "managedFields"))
    times = (
        as_time(w.get("time")) for w in writers if DATA_FIELDS & as_map(w.get("fieldsV1")).keys()
    )
    return max(filter(None, times), default=-inf)


def keys_written(config: Obj) -> set[str]:
    """The content is not read, but the record of its writers names each key."""
    writers = as_maps(dig(config.raw, "metadata", "managedFields"))
    owned = (as_map(dig(writer, "fieldsV1", field)) for writer in writers for field in DATA_FIELDS)
    return {key[2:] for keys in owned for key in keys if key != "."}
