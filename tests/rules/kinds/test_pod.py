"""A pod that a wait names."""

import pytest

from tests.support.statuses import (
    READY,
    container,
    ended,
    pod,
    running,
    watch,
)
from tests.support.world import stamp


@pytest.mark.parametrize(("phase", "code"), [("Succeeded", 0), ("Failed", 137)])
@pytest.mark.parametrize("policy", ["Always", "Never"])
def test_a_pod_that_ends_because_it_is_deleted_has_no_result(phase, code, policy):
    going = {"meta": {"deletionTimestamp": stamp(0)}, "restartPolicy": policy}
    watcher = watch(pod(container(running()), **going))
    if policy == "Never":  # it has to be seen going before it ended
        watcher.at(0)
    watcher.world.put(pod(container(ended(code)), phase=phase, **going))
    assert [watcher.at(1), watcher.at(2)] == ["waiting", "waiting"]
    watcher.world.put(pod(container(running(2), ready=True), meta={"uid": "2"}, status=READY))
    assert watcher.at(10) == "passed"
