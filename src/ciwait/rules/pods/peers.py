"""A pod that dies may only be waiting for a peer, as the members of a quorum do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ciwait.model.assessment import Fault, Finding
from ciwait.model.causes import Cause, Severity
from ciwait.model.pods import Pod
from ciwait.rules.scene import Scene


class _Arrival(NamedTuple):
    at: float
    restarts: int


class _Peers(NamedTuple):
    """By uid."""

    starting: frozenset[str]
    arrivals: Mapping[str, _Arrival]  # those that were starting, and then got ready


def note_starting_peers(findings: Sequence[Finding], scene: Scene) -> None:
    """Gives each death the peers that may cure it."""
    groups: dict[str, list[Finding]] = {}
    if any(fault.tally for finding in findings for fault in finding.faults):
        for finding in findings:
            obj = finding.obj
            uid = obj.owner.uid if isinstance(obj, Pod) and obj.owner else obj.uid
            groups.setdefault(uid, []).append(finding)
    for uid, group in groups.items():
        faults = [fault for finding in group for fault in finding.faults]
        if not any(fault.tally for fault in faults):
            continue
        pods = [pod for finding in group for pod in finding.pods]
        names = _starting(uid, pods, faults, scene)
        for finding in group:
            if names and finding.wait.failures_allowed is None:
                finding.faults = [
                    replace(fault, awaited_peers=names)
                    if fault.tally and not fault.incurable
                    else fault
                    for fault in finding.faults
                ]


def _starting(
    group: str, pods: Sequence[Pod], faults: Sequence[Fault], scene: Scene
) -> tuple[str, ...]:
    """Those that are not ready, and have not died since the last peer came up and stayed up."""
    known = scene.recall(_Peers, group) or _Peers(frozenset(), {})
    listed, arrivals = {pod.uid: pod for pod in pods}, dict(known.arrivals)
    for uid in known.starting:
        # Below a custom resource, a pod that is ready is no longer listed.
        if (pod := listed.get(uid)) is None or pod.ready:
            arrivals[uid] = _Arrival(scene.now, pod.restarts if pod else 0)
    stayed_up = (
        arrival.at
        for uid, arrival in arrivals.items()
        if (pod := listed.get(uid)) is None or (pod.ready and pod.restarts == arrival.restarts)
    )
    last_arrival = max(stayed_up, default=-inf)
    spent = {fault.obj.uid for fault in faults if _had_its_chance(fault, last_arrival)}
    starting = [
        pod
        for pod in pods
        if not (pod.ready or pod.finished or pod.deleting)
        and pod.uid not in spent
        and pod.uid not in arrivals
    ]
    scene.remember(_Peers(frozenset(pod.uid for pod in starting), arrivals), group)
    return tuple(sorted(pod.name for pod in starting))


def _had_its_chance(fault: Fault, last_arrival: float) -> bool:
    if fault.failures:
        return fault.incurable or (not fault.quiet and fault.attempt_began >= last_arrival)
    if fault.cause == Cause.UNSCHEDULABLE:
        # There may never be room, and one more pod that is just like the others adds little.
        return bool(fault.obj.owner and fault.obj.owner.kind in ("ReplicaSet", "DaemonSet"))
    return fault.active and fault.severity is not Severity.HOLDS
