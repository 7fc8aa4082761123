"""What is wrong with a pod, and whether it has had its chance."""

from collections.abc import Iterator

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.rules.pods.faults import probes, restarts, setup
from ciwait.rules.scene import Scene


def pod_faults(pod: Pod, wait: Wait, scene: Scene) -> Iterator[Fault]:
    if not pod.ready and not pod.finished and not pod.deleting:
        yield from setup.faults(pod, wait, scene)
    elif pod.reason and (ended := eviction(pod)):
        yield ended
    for container in pod.containers:
        died = restarts.fault(pod, container, wait, scene)
        if died:
            yield died
        if container.state == "running" and not pod.deleting and not (died and died.active):
            yield from probes.faults(pod, container, wait, scene)
    if pod.phase == "Pending":
        yield from restarts.unfinished(pod, "init")


def eviction(pod: Pod) -> Fault | None:
    """A pod that its node ended or refused, whatever its containers did."""
    if pod.phase != "Failed" or not pod.reason:
        return None
    headline = f"has pods that their node ends ({pod.reason})"
    stopped = next((c.spec.name for c in pod.containers if restarts.was_stopped(pod, c)), "")
    return Fault(
        Cause.POD_EVICTED,
        pod,
        f"pod ended: {pod.reason}",
        headline,
        stopped,
        pod.message,
        log="current" if stopped else "",
    )
