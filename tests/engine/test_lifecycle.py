"""A wait that has passed turns back, or stays passed."""

import pytest

from tests.support import manifests
from tests.support.deploys import (
    PASSED,
    V2,
    WAITING,
    WEB,
    blames,
    name_of,
    started,
    statuses,
)
from tests.support.manifests import deployment, job


@pytest.fixture
def gated(ciwait, site, pods):
    """Start a run in which `wait` passes, and the pod `gate` does not yet."""

    def start(wait, *args):
        pods.create("gate")
        run = ciwait.start(*args, waits=[wait, "pod/gate"])
        run.wait_for(PASSED)
        return run

    return start


def test_a_ready_wait_must_hold_at_the_end_and_outlives_its_own_deadline(site, pods, gated):
    site.settled()
    (pod,) = site.running()
    run = gated({"resource": "deploy/web", "timeout": "2s"}, "--stable-for=0")
    pods.start(pod, ready=False)
    run.wait_for(f"{WAITING}.*Deployment/web")
    pods.ready("gate")
    run.keeps_waiting(2.5)
    pods.ready(pod)
    run.finish(0)


@pytest.mark.parametrize("which", ["first", "added"])
def test_a_crash_loop_after_a_pass_fails_the_run(site, pods, gated, which):
    pod = pods.settle(site.launch(deployment("web")))
    run = gated({"resource": "deploy/web", "fail-mode": "immediate"})
    if which == "added":
        site.apply(deployment("web", 2))
        (pod,) = (each for each in site.running(count=2) if name_of(each) != name_of(pod))
    site.crash(pod, 4, "late trouble")
    run.finish(timeout=20)
    blames(run, 1, "crash-loop", "late trouble")


@pytest.mark.parametrize("change", ["update", "delete", "scale and crash"])
def test_more_than_scaling_turns_it_back(site, pods, gated, change):
    pod = site.launch(deployment("web"))
    pods.settle(pod)
    run = gated("deploy/web", "--stable-for=0")
    if change == "update":
        site.apply(deployment("web", image=V2))
    elif change == "delete":
        site.cluster.delete(site.cluster.path(deployment("web"), site.namespace))
    else:
        site.apply(deployment("web", 2))
        pods.crash(pod)
    run.wait_for(f"{WAITING}.*Deployment/web")
    pods.ready("gate")
    run.keeps_waiting(0.5)
    site.apply(deployment("web", image="app:3", play="ready"))
    run.finish(0)


def test_scaling_does_not_turn_back_a_set_of_pods(site, pods, gated):
    pods.settle(site.launch(deployment("web")))
    run = gated({"resource": "pods", "selectors": WEB})
    site.apply(deployment("web", 2))
    site.running(count=2)
    run.keeps_waiting(0.5)
    pods.ready("gate")
    run.finish(0, timeout=20)


def test_a_finished_job_stays_passed_when_it_is_deleted(site, pods, gated):
    done = site.create(job("web", play="succeed"))
    run = gated("job/web")
    site.cluster.delete(done)
    run.keeps_waiting(0.5)
    pods.ready("gate")
    run.finish(0)


def test_a_deletion_stays_passed(site, pods, gated):
    run = gated({"resource": "configmap/old", "state": "deleted"})
    site.create(manifests.config_map("old"))
    run.keeps_waiting(0.5)
    pods.ready("gate")
    run.finish(0)


def test_a_condition_stays_passed(pods, gated):
    pods.settle(pods.create("web"))
    run = gated({"resource": "pod/web", "condition": "Ready"})
    pods.start("web", ready=False)
    run.keeps_waiting(0.5)
    pods.ready("gate")
    run.finish(0)


def test_explicit_waits_on_one_object_must_hold_together(ciwait, site, cluster):
    settings = site.create(manifests.config_map("web", data={"a": "1", "b": "0"}))
    run = ciwait.start(
        waits=[{"resource": "cm/web", "jsonpath": f"{{.data.{key}}}=1"} for key in "ab"]
    )
    run.wait_for(WAITING)
    cluster.patch(settings, {"data": {"a": "0", "b": "1"}})
    run.keeps_waiting()
    cluster.patch(settings, {"data": {"a": "1"}})
    run.finish(0)


def test_an_autoscaler_adds_a_replica_to_what_has_passed(ciwait, site, cluster, pods):
    pods.settle(site.launch(deployment("web")))
    pods.create("gate")
    run = ciwait.start("deploy/web", "pod/gate")
    run.wait_for(f"{PASSED}.*Deployment/web")
    scaled = cluster.patch(
        cluster.path(deployment("web"), site.namespace), {"spec": {"replicas": 2}}
    )
    site.until(scaled, replicas=2)
    run.keeps_waiting(0.5)
    pods.ready("gate")
    assert set(statuses(run.finish(0)).values()) == {"passed"}


def test_scaling_excuses_only_a_wait_that_had_passed(ciwait, cluster, site):
    web = site.launch(deployment("web"))
    site.pods.settle(web)
    live = site.until(deployment("web"), availableReplicas=1)
    run = started(ciwait, "deploy/web", "--state=ready", "--jsonpath={.spec.replicas}=2")
    cluster.patch(live, {"spec": {"replicas": 2}})
    run.wait_for("1/2 pods ready")
    run.keeps_waiting()
    for pod in site.running(count=2):
        site.pods.settle(pod)
    run.finish(0)
