"""How long a ready pod must stay up."""

import pytest

from tests.support import manifests
from tests.support.deploys import (
    ONCE,
    SET,
    WAITING,
    blames,
    remarks,
)
from tests.support.manifests import container, deployment
from tests.support.virtual.scripts import crashes, script, starts


def test_a_container_with_no_probe_must_run_for_five_seconds(ciwait, site, pods):
    pod = site.launch(deployment("web", probe=False))
    run = ciwait.start("deploy/web")
    run.wait_for(WAITING)
    pods.ready(pod)
    ciwait(*SET, "--condition=Ready", "--timeout=3s").finish(0)
    assert run.finish(0).seconds >= 5


def test_one_that_has_long_been_up_passes_at_once(ciwait, site):
    site.settled(probe=False)
    ciwait("deploy/web", ONCE).finish(0)


def test_a_restart_begins_stable_for_again(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = ciwait.start("deploy/web", "--stable-for=3s")
    run.wait_for(WAITING)
    pods.ready(pod)
    run.keeps_waiting(1.5)
    pods.crash(pod)
    pods.ready(pod)
    run.keeps_waiting(2)
    run.finish(0)


def test_stable_for_applies_to_a_condition_too(ciwait, pods):
    pods.create("web")
    run = ciwait.start("pod/web", "--condition=Ready", "--stable-for=2s")
    run.wait_for(WAITING)
    pods.ready("web")
    assert run.finish(0).seconds >= 2


def test_a_failing_liveness_probe_holds_a_ready_pod(ciwait, site, pods):
    probe = {"tcpSocket": {"port": 80}, "periodSeconds": 1, "failureThreshold": 3}
    pod = site.launch(deployment("web", containers=[container(livenessProbe=probe)]))
    pods.start(pod)
    run = ciwait.start("deploy/web")
    run.wait_for(WAITING)
    run.keeps_waiting()  # Events have whole seconds.
    pods.event(pod, "Unhealthy", "Liveness probe failed: refused", container="app")
    run.wait_for("(?i)liveness")
    pods.event(pod, "Unhealthy", "Liveness probe failed: refused", container="app")
    pods.ready(pod)
    run.keeps_waiting()
    run.finish(0)


def test_no_probe_and_oom_killed_a_second_after_each_start(ciwait, site, pods):
    limited = manifests.container(probe=False, resources={"limits": {"memory": "32Mi"}})
    pod = site.launch(deployment("web", containers=[limited]))
    run = ciwait.start("deploy/web", "--failures-allowed=1")
    run.wait_for(WAITING)
    pods.ready(pod)
    run.keeps_waiting()
    pods.crash(pod, code=137, reason="OOMKilled")
    pods.ready(pod)
    run.keeps_waiting()
    pods.crash(pod, code=137, reason="OOMKilled")
    blames(run, 1, "oom-killed", "32Mi")


def test_ready_at_once_and_dead_after_three_seconds(ciwait, site):
    site.apply(deployment("web", play=crashes(after=3, ready=True, log="panic: no queue")))
    blames(ciwait("deploy/web", within=90), 1, "crash-loop", "panic: no queue")


def test_a_probed_container_that_took_a_while_to_get_ready_passes_at_once(ciwait, site):
    site.apply(deployment("web", play=starts(ready_after=6)))
    assert ciwait("deploy/web").finish(0).seconds < 6.5


def test_a_probed_container_is_not_timed_out_for_being_new(ciwait, site):
    site.apply(deployment("web", play=starts()))
    run = ciwait("deploy/web", ONCE).finish(0)
    assert "no time to make sure that it stays up" in remarks(run, "notes")


@script
def dies_on_a_slow_node(pods, pod, lasts, start_lag, death_lag):
    """It has died twice when the wait begins, and each later report comes late."""
    for _ in range(2):
        pods.start(pod, age=lasts)
        pods.crash(pod)
    while True:
        yield 10
        pods.start(pod, ready=True, age=start_lag)
        yield lasts - start_lag + death_lag
        pods.crash(pod, age=death_lag)


@pytest.mark.parametrize(("lasts", "start_lag", "death_lag"), [(1, 5, 12), (15, 2, 9)])
def test_repeated_deaths_need_more_proof_than_a_late_kubelet_gives(
    ciwait, site, lasts, start_lag, death_lag
):
    play = dies_on_a_slow_node(lasts=lasts, start_lag=start_lag, death_lag=death_lag)
    site.apply(deployment("web", play=play))
    blames(ciwait("deploy/web", within=150), 1, "crash-loop")


def test_one_that_comes_up_after_three_deaths_passes(ciwait, cluster, site):
    site.apply(deployment("web", play=crashes(until=lambda: cluster.timeline.now > 20)))
    assert ciwait("deploy/web").finish(0).seconds < 50


def test_an_unprobed_container_whose_start_is_reported_late_is_held_from_then(
    ciwait, cluster, site, pods
):
    pod = site.launch(deployment("web", probe=False))
    cluster.at(8, pods.start, pod, ready=True, age=7)
    cluster.at(11, pods.crash, pod, "gone at once", age=9)
    assert "crash-loop" in ciwait("deploy/web", "--timeout=20s").finish(3).log
