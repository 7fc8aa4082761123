"""Patience across waits: a fault is put off while another wait may still cure it."""

import pytest

from tests.support import manifests
from tests.support.deploys import (
    PASSED,
    STRICT,
    V1,
    WAITING,
    blames,
    remarks,
    repeat_until_over,
    started,
    statuses,
)
from tests.support.manifests import deployment, job


def test_an_app_that_crashes_until_its_database_is_ready(ciwait, site, pods):
    app, database = site.launch(deployment("web")), site.launch(manifests.stateful_set("db"))
    run = ciwait.start("deploy/web", "sts/db", "--stable-for=0")
    run.wait_for(WAITING)
    for _ in range(5):
        pods.crash(app, "cannot connect to db")
        run.keeps_waiting(20)
    run.wait_for("Deployment/web.*StatefulSet/db")
    pods.ready(database)
    run.wait_for(PASSED)
    run.keeps_waiting()
    pods.ready(app)
    assert "cannot connect to db" in remarks(run.finish(0), "warnings")


def test_an_operator_creates_the_second_object_after_the_creation_window(ciwait, site):
    operator = site.launch(deployment("operator"))
    run = ciwait.start("deploy/operator", "deploy/web")
    run.keeps_waiting(62)  # Only the default window stands still, so no key can shorten this.
    site.pods.ready(operator)
    run.wait_for(PASSED)
    run.keeps_waiting(0.5)
    site.create(deployment("web", play="ready"))
    run.finish(0)


@pytest.mark.parametrize(
    ("reason", "cause"),
    [("InvalidImageName", "invalid-image-name"), ("ErrImageNeverPull", "image-never-pull")],
)
def test_a_certain_fault_is_not_put_off(ciwait, site, pods, reason, cause):
    pod = site.launch(deployment("web"))
    site.launch(deployment("db"))
    run = started(ciwait, "deploy/web", "deploy/db")
    pods.hold(pod, reason, f'cannot use "{V1}"')
    blames(run, 1, cause, V1)
    assert run.outcomes == {"Deployment/web": "failure", "Deployment/db": "skipped"}


@pytest.fixture
def pair(site):
    return site.launch(deployment("web")), site.launch(deployment("db"))


def test_hope_ends_with_an_attempt_after_the_dependency_passed(ciwait, pods, pair):
    web, db = pair
    run = started(ciwait, "deploy/web", "deploy/db", STRICT)
    pods.crash(web)
    run.wait_for("Deployment/web.*Deployment/db")
    pods.ready(db)
    run.wait_for(PASSED)
    blames(repeat_until_over(run, lambda: pods.crash(web, "still broken")), 1, "crash-loop")


def test_hope_ends_at_the_deadline_with_exit_1(ciwait, pods, pair):
    run = started(ciwait, "deploy/web", "deploy/db", STRICT, "--timeout=4s")
    pods.crash(pair[0], "still broken")
    blames(run, 1, "crash-loop", "still broken")
    assert statuses(run) == {"Deployment/web": "failed", "Deployment/db": "timed-out"}


def test_a_verdict_that_was_put_off_is_shown_when_another_ends_the_run(ciwait, site):
    web = site.launch(deployment("web"))
    site.create(job("seed", play="ready"))
    run = started(ciwait, STRICT, waits=["deploy/web", {"resource": "job/seed", "timeout": 4}])
    site.pods.crash(web, "still broken")
    assert statuses(run.finish(3))["Deployment/web"] == "unfinished"
    assert "still broken" in run.log.partition("[crash-loop]")[2]


def test_a_chain_of_dependencies_comes_up_link_by_link(ciwait, site, pods, pair):
    (web, db), auth = pair, site.launch(deployment("auth"))
    run = started(ciwait, "deploy/web", "deploy/auth", "deploy/db", STRICT, "--stable-for=0")
    pods.crash(auth)
    run.wait_for("Deployment/auth.*Deployment/db")
    pods.ready(db)
    run.wait_for(PASSED)
    for _ in range(3):  # until one has begun after the pass, on a clock of whole seconds
        pods.crash(web)
        run.keeps_waiting(1)
    pods.ready(auth)
    pods.ready(web)
    run.finish(0)


@pytest.mark.parametrize("kind", ["deployments", "pods"])
def test_hope_holds_between_the_workloads_of_one_selector(ciwait, pods, pair, kind):
    web, db = pair
    run = started(ciwait, kind, "--all", STRICT)
    pods.crash(web)
    run.wait_for("put off for db")
    pods.ready(db)
    run.wait_for("put off until it tries again")
    blames(repeat_until_over(run, lambda: pods.crash(web, "still broken")), 1, "crash-loop")


def test_two_faulty_waits_do_not_hope_for_each_other(ciwait, pods, pair):
    run = started(ciwait, "deploy/web", "deploy/db", STRICT)
    repeat_until_over(run, lambda: [pods.crash(pod) for pod in pair]).finish(1)


def test_an_unschedulable_dependency_is_still_hoped_for(ciwait, site, pair):
    site.lack_room(pair[1])
    run = started(ciwait, "deploy/web", "deploy/db", STRICT)
    site.crash(pair[0], 2)
    run.keeps_waiting()
    site.pods.ready(pair[1])
    site.pods.settle(pair[0])
    run.finish(0)


def test_a_missing_image_is_never_put_off(ciwait, pods, pair):
    run = started(ciwait, "deploy/web", "deploy/db", "--grace=0")
    blames(repeat_until_over(run, lambda: pods.fail_pull(pair[0])), 1, "image-not-found")


def test_nothing_is_hoped_of_a_wait_that_does_not_block(ciwait, pods, pair):
    waits = ["deploy/web", {"resource": "deploy/db", "blocking": False}]
    run = started(ciwait, STRICT, waits=waits)
    pods.crash(pair[0])
    blames(run, 1, "crash-loop")


def test_immediate_goes_by_the_allowance_alone(ciwait, pods, pair):
    run = started(ciwait, "deploy/web", "deploy/db", STRICT, "--fail-mode=immediate")
    pods.crash(pair[0])
    blames(run, 1, "crash-loop")
    assert statuses(run)["Deployment/db"] == "unfinished"


def test_ignore_reports_faults_and_leaves_them_to_the_timeout(ciwait, pods, pair):
    run = started(ciwait, "deploy/web", STRICT, "--fail-mode=ignore", "--timeout=3s")
    pods.crash(pair[0], "still broken")
    blames(run, 3, "crash-loop", "still broken")


def test_ignore_still_ends_on_a_terminal_state(ciwait, site):
    site.create(job("web", play="fail"))
    blames(ciwait("job/web", "--fail-mode=ignore"), 1, "job-failed")


def test_a_wait_that_passes_straight_from_a_fault_earns_the_others_a_new_attempt(
    ciwait, cluster, site, pods
):
    web = site.launch(deployment("web"))
    seed = site.launch(job("seed", spec={"backoffLimit": 6}))
    run = started(ciwait, waits=[{"resource": "deploy/web", "failures-allowed": 0}, "job/seed"])
    cluster.at(1, pods.start, web)
    cluster.at(2, pods.crash, seed)
    cluster.at(4, cluster.patch_status, job("seed"), manifests.conditions(Complete=True))
    cluster.at(6, pods.crash, web)  # this attempt began before the Job passed
    cluster.at(20, pods.crash, web)
    blames(run, 1, "crash-loop")
    assert run.waits["Job/seed"].ended == pytest.approx(4, abs=0.1)
    assert run.seconds == pytest.approx(20, abs=0.1)
