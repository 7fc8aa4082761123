"""A workload that has passed is not turned back by scaling alone."""

from collections.abc import Sequence
from typing import NamedTuple

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.rules.kinds.table import replicas_of
from ciwait.rules.scene import Scene


class _Passed(NamedTuple):
    template: object
    desired: int
    needed: int
    restarts: dict[str, int]  # of each pod that was ready
    scaled: bool = False


def remember_pass(workload: Obj, pods: Sequence[Pod], wait: Wait, scene: Scene) -> None:
    replicas = replicas_of(workload)
    passed = _Passed(
        workload.spec.get("template"),
        replicas.desired,
        replicas.needed(wait),
        {pod.uid: pod.restarts for pod in pods if pod.ready},
    )
    scene.remember(passed, workload.uid)


def only_scaled(workload: Obj, pods: Sequence[Pod], wait: Wait, scene: Scene) -> bool:
    """Has its size changed since it passed, with the pods that passed still well?"""
    passed = scene.recall(_Passed, workload.uid)
    if passed is None or workload.deleting or passed.template != workload.spec.get("template"):
        return False
    replicas = replicas_of(workload)
    if not passed.scaled and replicas.desired == passed.desired:
        return False
    needed = min(passed.needed, replicas.needed(wait))
    scene.remember(passed._replace(scaled=True, needed=needed), workload.uid)
    if not pods:
        return replicas.available >= needed
    veterans = [pod for pod in pods if pod.uid in passed.restarts]
    unharmed = all(pod.ready and pod.restarts == passed.restarts[pod.uid] for pod in veterans)
    # A new pod may be slow, or find no node. One that dies is more than scaling.
    newcomers = (pod for pod in pods if pod.uid not in passed.restarts)
    died = any(c.restarts or (c.exit and c.exit.code) for p in newcomers for c in p.containers)
    return unharmed and not died and sum(pod.ready for pod in pods) >= needed


def added_since_pass(workload: Obj, pods: Sequence[Pod], scene: Scene) -> set[str]:
    """The uids of those that were not among the ready ones when it passed."""
    passed = scene.recall(_Passed, workload.uid)
    return {pod.uid for pod in pods if not passed or pod.uid not in passed.restarts}
