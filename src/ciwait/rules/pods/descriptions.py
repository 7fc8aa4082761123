"""What a pod that is not ready is doing, in a few words."""

from collections.abc import Iterable

from ciwait.model.pods import Container, Pod
from ciwait.model.text import counted
from ciwait.rules.pods.messages import closed_port
from ciwait.rules.scene import Scene

_CREATING = ("", "ContainerCreating", "PodInitializing")
_PULL_FAILED = (
    "ErrImagePull",
    "ImagePullBackOff",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
)
# A container that waits for any other reason is held by that, and not by its last death.
BETWEEN_RUNS = ("", "CrashLoopBackOff", "RunContainerError", "PostStartHookError")
_MOST_STATES = 4


def is_creating(container: Container) -> bool:
    return container.state == "waiting" and container.reason in _CREATING and not container.exit


def cannot_pull(container: Container) -> bool:
    return container.reason in _PULL_FAILED


def describe(pod: Pod, scene: Scene) -> str:
    if pod.finished:
        return pod.phase.lower()
    if not pod.node and pod.phase in ("", "Pending"):
        scheduled = pod.condition("PodScheduled")
        reason = scheduled.reason if scheduled else ""
        known = {"Unschedulable": "unschedulable", "SchedulingGated": "held by a scheduling gate"}
        return known.get(reason, "scheduling")
    if init := holding_init_container(pod):
        inits = [container for container in pod.containers if container.spec.role != "main"]
        position = f"{inits.index(init) + 1} of {len(inits)}"
        return f"init container {position} ({init.spec.name}) {_doing(init, pod, scene)}"
    if unready := [c for c in pod.containers if c.spec.role != "init" and not c.ready]:
        worst = min(unready, key=lambda c: c.state == "running" or is_creating(c))
        name = f"{worst.spec.name} " if len(pod.containers) > 1 else ""
        return name + _doing(worst, pod, scene)
    readiness = pod.condition("Ready")
    return readiness.message if readiness and readiness.message else "not ready"


def describe_all(pods: Iterable[Pod], scene: Scene) -> str:
    """Pods in the same state are counted, and one alone in its state is named."""
    states: dict[str, list[str]] = {}
    for pod in pods:
        states.setdefault(describe(pod, scene), []).append(pod.name)
    parts = [
        f"{names[0]}: {state}" if len(names) == 1 else f"{len(names)} pods: {state}"
        for state, names in sorted(states.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    return "; ".join(parts[:_MOST_STATES])


def holding_init_container(pod: Pod) -> Container | None:
    inits = (c for c in pod.containers if c.spec.role != "main" and pod.phase != "Running")
    return next((container for container in inits if not _lets_the_next_start(container)), None)


def _lets_the_next_start(container: Container) -> bool:
    if container.spec.role == "sidecar":
        return container.ready
    return container.state == "terminated" and bool(container.exit and container.exit.code == 0)


def _doing(container: Container, pod: Pod, scene: Scene) -> str:
    if cannot_pull(container):
        return "cannot pull its image"
    if container.exit and container.state != "running" and container.reason in BETWEEN_RUNS:
        killed = container.exit.reason == "OOMKilled"
        again = f" after {counted(container.restarts, 'restart')}" if container.restarts else ""
        return ("OOMKilled" if killed else f"exited {container.exit.code}") + again
    if container.state == "waiting" and not is_creating(container):
        return f"cannot start ({container.reason})" if container.reason else "restarting"
    events = [event for event in scene.events(pod) or () if event.container == container.spec.name]
    if container.state == "waiting":
        if container.spec.post_start and _has_started(container, pod, scene):
            return "in its postStart hook"
        if any(e.reason == "Pulling" for e in events):
            return "pulling its image"
        unmounted = any(e.reason == "FailedMount" for e in scene.events(pod) or ())
        is_set_up = pod.has("PodReadyToStartContainers")
        return "waiting for a volume" if unmounted and not is_set_up else "starting"
    probed = [e for e in events if e.reason == "Unhealthy" and e.last >= (container.started or 0)]
    if probed:
        port = closed_port(max(probed, key=lambda event: event.last).message)
        return f"probe failing, port {port} not open yet" if port else "probe failing"
    return "running" if container.spec.role == "init" else "running, not ready yet"


def _has_started(container: Container, pod: Pod, scene: Scene) -> bool:
    """The status says that it is being created until its postStart hook has returned."""
    events = scene.events(pod, routine=True) or ()
    return any(e.reason == "Started" and e.container == container.spec.name for e in events)
