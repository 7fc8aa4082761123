"""The pods that ran before the deploy, which the release is compared with."""

from collections.abc import Iterable
from math import inf

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.questions import ErrorSample
from ciwait.rules.pods.revisions import deployment_name, selected_pods
from ciwait.rules.scene import DeployFacts, Scene

_MOST_OLD_PODS, _MOST_CONTAINERS = 2, 4


def ran_before(pod: Pod, deploy: DeployFacts | None) -> bool:
    if not (deploy and deploy.has_baseline):
        return False
    began = int(deploy.began)
    return (pod.created or 0) < began or any((c.started or inf) < began for c in pod.containers)


def find_old_pods(workload: Obj, scene: Scene) -> tuple[Pod, ...]:
    """A few that worked. It needs only the list of pods, since they may be gone in a moment."""
    found = (
        pod
        for pod in selected_pods(workload, scene, None) or ()
        if pod.owner and (pod.owner.uid == workload.uid or deployment_name(pod) == workload.name)
        if ran_before(pod, scene.deploy) and (pod.ready or (pod.deleting and not pod.restarts))
    )
    return tuple(sorted(found, key=lambda pod: pod.deleting)[:_MOST_OLD_PODS])


def log_samples(
    pods: Iterable[Pod], wait: Wait, deploy: DeployFacts | None
) -> dict[ErrorSample, Pod]:
    return {
        ErrorSample(
            pod.namespace,
            pod.name,
            pod.uid,
            container.spec.name,
            container.restarts,
            container.started or pod.created or 0,
            deploy.began if deploy and ran_before(pod, deploy) else 0,
            wait.ignore_errors,
            sum(each.spec.role != "init" for each in pod.containers) == 1,
        ): pod
        for pod in pods
        for container in [c for c in pod.containers if c.spec.role != "init"][:_MOST_CONTAINERS]
        if wait.logs.shows(container.spec.name)
    }
