"""Pods that are rejected."""

from tests.support.statuses import QUOTA, event, stateful_set
from tests.support.world import Watcher, World, stamp


def test_a_rejection_in_an_earlier_release_uses_up_no_grace():
    def rejected(at):
        about = "web-statefulset"
        return event("FailedCreate", QUOTA, at, about) | {"firstTimestamp": stamp(-600)}

    created = event("SuccessfulCreate", "", -500, "web-statefulset", "Normal")
    watcher = Watcher(World(stateful_set(), rejected(-550), created), "StatefulSet", "web")
    assert watcher.at(0) == "waiting"
    assert not watcher.assessment.faults
    for at, status in ((2, "waiting"), (43, "waiting"), (84, "failed")):
        watcher.world.put(rejected(at))
        assert watcher.at(at) == status
