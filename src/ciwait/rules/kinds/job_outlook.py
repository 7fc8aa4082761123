"""A Job that can no longer complete, though its controller has yet to say so."""

from collections.abc import Sequence

from ciwait.model.objects import Obj
from ciwait.model.pods import Container, Pod
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_number, as_text, dig

_INDEX = "batch.kubernetes.io/job-completion-index"
_FAILURES_OF_INDEX = "batch.kubernetes.io/job-index-failure-count"


def why_it_cannot_complete(job: Obj, pods: Sequence[Pod]) -> str | None:
    if job.spec.get("successPolicy"):
        return None
    if indexes := as_text(job.status.get("failedIndexes")):
        return f"no attempt is left for index {indexes} (backoffLimitPerIndex)"
    if _restarts_containers(job):
        return None
    # The pods that are seen, since the status may be ahead and count one that looks alive.
    ended = sum(pod.phase == "Failed" or pod.deleting for pod in pods)
    failures = min(as_count(job.status.get("failed")), ended)
    for pod in pods:
        if not (failed := _failed_beside_others(pod)) or not failed.exit:
            continue
        action = _policy_action(job, pod)
        if action == "Ignore":
            continue
        failures += 1
        if action != "Count" or _was_the_last_attempt(job, pod, failures):
            running = ", ".join(c.spec.name for c in pod.containers if c.state == "running")
            exited = f"{failed.spec.name} exited {failed.exit.code} with no attempt left"
            return f"{exited}; only {running} keeps its pod up"
    return None


def is_of_a_failed_index(pod: Obj, job: Obj) -> bool:
    """The status lists them as `1,3-5`."""
    index = as_number(pod.annotations.get(_INDEX))
    spans = (part.split("-") for part in as_text(job.status.get("failedIndexes")).split(","))
    return index is not None and any(
        as_count(span[0], index + 1) <= index <= as_count(span[-1]) for span in spans
    )


def _restarts_containers(job: Obj) -> bool:
    """A container's own policy can restart it in a pod whose policy is Never."""
    containers = as_maps(dig(job.spec, "template", "spec", "containers"))
    return any(container.get("restartPolicy") for container in containers)


def _failed_beside_others(pod: Pod) -> Container | None:
    """Whenever the others end, the pod fails."""
    if pod.restart_policy != "Never" or pod.finished or pod.deleting or pod.has("DisruptionTarget"):
        return None
    main = [container for container in pod.containers if container.spec.role == "main"]
    if not any(container.state == "running" for container in main):
        return None
    return next((c for c in main if c.state == "terminated" and c.exit and c.exit.code), None)


def _policy_action(job: Obj, pod: Pod) -> str:
    rules = as_maps(dig(job.spec, "podFailurePolicy", "rules"))
    matching = (rule for rule in rules if _matches(as_map(rule.get("onExitCodes")), pod))
    return as_text(next(matching, {}).get("action")) or "Count"


def _matches(requirement: Json, pod: Pod) -> bool:
    values = requirement.get("values")
    return isinstance(values, list) and any(
        (container.exit.code in values) == (requirement.get("operator") == "In")
        for container in pod.containers
        if container.state == "terminated"
        and container.exit
        and container.exit.code
        and requirement.get("containerName") in (None, container.spec.name)
    )


def _was_the_last_attempt(job: Obj, pod: Pod, failures: int) -> bool:
    per_index = as_number(job.spec.get("backoffLimitPerIndex"))
    if per_index is not None and as_count(pod.annotations.get(_FAILURES_OF_INDEX)) >= per_index:
        return True
    limit = as_number(job.spec.get("backoffLimit"))
    return limit is not None and failures > limit
