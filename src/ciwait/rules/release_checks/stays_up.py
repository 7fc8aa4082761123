"""Stays up: an app can be Ready, and die of its first requests or of its memory limit."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.pods import Pod, Signature
from ciwait.rules.pods.stability import SETTLE
from ciwait.rules.release_checks.checked import Checked, ready_since
from ciwait.rules.release_checks.old_pods import ran_before
from ciwait.rules.scene import FirstValue
from ciwait.rules.wiring.flaws import Flaw, Shortfall

RUN_FOR, READY_FOR = 30, 10
_FIRST_SEEN = FirstValue[float]()


class _WasReady(NamedTuple):
    runs: frozenset[int]  # of one container


def check(checked: Checked) -> Iterator[Flaw]:
    wait, obj = checked.wait, checked.obj
    is_a_server = checked.is_watched or (isinstance(obj, Pod) and obj.restart_policy == "Always")
    if not wait.in_release or not is_a_server or wait.is_bystander:
        return
    _fail_what_dies_again(checked)
    if checked.is_ready and not checked.has_passed(proven_at(checked)):
        text = f"ready; making sure that it stays up for {RUN_FOR}s"
        yield Shortfall(text, Cause.NOT_STABLE)


def proven_at(checked: Checked) -> float:
    """When the first of its pods will have been up for long enough. A restart begins that anew."""
    pods = [pod for pod in checked.new_pods or checked.finding.pods if pod.ready]
    scene = checked.scene
    if checked.wait.stable_for is not None or not pods:
        return -inf

    def moment(pod: Pod) -> float:
        seen = scene.first(_FIRST_SEEN, (pod.uid, pod.restarts), scene.now)  # nodes' clocks differ
        started = min(max(container.started or 0 for container in pod.containers), seen)
        return max(started + RUN_FOR, ready_since(pod, scene) + READY_FOR)

    restarted = [pod for pod in pods if pod.restarts and not ran_before(pod, checked.deploy)]
    return max([min(map(moment, pods)), *map(moment, restarted)])


def _fail_what_dies_again(checked: Checked) -> None:
    """One death may be a hiccup. Two, each after it had been Ready for a while, are not."""
    finding, scene = checked.finding, checked.scene
    runs: dict[tuple[str, str], frozenset[int]] = {}
    for pod in checked.new_pods:
        for container in pod.containers:
            key = (pod.uid, container.spec.name)
            runs[key] = (scene.recall(_WasReady, key) or _WasReady(frozenset())).runs
            if container.ready and container.started and scene.reached(container.started + SETTLE):
                runs[key] |= {container.restarts}
                scene.remember(_WasReady(runs[key]), key)
    if checked.wait.failures_allowed is not None or checked.wait.min_ready:
        return

    def is_twice(fault: Fault) -> bool:
        ended = [
            run for run in runs.get((fault.obj.uid, fault.container), ()) if run < fault.failures
        ]
        awaits_something = Signature.UNREACHABLE in fault.tally
        return fault.active and len(ended) > 1 and not awaits_something

    finding.faults = [replace(f, due=True, tally="") if is_twice(f) else f for f in finding.faults]
