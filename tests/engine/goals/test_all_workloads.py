"""`--all`: a wait for each workload that is there, or comes."""

from tests.support.deploys import (
    PASSED,
    V2,
    WAITING,
    annotated,
    blames,
    everything,
    statuses,
)
from tests.support.manifests import config_map, deployment, job


def test_a_namesake_elsewhere_does_not_stand_in_for_a_workload(ciwait, cluster, site):
    other = cluster.create_namespace()
    cluster.create(deployment("web", 0), other)
    site.launch(deployment("web"))
    waits = [{"resource": "deploy/web", "namespace": other}]
    run = ciwait("--all", "--timeout=3s", waits=waits).finish(3)
    assert statuses(run) == {"Deployment/web": "passed", "Deployment/web (2)": "timed-out"}


def test_a_workload_that_has_its_own_wait_gets_no_second(ciwait, site):
    site.settled()
    assert statuses(ciwait("--all", waits=["deploy/web"])) == {"Deployment/web": "passed"}


def test_a_workload_that_is_created_again_is_waited_for_again(ciwait, cluster, site):
    web = site.settled()
    run = ciwait.start("--all", waits=[{"resource": "cm/last", "state": "exists"}])
    run.wait_for(PASSED)
    cluster.delete(web)
    run.wait_for("deleted during the run")
    pod = site.launch(deployment("web", image=V2))
    run.wait_for(r"waiting +Deployment/web \(2\)")
    site.create(config_map("last"))
    run.keeps_waiting()
    site.pods.settle(pod)
    run.finish(0)


def test_it_stays_passed_when_its_only_job_is_cleaned_up(ciwait, cluster, site):
    seed = site.create(job("seed", play="succeed"))
    run = ciwait.start("--all", waits=[{"resource": "cm/last", "state": "exists"}])
    run.wait_for(PASSED)
    cluster.delete(seed)
    run.keeps_waiting()
    site.create(config_map("last"))
    run.finish(0)


def test_a_workload_that_appears_during_the_run_is_taken_too(ciwait, site, pods):
    first = site.launch(deployment("web"))
    run = ciwait.start("--all")
    run.wait_for(WAITING)
    late = site.launch(deployment("late"))
    run.wait_for("Deployment/late", timeout=15)
    pods.ready(first)
    run.keeps_waiting(0.5)
    pods.ready(late)
    run.finish(0)


def test_a_werf_chart_needs_no_edit(ciwait, site, pods):
    aside = {"werf.io/track-termination-mode": "NonBlocking", "werf.io/weight": "3"}
    strict = {
        "werf.io/fail-mode": "FailWholeDeployProcessImmediately",
        "werf.io/failures-allowed-per-replica": "0",
        "werf.io/log-regex": "^FATAL",
    }
    site.create(job("seed", play="fail", **annotated(aside)))
    site.launch(deployment("db"))
    web = site.launch(deployment("web", **annotated(strict)))
    run = ciwait.start("--all")
    run.wait_for(f"{WAITING}.*Deployment/web")
    run.keeps_waiting(0.5)
    pods.crash(web, "FATAL: no config", "debug noise")
    blames(run, 1, "crash-loop", "FATAL: no config")
    assert "debug noise" not in everything(run)
    assert run.outcomes["Job/seed"] == "skipped"
