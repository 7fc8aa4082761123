"""A pod that a wait names."""

import pytest

from tests.support.statuses import (
    READY,
    below,
    container,
    ended,
    member,
    pod,
    running,
    stateful_set,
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
    assert [watcher.at(2), watcher.at(10)] == ["waiting", "passed"]


SHUT_DOWN = {"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}


@pytest.mark.parametrize(
    ("policy", "status", "expected"),
    [
        ("Always", {}, "failed"),
        ("Never", {"reason": "Terminated"}, "failed"),
        ("OnFailure", {"conditions": [SHUT_DOWN]}, "failed"),
        ("Never", {}, "passed"),
    ],
)
def test_exiting_0_as_the_node_shuts_down_is_no_success(policy, status, expected):
    stopped = pod(container(ended(0)), phase="Succeeded", status=status, restartPolicy=policy)
    assert watch(stopped).at(2) == expected


def test_a_stateful_sets_stopped_pod_is_followed_to_the_next():
    owner = stateful_set()
    watcher = watch(pod(container(ended(0)), phase="Succeeded", meta=below(owner)))
    assert watcher.at(2) == "waiting"
    watcher.world.put(member(owner, "new", "web"))
    assert watcher.at(3) == "passed"
