"""Selectors that match pods or Jobs."""

import pytest

from tests.support.deploys import (
    ONCE,
    SET,
    STRICT,
    V2,
    WAITING,
    WEB,
    blames,
    started,
)
from tests.support.manifests import deployment, job


def test_a_ready_condition_leaves_out_pods_that_succeeded(ciwait, pods):
    pods.settle(pods.create("good", labels=WEB))
    pods.succeed(pods.create("done", labels=WEB, restartPolicy="Never"))
    ciwait(*SET, "--condition=Ready").finish(0)


def test_a_match_that_is_all_left_out_is_no_pass(ciwait, site, pods):
    site.evict(pods.create("a", labels=WEB))
    assert "evicted" in ciwait(*SET, ONCE).finish(3).junit.lower()


def test_a_bare_pod_that_failed_fails_the_set(ciwait, pods):
    pods.settle(pods.create("good", labels=WEB))
    pods.crash(pods.create("bad", labels=WEB, restartPolicy="Never"))
    blames(ciwait(*SET), 1, "pod-failed", "bad")


@pytest.mark.parametrize("target", ["jobs", "--all"])
def test_a_job_that_vanishes_unfinished_is_no_pass(ciwait, site, target):
    site.create(job("good", play="succeed"))
    unfinished = site.create(job("web", play="ready"))
    run = ciwait.start(target, "--timeout=3s")
    run.wait_for(f"{WAITING}.*Job/web")
    site.cluster.delete(unfinished)
    assert run.finish().code in (1, 3)
    assert "result unknown" in run.junit


def test_a_selector_does_not_blame_the_old_revision(ciwait, site, pods):
    old = site.launch(deployment("web"))
    new = site.launch(deployment("web", image=V2))
    run = started(ciwait, "pods", "-lapp=web", STRICT)
    pods.crash(old)
    run.keeps_waiting()
    pods.ready(new)
    run.finish(0)
