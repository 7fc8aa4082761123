"""Deploys that other waiting tools get wrong: a broken one passes, or a good one fails."""

import pytest

from tests.support.deploys import (
    NO_ROOM,
    PASSED,
    V1,
    V2,
    WAITING,
    WARNING,
    blames,
    name_of,
    remarks,
    repeat_until_over,
    statuses,
)
from tests.support import manifests
from tests.support.manifests import deployment, job, resource

KEY_ERROR = "KeyError: 'DATABASE_URL'"


class TestNeverGreen:
    def test_one_replica_that_may_be_unavailable_and_is_never_ready(self, ciwait, site, pods):
        strategy = {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}}
        pod = site.launch(deployment("web", spec={"strategy": strategy}))
        pods.start(pod)
        pods.event(pod, "Unhealthy", "Readiness probe failed: statuscode: 503", container="app")
        blames(ciwait("deploy/web", "--timeout=2s"), 3, "readiness-probe", "503")

    def test_no_probe_and_oom_killed_a_second_after_each_start(self, ciwait, site, pods):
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

    def test_a_crash_loop_fails_on_the_fourth_death_with_the_last_log(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = ciwait.start("deploy/web")
        run.wait_for(WAITING)
        pods.crash(pod, "FATAL: an early run", code=7)
        run.wait_for(f"{WARNING}.*an early run")
        site.crash(pod, 2, "FATAL: an early run", code=7)
        run.keeps_waiting()
        pods.crash(pod, "loading settings", KEY_ERROR, code=7)
        blames(run, 1, "crash-loop", "code 7", KEY_ERROR, name_of(pod), "kubectl")

    @pytest.mark.parametrize("goal", ["--state=ready", "--condition=Ready"])
    def test_a_selector_with_three_old_ready_pods_and_the_first_new_one(self, ciwait, site, goal):
        spec = {"minReadySeconds": 500}  # holds the rollout after its first new pod
        site.settled(deployment, "web", 3, spec=spec)
        new = site.launch(deployment("web", 3, image=V2, spec=spec))
        site.pods.ready(new)
        site.until(deployment("web"), readyReplicas=4)
        ciwait("pods", "-l", "app=web", goal, "--timeout=1s").finish(3)

    def test_a_tag_that_does_not_exist_fails_early_with_the_first_error(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = ciwait.start("deploy/web", "--grace=1s")
        run.wait_for(WAITING)

        def pull():
            pods.fail_pull(pod)
            pods.hold(pod, "ImagePullBackOff", f'Back-off pulling image "{V1}"')

        blames(repeat_until_over(run, pull), 1, "image-not-found", V1, "failed to resolve")

    def test_a_secret_that_never_comes_is_named(self, ciwait, site):
        pod = site.launch(deployment("web"))
        run = ciwait.start("deploy/web", "--grace=1s")
        repeat_until_over(run, lambda: site.lack_secret(pod, "db-password"))
        blames(run, 1, "missing-config", "db-password")

    def test_unschedulable_for_ever_times_out_with_the_schedulers_message(self, ciwait, site):
        site.lack_room(site.launch(deployment("web")))
        blames(ciwait("deploy/web", "--timeout=2s", "--grace=0"), 3, "unschedulable", NO_ROOM)

    @pytest.mark.parametrize("build", [deployment, manifests.stateful_set, job])
    def test_a_quota_that_rejects_every_pod(self, ciwait, site, build):
        quota = site.create(resource("v1", "ResourceQuota", "tight", spec={"hard": {"pods": "0"}}))
        site.until(quota, used={"pods": "0"})
        workload = build("web")
        run = ciwait.start(f"{workload['kind']}/web", "--grace=1s")
        run.wait_for(WAITING)
        site.create(workload)
        blames(run, 1, "quota-exceeded", "exceeded quota: tight")

    def test_a_failed_job_fails_at_once_with_its_log(self, ciwait, site, pods):
        pod = site.launch(job("web"))
        run = ciwait.start("job/web")
        run.wait_for(WAITING)
        pods.crash(pod, "relation users already exists", code=3)
        blames(run, 1, "job-failed", "relation users already exists")

    def test_a_named_pod_that_succeeds_before_it_is_seen_ready(self, ciwait, pods):
        pods.create("once", restartPolicy="Never")
        run = ciwait.start("pod/once", "--condition=Ready")
        run.wait_for(WAITING)
        pods.succeed("once")
        blames(run, 1, "already-finished", "state: ready")


class TestExplained:
    def test_a_crashing_dependency_is_diagnosed_beside_what_failed(self, ciwait, site, pods):
        app, database = site.launch(deployment("web")), site.launch(manifests.stateful_set("db"))
        run = ciwait.start("deploy/web", "sts/db", "--failures-allowed=1")
        run.wait_for(WAITING)
        pods.crash(database, "data directory is corrupt")
        run.wait_for(f"{WARNING}.*corrupt")
        site.crash(app, 2, "cannot connect to db")
        blames(run, 1, "crash-loop", "cannot connect to db")
        assert statuses(run) == {"Deployment/web": "failed", "StatefulSet/db": "unfinished"}
        assert "| data directory is corrupt" in run.log

    def test_a_job_past_its_deadline_names_what_held_its_pod(self, ciwait, site, pods):
        pod = site.launch(job("web"))
        run = ciwait.start("job/web")
        site.lack_secret(pod, "db-password")
        run.wait_for(f"{WARNING}.*db-password")
        path = site.cluster.path(job("web"), site.namespace)
        site.cluster.patch(path, {"spec": {"activeDeadlineSeconds": 1}})
        blames(run, 1, "job-failed", "DeadlineExceeded", "db-password")


class TestNeverRed:
    def test_an_app_that_crashes_until_its_database_is_ready(self, ciwait, site, pods):
        app, database = site.launch(deployment("web")), site.launch(manifests.stateful_set("db"))
        run = ciwait.start("deploy/web", "sts/db", "--stable-for=0")
        run.wait_for(WAITING)
        site.crash(app, 5, "cannot connect to db")
        run.wait_for("Deployment/web.*StatefulSet/db")
        pods.ready(database)
        run.wait_for(PASSED)
        run.keeps_waiting()
        pods.ready(app)
        assert "cannot connect to db" in remarks(run.finish(0), "warnings")

    def test_the_old_revision_crash_loops_while_the_fix_is_deployed(self, ciwait, site, pods):
        old = site.launch(deployment("web"))
        site.crash(old, 5, KEY_ERROR)
        new = site.launch(deployment("web", image=V2))
        run = ciwait.start("deploy/web", "--failures-allowed=0")
        run.wait_for(WAITING)
        pods.crash(old, KEY_ERROR)
        run.keeps_waiting()
        pods.ready(new)
        run.finish(0)

    def test_a_crash_loop_whose_secret_was_mended_just_before_the_run(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        site.crash(pod, 6, "wrong password", age=20)
        pods.hold(pod, "CrashLoopBackOff", "back-off 2m40s restarting failed container")
        run = ciwait.start("deploy/web", "--stable-for=0")
        run.wait_for(WAITING)
        run.keeps_waiting()
        pods.ready(pod)
        run.finish(0)

    @pytest.mark.parametrize("v1", ["healthy", "crashing", "misnamed"])
    def test_gitops_applies_the_named_image_later(self, ciwait, site, pods, v1):
        old = site.launch(deployment("web"))
        run = ciwait.start("deploy/web", "--image=app:2", "--failures-allowed=0")
        run.wait_for(WAITING)
        {
            "healthy": lambda: pods.settle(old),
            "crashing": lambda: site.crash(old, 2),
            "misnamed": lambda: pods.hold(old, "InvalidImageName", "cannot parse"),
        }[v1]()
        run.keeps_waiting(0.7)
        new = site.launch(deployment("web", image=V2))
        run.keeps_waiting(0.7)
        pods.ready(new)
        run.finish(0)

    def test_an_old_pod_that_still_terminates_is_a_note_unless_drained(self, ciwait, site, cluster):
        site.settled(linger=600)
        (old,) = site.running()
        site.until(site.apply(deployment("web", image=V2, play="settled")), observedGeneration=2)
        assert "terminating" in remarks(ciwait("deploy/web").finish(0), "notes")
        run = ciwait.start("deploy/web", "--drain")
        run.wait_for(WAITING)
        run.keeps_waiting()
        cluster.delete(old, gracePeriodSeconds=0)
        run.finish(0)

    def test_a_progress_deadline_left_over_from_the_last_deploy(self, ciwait, site, pods):
        site.missed_deadline()
        run = ciwait.start("deploy/web")
        run.wait_for(WAITING)
        run.keeps_waiting()
        new = site.launch(deployment("web", image=V2, spec={"progressDeadlineSeconds": 600}))
        run.keeps_waiting(0.5)
        pods.ready(new)
        run.finish(0)

    def test_a_registry_that_answers_503_for_a_while(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        error = "unexpected status from HEAD request: 503 Service Unavailable"
        pods.event(pod, "Failed", f'Failed to pull image "{V1}": {error}', container="app", age=90)
        run = ciwait.start("deploy/web")
        run.wait_for(WAITING)
        pods.fail_pull(pod, error)
        run.wait_for(f"{WARNING}.*503")
        pods.fail_pull(pod, error)
        run.keeps_waiting()
        pods.ready(pod)
        run.finish(0)

    def test_a_late_secret_passes_though_the_status_lags_past_the_grace(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = ciwait.start("deploy/web", "--grace=2s")
        run.wait_for(WAITING)
        site.lack_secret(pod)
        run.wait_for(f"{WARNING}.*db")
        run.keeps_waiting(3.5)
        pods.ready(pod)
        run.finish(0)

    def test_unschedulable_until_a_node_joins(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = ciwait.start("deploy/web", "--grace=0", "--fail-mode=immediate")
        site.lack_room(pod)
        run.wait_for("Insufficient cpu")
        site.lack_room(pod)
        run.keeps_waiting()
        pods.ready(pod)
        run.finish(0)

    def test_a_job_that_succeeds_on_its_retry(self, ciwait, site, pods):
        spec = {"backoffLimit": 6}
        pod = site.launch(job("web", spec=spec, restartPolicy="OnFailure"))
        run = ciwait.start("job/web")
        run.wait_for(WAITING)
        site.crash(pod, 5, "deadlock detected")
        run.keeps_waiting()
        pods.succeed(pod)
        run.finish(0)

    def test_a_wait_that_asks_for_a_job_to_fail(self, ciwait, site):
        run = ciwait.start("job/web", "--condition=Failed")
        run.wait_for(WAITING)
        site.create(job("web", play="fail"))
        run.finish(0)

    def test_an_operator_creates_the_second_object_after_the_creation_window(self, ciwait, site):
        operator = site.launch(deployment("operator"))
        run = ciwait.start("deploy/operator", "deploy/web")
        run.keeps_waiting(62)  # Only the default window stands still, so no key can shorten this.
        site.pods.ready(operator)
        run.wait_for(PASSED)
        run.keeps_waiting(0.5)
        site.create(deployment("web", play="ready"))
        run.finish(0)

    def test_an_autoscaler_adds_a_replica_to_what_has_passed(self, ciwait, site, cluster, pods):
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
