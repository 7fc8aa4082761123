"""The pods and workloads below a custom resource."""

import pytest

from tests.support.statuses import (
    QUOTA,
    READY,
    below,
    container,
    ended,
    event,
    pod,
    running,
    shop,
    stateful_set,
    told,
    watch_shop,
)

BAD_NAME = {"waiting": {"reason": "InvalidImageName"}}


@pytest.mark.parametrize(
    ("generation", "created", "fails_at"), [(1, -20, 0), (2, -1, 0), (2, -20, 30)]
)
def test_an_operator_gets_time_to_replace_the_old_versions_pods(generation, created, fails_at):
    owner = shop(generation)
    watcher = watch_shop(owner, pod(container(BAD_NAME), meta=below(owner, created=created)))
    assert next(at for at in range(60) if watcher.at(at) == "failed") == fails_at


def test_stable_for_covers_the_pods_of_a_custom_resource():
    owner = shop(1, ready=True)
    up = pod(container(running(), ready=True), meta=below(owner), status=READY)
    watcher = watch_shop(owner, up, stable_for=10)
    watcher.at(0)
    watcher.world.put(pod(container(ended(1, 0, 5)), meta=below(owner)))
    assert watcher.at(20) == "waiting"
    watcher.world.put(up)
    assert [watcher.at(21), watcher.at(31)] == ["waiting", "passed"]


def test_a_custom_resources_timeout_names_a_workload_whose_pods_are_rejected():
    owner = shop(1)
    rejected = event("FailedCreate", QUOTA, about="web-child")
    text = told(watch_shop(owner, stateful_set(below(owner)), rejected))
    assert "StatefulSet/web: a quota rejects its pods" in text
