"""Conditions and expressions that a wait names."""

import pytest

from tests.support.deploys import (
    STRICT,
    V2,
    WAITING,
    blames,
    started,
)
from tests.support.manifests import conditions, deployment, job, resource, stateful_set


def test_with_an_image_the_old_pods_do_not_meet_a_condition(ciwait, site):
    site.settled()
    new = site.launch(deployment("web", image=V2))
    run = started(ciwait, "deploy/web", "--condition=Available", f"--image={V2}")
    run.keeps_waiting()
    site.pods.settle(new)
    run.finish(0)


def test_drain_holds_a_condition_too(ciwait, site):
    site.settled(linger=60)
    site.pods.settle(site.launch(deployment("web", image=V2)))
    run = ciwait("deploy/web", "--condition=Available", "--drain", "--timeout=2s")
    assert "still terminating" in run.finish(3).log


def test_a_crash_does_not_fail_a_count_that_other_pods_can_reach(ciwait, site):
    site.apply(deployment("web", 3))
    broken, *others = site.running(count=3)
    run = started(ciwait, "deploy/web", "--jsonpath={.status.readyReplicas}=2", STRICT)
    site.pods.crash(broken, "broken")
    run.wait_for("exited 1")
    run.keeps_waiting()
    for pod in others:
        site.pods.settle(pod)
    run.finish(0)


def test_a_named_pod_that_succeeds_before_it_is_seen_ready(ciwait, pods):
    pods.create("once", restartPolicy="Never")
    run = ciwait.start("pod/once", "--condition=Ready")
    run.wait_for(WAITING)
    pods.succeed("once")
    blames(run, 1, "already-finished", "state: ready")


def test_a_wait_that_asks_for_a_job_to_fail(ciwait, site):
    run = ciwait.start("job/web", "--condition=Failed")
    run.wait_for(WAITING)
    site.create(job("web", play="fail"))
    run.finish(0)


@pytest.mark.parametrize(
    ("flag", "code"),
    [
        ("--cel=status.readyReplicas > 0", 0),
        ("--cel=status.readyReplicas > 1", 0),
        ("--cel=status.readyReplicas > 2", 1),
        ("--cel=has(status.readyReplicas) && status.readyReplicas >= spec.replicas - 1", 0),
        ("--cel=status.readyReplicas * 2 >= spec.replicas", 0),
        ("--cel=status.readyReplicas == spec.replicas", 1),
    ],
)
def test_a_crash_fails_an_expression_only_if_it_needs_that_pod(ciwait, site, flag, code):
    site.apply(deployment("web", 3))
    broken, *others = site.running(count=3)
    run = started(ciwait, "deploy/web", flag, STRICT)
    site.pods.crash(broken, "broken")
    site.cluster.sleep(5)
    for pod in others:
        site.pods.settle(pod)
    run.finish(code)


@pytest.mark.parametrize(
    ("build", "gate", "condition"),
    [(stateful_set, "sts/web", "Available"), (deployment, "deploy/web", "ready")],
)
def test_a_condition_that_the_kind_never_has(ciwait, site, build, gate, condition):
    site.settled(build)
    run = blames(ciwait(gate, f"--condition={condition}"), 1, "condition-unmet", "state: ready")
    assert run.seconds < 1


def test_an_add_ons_condition_is_waited_for(ciwait, cluster):
    made = cluster.put(resource("v1", "Service", "web", spec={}))
    cluster.after(20, lambda: cluster.patch_status(made, conditions(ProxyReady=True)))
    ciwait("service/web", "--condition=ProxyReady").finish(0)
