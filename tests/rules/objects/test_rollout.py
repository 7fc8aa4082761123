"""A workload together with its old and new pods."""

from tests.support.statuses import member, obj, stateful_set, told
from tests.support.world import Watcher, World


def test_drain_waits_for_old_pods_that_a_selector_does_not_match():
    workload = stateful_set(replicas=1, updatedReplicas=1)
    old = member(workload, "old", "web-1")
    world = World(workload, member(workload, "new", version="2"), old)
    watcher = Watcher(world, "Pod", selectors=("version=2",), drain=True)
    assert watcher.at(0) == "waiting"
    world.remove(old)
    assert watcher.at(1) == "passed"


def test_drain_waits_for_an_old_pod_whose_deletion_is_not_yet_seen():
    counts = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), 1)
    workload = stateful_set(currentRevision="new", **counts)
    old = member(workload, "old", "web-1")
    world = World(workload, member(workload, "new"), old)
    name = workload["metadata"]["name"]
    assert Watcher(world, "StatefulSet", name).at(0) == "passed"
    watcher = Watcher(world, "StatefulSet", name, drain=True)
    assert watcher.at(0) == "waiting"
    world.remove(old)
    assert watcher.at(1) == "passed"


def test_a_rollout_held_by_its_new_pod_does_not_blame_the_old_one():
    status = {"replicas": 2, "updatedReplicas": 1, "availableReplicas": 1}
    watcher = Watcher(
        World(obj("apps/v1", "Deployment", status=status), denied=["Pod"]), "Deployment", "web"
    )
    assert "1 pod not available, 1 old pod left" in told(watcher)
