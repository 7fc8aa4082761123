"""From the API's JSON to objects. No shape of input raises."""

import re
from functools import lru_cache
from sys import intern
from typing import Any, Literal

from ciwait.model.config_references import config_references
from ciwait.model.kinds import SECRET
from ciwait.model.objects import (
    Obj,
    Owner,
    group_of,
    read_conditions,
    read_write_times,
    read_writers,
)
from ciwait.model.pods import Container, ContainerSpec, Event, Exit, Pod, Port, Probe, ProbeRequest
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_number, as_text, as_time, dig

# It repeats the whole manifest, a Secret's data included.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_PROBE_ACTIONS = ("httpGet", "tcpSocket", "grpc", "exec")
_NOTHING: Json = {}
_MOST_SHARED = 4096
_shared: dict[Any, Any] = {}


def parse_object(raw: Json, *, whole: bool = True) -> Obj:
    """Unless `whole`, a pod keeps no JSON, and no object keeps its bookkeeping."""
    group, kind = group_of(raw.get("apiVersion")), as_text(raw.get("kind"))
    meta, status = as_map(raw.get("metadata")), as_map(raw.get("status"))
    writers = as_maps(meta.get("managedFields"))
    written = read_write_times(writers) if "." in group else None
    applied = as_text(dig(meta, "annotations", _LAST_APPLIED)) if group == "apps" else ""
    if not whole:
        if kind not in ("ConfigMap", "Secret"):  # nothing else says when its data was written
            meta.pop("managedFields", None)
        as_map(meta.get("annotations")).pop(_LAST_APPLIED, None)
    finalizers = meta.get("finalizers")
    common: tuple[Any, ...] = (
        group,
        intern(kind),
        as_text(meta.get("name")),
        intern(as_text(meta.get("namespace"))),
        as_text(meta.get("uid")),
        as_text(meta.get("resourceVersion")),
        as_number(meta.get("generation")),
        as_time(meta.get("creationTimestamp")),
        bool(meta.get("deletionTimestamp")),
        tuple(map(as_text, finalizers)) if isinstance(finalizers, list) else (),
        _text_map(meta.get("labels")),
        _text_map(meta.get("annotations")),
        _owner(meta.get("ownerReferences")),
        _share(read_conditions(status.get("conditions"))),
    )
    fields: tuple[Any, ...]
    if not group and kind == "Pod":
        fields = (*common, raw if whole else _NOTHING, *_pod_fields(raw, common[-1], writers))
        return Pod(*fields, writers=() if meta.get("ownerReferences") else read_writers(writers))
    if not group and kind == "Event":
        fields = (*common, raw if whole else _NOTHING, *_event_fields(raw))
        return Event(*fields)
    fields = (*common, raw)
    return Obj(
        *fields,
        written=written,
        writers=_share(read_writers(writers)),
        was_applied_at_zero='"replicas":0' in applied,
    )


def _share(value: Any) -> Any:
    """One copy of equal values, since the pods of a workload are nearly the same."""
    if len(_shared) > _MOST_SHARED:
        _shared.clear()
    return _shared.setdefault(value, value)


def _text_map(value: object) -> Json:
    if not isinstance(value, dict) or not value:
        return _NOTHING
    return {intern(as_text(key)): intern(as_text(item)) for key, item in value.items()}


def _owner(references: object) -> Owner | None:
    owners = as_maps(references)
    if not owners:
        return None
    chosen = next((owner for owner in owners if owner.get("controller")), owners[0])
    owner: Owner = _share(
        Owner(
            group_of(chosen.get("apiVersion")),
            as_text(chosen.get("kind")),
            as_text(chosen.get("name")),
            as_text(chosen.get("uid")),
        )
    )
    return owner


