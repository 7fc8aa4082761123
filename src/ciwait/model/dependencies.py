"""What a container's spec says that it depends on: hosts, and files that others write."""

import re
from functools import lru_cache

from ciwait.model.shapes import Json, as_maps, as_text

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
