"""Containers that have yet to finish. That is no fault, but if time runs out their log says why."""

from collections.abc import Iterator

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.pods import Container, Pod
from ciwait.rules.pods.faults.restarts import name_of, was_stopped


def unfinished(pod: Pod, role: str) -> Iterator[Fault]:
    containers = [container for container in pod.containers if container.spec.role == role]
    done = [c.spec.name for c in containers if c.state == "terminated" and not _failed(c)]
    for container in containers:
        if container.state != "running" and not was_stopped(pod, container):
            continue
        state = "is still running"
        if pod.deleting or pod.finished:
            state = "was still running when its pod was stopped"
        elif done and role == "main":  # typically a proxy that is not declared as a sidecar
            state += f", though {', '.join(done)} has finished"
        disruption = pod.condition("DisruptionTarget")
        yield Fault(
            Cause.NOT_READY,
            pod,
            f"{name_of(container)} {state}",
            f"waits for {name_of(container)} to finish",
            container.spec.name,
            disruption.message if disruption and disruption.true else "",
            quiet=True,
            log="current",
            blameless=True,
        )


def _failed(container: Container) -> bool:
    return bool(container.exit and container.exit.code)