def _pod_fields(raw: Json, conditions: Any, writers: list[Json]) -> tuple[Any, ...]:
    spec, status = as_map(raw.get("spec")), as_map(raw.get("status"))
    created = as_time(dig(raw, "metadata", "creationTimestamp")) or 0
    containers = []
    for spec_key, status_key in (
        ("initContainers", "initContainerStatuses"),
        ("containers", "containerStatuses"),
    ):
        statuses = {as_text(item.get("name")): item for item in as_maps(status.get(status_key))}
        # A saved pod may have lost its spec.
        for item in as_maps(spec.get(spec_key)) or statuses.values():
            wanted = _container_spec(item, spec, init=spec_key == "initContainers")
            container = _container(wanted, statuses.get(wanted.name, _NOTHING))
            if written := _image_written(container, spec_key, writers, created):
                container = container._replace(image_written=written)
            containers.append(container)
    return (
        intern(as_text(status.get("phase"))),
        as_text(status.get("reason")),
        as_text(status.get("message")),
        intern(as_text(spec.get("nodeName"))),
        intern(as_text(spec.get("restartPolicy")) or "Always"),
        any(condition.type == "Ready" and condition.true for condition in conditions),
        _share(tuple(containers)),
        tuple(
            as_text(dig(volume, "image", "reference"))
            for volume in as_maps(spec.get("volumes"))
            if dig(volume, "image", "reference")
        ),
        tuple(
            as_text(dig(volume, "persistentVolumeClaim", "claimName"))
            for volume in as_maps(spec.get("volumes"))
            if "persistentVolumeClaim" in volume
        ),
        as_text(status.get("podIP")),
        _share(tuple({each.name: None for each in config_references(spec) if each.kind == SECRET})),
    )


def _container_spec(item: Json, pod_spec: Json, *, init: bool) -> ContainerSpec:
    role: Literal["init", "sidecar", "main"] = "main"
    if init:
        role = "sidecar" if item.get("restartPolicy") == "Always" else "init"
    ports = tuple(map(_port, as_maps(item.get("ports"))))
    spec: ContainerSpec = _share(
        ContainerSpec(
            as_text(item.get("name")),
            as_text(item.get("image")),
            role,
            as_text(dig(item, "resources", "limits", "memory")),
            _probe(item.get("readinessProbe"), ports),
            _probe(item.get("livenessProbe"), ports),
            _probe(item.get("startupProbe"), ports),
            bool(dig(item, "lifecycle", "postStart")),
            item.get("terminationMessagePolicy") == "FallbackToLogsOnError",
            ports,
            hosts_of(item) if role == "init" else frozenset(),
            others_write_its_files(item, pod_spec),
        )
    )
    return spec


def _port(item: Json) -> Port:
    protocol = as_text(item.get("protocol")) or "TCP"
    return Port(as_text(item.get("name")), as_count(item.get("containerPort")), protocol)


def _probe(value: object, ports: tuple[Port, ...]) -> Probe | None:
    if not isinstance(value, dict):
        return None
    return Probe(
        as_count(value.get("initialDelaySeconds")),
        as_count(value.get("periodSeconds")) or 10,
        as_count(value.get("failureThreshold")) or 3,
        as_count(value.get("timeoutSeconds")) or 1,
        _probe_request(value, ports),
    )


def _probe_request(probe: Json, ports: tuple[Port, ...]) -> ProbeRequest:
    action = next((key for key in _PROBE_ACTIONS if key in probe), "")
    fields = as_map(probe.get(action))
    given = fields.get("port")
    port: int | str = as_count(given)
    if isinstance(given, str) and not given.isdecimal():
        port = next((each.number for each in ports if each.name == given), given)
    rest = [item for item in fields.items() if item[1] and item[0] not in ("port", "host")]
    return ProbeRequest(action, port, as_text(fields.get("host")), repr(sorted(rest)))


def _container(spec: ContainerSpec, status: Json) -> Container:
    state = as_map(status.get("state"))
    ready, restarts = status.get("ready") is True, as_count(status.get("restartCount"))
    if "terminated" in state:
        ended = _exit(state["terminated"])
        return Container(spec, "terminated", ready, restarts, None, "", "", ended)
    before = _exit(dig(status, "lastState", "terminated"))
    if "running" in state:
        started = as_time(dig(state, "running", "startedAt"))
        image = as_text(status.get("image"))
        return Container(spec, "running", ready, restarts, started, "", "", before, image)
    waiting = as_map(state.get("waiting"))
    reason, message = as_text(waiting.get("reason")), as_text(waiting.get("message"))
    return Container(spec, "waiting", ready, restarts, None, reason, message, before)


def _image_written(
    container: Container, spec_key: str, writers: list[Json], created: float
) -> float | None:
    """When a client that owns its image last wrote, if that was since it started."""
    if not container.started:
        return None
    since = container.started + (1 if container.restarts else 0)  # an edit restarts it at once
    path = ("fieldsV1", "f:spec", f"f:{spec_key}", f'k:{{"name":"{container.spec.name}"}}')
    for writer in writers:
        owned, time = as_map(dig(writer, *path)), as_time(writer.get("time")) or 0
        is_creation = "f:name" in owned and time <= created
        if "f:image" in owned and time >= since and not is_creation:
            return time
    return None


