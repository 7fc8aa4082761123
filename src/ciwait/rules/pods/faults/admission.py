"""Pods that the API server will not create. This shows only on their owner."""

import re

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Event
from ciwait.rules.memory import FirstValue
from ciwait.rules.pods.faults.attempts import Attempts, attempts_in, weighed
from ciwait.rules.pods.revisions import OwnedPods
from ciwait.rules.scene import Scene

# The API server's words. Each attempt names another pod.
_POD_NAME = re.compile(r'^.*?\b[Pp]ods? "[^"]*" (is forbidden: |is (?=invalid))|^Error creating: ')
_QUOTA = re.compile("exceeded quota|failed quota")

# These say so in a condition. The others have only events.
_HAVE_REPLICA_FAILURE = ("Deployment", "ReplicaSet", "ReplicationController")

_REJECTED_AT = FirstValue[float]()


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
    return weighed(fault, attempts, wait, scene)


def _failures(creator: Obj, since: float, scene: Scene) -> list[Event]:
    events = sorted(scene.events(creator) or (), key=lambda event: event.last)
    return [event for event in events if event.reason == "FailedCreate" and event.last >= since]
