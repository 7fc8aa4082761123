"""Pods that the API server will not create. This shows only on their owner."""

import re
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Event
from ciwait.model.shapes import as_count
from ciwait.rules.pods.faults.attempts import Attempts, attempts_in, weighed
from ciwait.rules.pods.revisions import OwnedPods
from ciwait.rules.scene import FirstValue, Scene

# The API server's words. Each attempt names another pod.
_POD_NAME = re.compile(r'^.*?\b[Pp]ods? "[^"]*" (is forbidden: |is (?=invalid))|^Error creating: ')
_QUOTA = re.compile("exceeded quota|failed quota")
_QUOTA_IS_FULL = re.compile("exceeded quota")

# Pod Security and LimitRanges. Unlike a webhook or a quota, they give the same answer next time.
_BY_A_FIXED_RULE = re.compile("violates PodSecurity|(usage|request ratio) per (Container|Pod)")
_GRACE_OF_A_FIXED_RULE = 9  # a controller tries again after 5 s, and then after 10
# These say so in a condition. The others have only events.
_HAVE_REPLICA_FAILURE = ("Deployment", "ReplicaSet", "ReplicationController")

# From a pod getting ready, or going, until the quota has the room.
_TO_MAKE_ROOM = 10

_REJECTED_AT = FirstValue[float]()


class _MakingRoom(NamedTuple):
    pods: tuple[str, ...]
    until: float  # when the last of them was done


def rejection(owned: OwnedPods, wait: Wait, scene: Scene) -> Fault | None:
    """For an owner that has fewer pods than it wants."""
    creator = owned.creator
    condition = creator.condition("ReplicaFailure")
    failing = condition if condition and condition.true else None
    if not failing and creator.kind in _HAVE_REPLICA_FAILURE:
        return None
    # A rollout that gets each pod through in turn is slow, not stuck.
    last_success = max((pod.created or 0 for pod in owned.current), default=0)
    events = _failures(creator, last_success, scene)
    if events and not failing:
        # Events outlive a release, and an equal one is merged with them, keeping their first time.
        routine = scene.events(creator, routine=True) or ()
        created = [event.last for event in routine if event.reason == "SuccessfulCreate"]
        created += (pod.created or 0 for pod in (*owned.held_back, *owned.old, *owned.leaving))
        last_success = max([last_success, *created])
        events = _failures(creator, last_success, scene)
    if events:
        message = events[-1].message
    elif failing:
        message = failing.message
    else:
        return None
    message = _POD_NAME.sub("", message)
    quota = bool(_QUOTA.search(message))
    fault = Fault(
        Cause.QUOTA_EXCEEDED if quota else Cause.ADMISSION_REJECTED,
        creator,
        "a quota rejects its pods" if quota else "its pods are rejected",
        "cannot create pods: " + ("a quota rejects them" if quota else "they are rejected"),
        evidence=message,
    )
    attempts = attempts_in(events)
    if attempts:
        episode = (failing and failing.updated) or 0
        if not failing and attempts.first < last_success:
            # It began anew at some time since, so only what has been seen of it counts.
            episode = scene.first(_REJECTED_AT, (creator.uid, last_success), attempts.last)
        attempts = Attempts(max(attempts.first, last_success, episode), attempts.last)
    if wait.grace is None and _BY_A_FIXED_RULE.search(message):
        return weighed(fault, attempts, replace(wait, grace=_GRACE_OF_A_FIXED_RULE), scene)
    fault = weighed(fault, attempts, wait, scene)
    if wait.grace is None and _QUOTA_IS_FULL.search(message):
        return replace(fault, awaited_peers=_making_room(owned, fault.attempt_began, scene))
    return fault


def _making_room(owned: OwnedPods, last_attempt: float, scene: Scene) -> tuple[str, ...]:
    """The pods that will free some of the quota, or have done so since the last attempt."""
    pods = [pod for pod in (*owned.leaving, *owned.current) if pod.deleting and not pod.finished]
    if owned.old:  # one of which goes for each new pod that is available
        status = owned.creator.status
        maturing = as_count(status.get("readyReplicas")) > as_count(status.get("availableReplicas"))
        pods += (pod for pod in owned.current if maturing or not pod.ready)
    known = scene.recall(_MakingRoom, owned.creator.uid)
    if pods:
        known = _MakingRoom(tuple(sorted(pod.name for pod in pods)), inf)
    elif known is None:
        return ()
    else:
        known = known._replace(until=min(known.until, scene.now))
    scene.remember(known, owned.creator.uid)
    return known.pods if last_attempt < known.until + _TO_MAKE_ROOM else ()


def _failures(creator: Obj, since: float, scene: Scene) -> list[Event]:
    events = sorted(scene.events(creator) or (), key=lambda event: event.last)
    return [event for event in events if event.reason == "FailedCreate" and event.last >= since]
