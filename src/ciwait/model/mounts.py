"""Whether a container's files can change with no change to its pod."""

from ciwait.model.shapes import Json, as_maps

# Nothing outside the pod writes to these while it starts.
_POD_VOLUMES = ("emptyDir", "configMap", "secret", "projected", "downwardAPI", "image")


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
