"""A dying container's log and a kubelet's reports, as they come through a real API server."""

import pytest

from tests.support import manifests
from tests.support.deploys import (
    WAITING,
    WARNING,
    blames,
    everything,
    name_of,
    started,
    statuses,
)
from tests.support.manifests import container, deployment, job

KEY_ERROR = "KeyError: 'DATABASE_URL'"


def test_a_crash_loop_fails_on_the_third_death_with_the_last_log(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = ciwait.start("deploy/web")
    run.wait_for(WAITING)
    pods.crash(pod, "FATAL: an early run", code=7, age=40)
    run.wait_for(f"{WARNING}.*an early run")
    pods.crash(pod, "FATAL: an early run", code=7)
    run.keeps_waiting()
    pods.crash(pod, "loading settings", KEY_ERROR, code=7)
    blames(run, 1, "crash-loop", "code 7", KEY_ERROR, name_of(pod), "kubectl")


def test_a_failed_job_fails_at_once_with_its_log(ciwait, site, pods):
    pod = site.launch(job("web"))
    run = ciwait.start("job/web")
    run.wait_for(WAITING)
    pods.crash(pod, "relation users already exists", code=3)
    blames(run, 1, "job-failed", "relation users already exists")


def test_a_crashing_dependency_is_diagnosed_beside_what_failed(ciwait, site, pods):
    app, database = site.launch(deployment("web")), site.launch(manifests.stateful_set("db"))
    run = ciwait.start("deploy/web", "sts/db", "--failures-allowed=1")
    run.wait_for(WAITING)
    pods.crash(database, "data directory is corrupt")
    run.wait_for(f"{WARNING}.*corrupt")
    site.crash(app, 2, "cannot connect to db")
    blames(run, 1, "crash-loop", "cannot connect to db")
    assert statuses(run) == {"Deployment/web": "failed", "StatefulSet/db": "unfinished"}
    assert "| data directory is corrupt" in run.log


@pytest.mark.parametrize(
    ("case", "cause", "fact"),
    [
        ("init-failing", "crash-loop", "cannot connect to database"),
        ("native-sidecar-crashing", "crash-loop", "kubectl"),
        ("bad-command", "command-not-found", "/no/such/binary"),
        ("missing-configmap-volume", "missing-config", "settings"),
        ("image-pull-unauthorized", "image-unauthorized", "401"),
    ],
)
def test_what_a_real_kubelet_reported(ciwait, site, case, cause, fact):
    run = started(ciwait, "deploy/web", "--grace=1s", "--failures-allowed=1")
    for obj in manifests.recorded(case, speed=10):
        site.apply(obj)
    blames(run, 1, cause, fact)


def test_equal_causes_are_merged_and_the_dying_container_is_quoted(ciwait, site, pods):
    site.apply(deployment("web", 3, containers=[container(), container("proxy")]))
    trio = site.running(count=3)
    run = started(ciwait, "deploy/web", "--failures-allowed=1")
    for pod in trio:
        pods.start(pod)
        pods.log(pod, "all is well")
        pods.crash(pod, "bad upstream", container="proxy")
    pods.crash(trio[0], "bad upstream", container="proxy")
    blames(run, 1, "crash-loop", "bad upstream", "3 of 3", "-c proxy")
    assert len(run.report["waits"][0]["diagnoses"]) == 1
    assert "all is well" not in everything(run)


def test_a_log_is_fetched_before_its_pod_vanishes(ciwait, site, cluster):
    pod = site.launch(job("web", restartPolicy="OnFailure", spec={"backoffLimit": 6}))
    run = started(ciwait, "job/web")
    site.pods.crash(pod, "first words", "FATAL: last words")
    run.wait_for(f"{WARNING}.*last words")
    cluster.delete(pod, gracePeriodSeconds=0)
    cluster.patch(cluster.path(job("web"), site.namespace), {"spec": {"activeDeadlineSeconds": 1}})
    blames(run, 1, "job-failed", "first words")
