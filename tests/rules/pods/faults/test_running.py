"""Containers that run on, and hold up their pod."""

import pytest

from tests.support.statuses import (
    container,
    ended,
    event,
    job,
    pod,
    running,
    told,
    warned,
    watch,
)
from tests.support.world import stamp

CREATING = {"waiting": {"reason": "ContainerCreating"}}


def test_a_post_start_hook_that_hangs_is_not_taken_for_a_pull():
    held = pod(container(CREATING, lifecycle={"postStart": {"exec": {}}}), phase="Pending")
    watcher = watch(
        held, event("Pulling", "", type_="Normal"), event("Started", "", type_="Normal")
    )
    assert "in its postStart hook" in told(watcher)


def test_a_timeout_points_to_the_log_of_an_init_container_that_hangs():
    watcher = watch(pod(container(CREATING), init=[container(running(), "wait")], phase="Pending"))
    assert not warned(watcher, 200)
    assert "[not-ready]" in told(watcher)
    assert "logs web -c wait" in told(watcher)


def test_a_job_that_a_proxy_keeps_running_says_so():
    text = told(job(container(ended(0)), container(running(), "proxy")))
    assert "container proxy is still running, though app has finished" in text
    assert "logs web -c proxy" in text


@pytest.mark.parametrize("state", [running(), ended(137)])
def test_a_container_that_is_stopped_with_its_pod_has_not_crashed(state):
    failed = {"conditions": [{"type": "Failed", "status": "True", "reason": "DeadlineExceeded"}]}
    watcher = job(container(state), meta={"deletionTimestamp": stamp(1)}, status=failed)
    assert not warned(watcher, 2)
    assert "was still running when its pod was stopped" in told(watcher, 2)