def _exit(value: object) -> Exit | None:
    if not isinstance(value, dict):
        return None
    return Exit(
        as_count(value.get("exitCode")),
        as_text(value.get("reason")),
        as_text(value.get("message")),
        as_time(value.get("startedAt")) or None,  # a container that never ran has the epoch
        as_time(value.get("finishedAt")) or None,
    )


def _event_fields(raw: Json) -> tuple[Any, ...]:
    involved = as_map(raw.get("involvedObject"))
    first = (
        as_time(raw.get("firstTimestamp"))
        or as_time(raw.get("eventTime"))
        or as_time(raw.get("lastTimestamp"))
        or as_time(dig(raw, "metadata", "creationTimestamp"))
        or 0
    )
    last = as_time(dig(raw, "series", "lastObservedTime")) or as_time(raw.get("lastTimestamp"))
    return (
        as_text(involved.get("uid")),
        as_text(involved.get("fieldPath")).partition("{")[2].rstrip("}"),
        raw.get("type") == "Warning",
        intern(as_text(raw.get("reason"))),
        as_text(raw.get("message")).removeprefix("(combined from similar events): "),
        as_count(dig(raw, "series", "count")) or as_count(raw.get("count")) or 1,
        first,
        last or first,
    )


# Nothing outside the pod writes to these while it starts.
_POD_VOLUMES = ("emptyDir", "configMap", "secret", "projected", "downwardAPI", "image")
_LONGEST_TEXT = 20_000
_HOST = r"""["']?([a-z][a-z0-9.-]{0,252})(?![\w/@=-]|:[a-z])"""
_OPTIONS = r"(?:\s+-\S{1,20}(?:\s+\d{1,5})?){0,6}\s+"
# A bare word is not enough: `flask db upgrade` and `DB_NAME=db` name no host.
_AS_A_HOST = (
    r"://(?:[^\s/@]{0,200}@)?([a-z][a-z0-9.-]{0,252})(?![^\s/]{0,200}@)",
    r"/dev/tcp/([a-z0-9.-]{1,253})",
    r"(?<![\w./:-])([a-z][a-z0-9.-]{0,252}):(?:\d{2,5}(?![\w.@])|\$)",
    r"(?<![\w./:-])([a-z][a-z0-9.-]{0,252}\.svc[a-z.]{0,60})",
    rf"(?:(?<!\S)-[hH]\s*|(?i:host(?:name)?|addr(?:ess)?|server)(?:=|\s+)){_HOST}",
    rf"\b(?:nc|ncat|netcat|nslookup|dig|ping|telnet|curl|wget|getent\s+a?hosts){_OPTIONS}"
    r"""["']?([a-z][a-z0-9.-]{0,252})""",
)


def others_write_its_files(container: Json, pod_spec: Json) -> bool:
    """It mounts storage from outside the pod, or a volume that a container beside it writes to."""
    mounted = [mount.get("name") for mount in as_maps(container.get("volumeMounts"))]
    if not mounted:
        return False
    sidecars = [c for c in as_maps(pod_spec.get("initContainers")) if c.get("restartPolicy")]
    written = [
        mount.get("name")
        for other in (*sidecars, *as_maps(pod_spec.get("containers")))
        if other is not container
        for mount in as_maps(other.get("volumeMounts"))
        if not mount.get("readOnly")
    ]
    return any(
        volume.keys().isdisjoint(_POD_VOLUMES)
        or ("emptyDir" in volume and volume.get("name") in written)
        for volume in as_maps(pod_spec.get("volumes"))
        if volume.get("name") in mounted
    )


def hosts_of(container: Json) -> frozenset[str]:
    lists = (container.get("command"), container.get("args"))
    words = [as_text(word) for each in lists if isinstance(each, list) for word in each]
    for variable in as_maps(container.get("env")):
        words.append(f"{as_text(variable.get('name'))}={as_text(variable.get('value'))}")
    return _hosts_in(" ".join(words)[:_LONGEST_TEXT])


@lru_cache(maxsize=256)
def _hosts_in(text: str) -> frozenset[str]:
    found = (host for pattern in _AS_A_HOST for host in re.findall(pattern, text))
    return frozenset(host.rstrip(".") for host in found)
