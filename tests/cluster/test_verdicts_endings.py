"""When a fault ends a wait, and how the run then ends."""

import time

import pytest

from tests.support.deploys import (
    PASSED,
    STRICT,
    V1,
    annotated,
    blames,
    repeat_until_over,
    started,
    statuses,
)
from tests.support import manifests
from tests.support.manifests import deployment, job


class TestFailMode:
    @pytest.fixture
    def pair(self, site):
        return site.launch(deployment("web")), site.launch(deployment("db"))

    def test_hope_ends_with_an_attempt_after_the_dependency_passed(self, ciwait, pods, pair):
        web, db = pair
        run = started(ciwait, "deploy/web", "deploy/db", STRICT)
        pods.crash(web)
        run.wait_for("Deployment/web.*Deployment/db")
        pods.ready(db)
        run.wait_for(PASSED)
        blames(repeat_until_over(run, lambda: pods.crash(web, "still broken")), 1, "crash-loop")

    def test_hope_ends_at_the_deadline_with_exit_1(self, ciwait, pods, pair):
        run = started(ciwait, "deploy/web", "deploy/db", STRICT, "--timeout=4s")
        pods.crash(pair[0], "still broken")
        blames(run, 1, "crash-loop", "still broken")
        assert statuses(run) == {"Deployment/web": "failed", "Deployment/db": "timed-out"}

    def test_a_verdict_that_was_put_off_is_shown_when_another_ends_the_run(self, ciwait, site):
        web = site.launch(deployment("web"))
        site.create(job("seed", play="ready"))
        run = started(ciwait, STRICT, waits=["deploy/web", {"resource": "job/seed", "timeout": 4}])
        site.pods.crash(web, "still broken")
        assert statuses(run.finish(3))["Deployment/web"] == "unfinished"
        assert "still broken" in run.log.partition("[crash-loop]")[2]

    def test_a_chain_of_dependencies_comes_up_link_by_link(self, ciwait, site, pods, pair):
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
    def test_hope_holds_between_the_workloads_of_one_selector(self, ciwait, pods, pair, kind):
        web, db = pair
        run = started(ciwait, kind, "--all", STRICT)
        pods.crash(web)
        run.wait_for("put off for db")
        pods.ready(db)
        run.wait_for("put off until it tries again")
        blames(repeat_until_over(run, lambda: pods.crash(web, "still broken")), 1, "crash-loop")

    def test_a_stability_period_is_not_a_lack_of_activity(self, ciwait, pods, pair):
        pods.ready(pair[0])
        ciwait("deploy/web", "--stable-for=3s", "--no-activity-timeout=2s").finish(0)

    def test_two_faulty_waits_do_not_hope_for_each_other(self, ciwait, pods, pair):
        run = started(ciwait, "deploy/web", "deploy/db", STRICT)
        repeat_until_over(run, lambda: [pods.crash(pod) for pod in pair]).finish(1)

    def test_an_unschedulable_dependency_is_still_hoped_for(self, ciwait, site, pair):
        site.lack_room(pair[1])
        run = started(ciwait, "deploy/web", "deploy/db", STRICT)
        site.crash(pair[0], 2)
        run.keeps_waiting()
        site.pods.ready(pair[1])
        site.pods.settle(pair[0])
        run.finish(0)

    def test_a_missing_image_is_never_put_off(self, ciwait, pods, pair):
        run = started(ciwait, "deploy/web", "deploy/db", "--grace=0")
        blames(repeat_until_over(run, lambda: pods.fail_pull(pair[0])), 1, "image-not-found")

    def test_nothing_is_hoped_of_a_wait_that_does_not_block(self, ciwait, pods, pair):
        waits = ["deploy/web", {"resource": "deploy/db", "blocking": False}]
        run = started(ciwait, STRICT, waits=waits)
        pods.crash(pair[0])
        blames(run, 1, "crash-loop")

    def test_immediate_goes_by_the_allowance_alone(self, ciwait, pods, pair):
        run = started(ciwait, "deploy/web", "deploy/db", STRICT, "--fail-mode=immediate")
        pods.crash(pair[0])
        blames(run, 1, "crash-loop")
        assert statuses(run)["Deployment/db"] == "unfinished"

    def test_ignore_reports_faults_and_leaves_them_to_the_timeout(self, ciwait, pods, pair):
        run = started(ciwait, "deploy/web", STRICT, "--fail-mode=ignore", "--timeout=3s")
        pods.crash(pair[0], "still broken")
        blames(run, 3, "crash-loop", "still broken")

    def test_ignore_still_ends_on_a_terminal_state(self, ciwait, site):
        site.create(job("web", play="fail"))
        blames(ciwait("job/web", "--fail-mode=ignore"), 1, "job-failed")

    def test_werfs_probe_allowance_turns_a_failing_probe_into_a_failure(self, ciwait, site, pods):
        silence = annotated({"werf.io/ignore-readiness-probe-fails-for-app": "1s"})
        pod = site.launch(deployment("web", **silence))
        pods.start(pod)
        run = ciwait.start("deploy/web", STRICT)
        failed = "Readiness probe failed: statuscode: 503"
        repeat_until_over(run, lambda: pods.event(pod, "Unhealthy", failed, container="app"))
        blames(run, 1, "readiness-probe", "503")


class TestEndOfTheRun:
    def test_a_wait_that_does_not_block_neither_holds_nor_fails_the_run(self, ciwait, site, pods):
        site.create(job("seed", play="fail"))
        pods.create("web")
        aside = [{"resource": each, "blocking": False} for each in ("job/seed", "deploy/absent")]
        run = ciwait.start(waits=["pod/web", *aside])
        run.wait_for("FAILED +Job/seed")
        pods.ready("web")
        assert list(run.finish(0).outcomes.values()) == ["passed", "skipped", "skipped"]

    def test_keep_going_lets_the_others_finish_and_failure_outranks_timeout(self, ciwait, site):
        site.create(job("seed", play="fail"))
        site.pods.create("web")
        waits = ["job/seed", "pod/web", {"resource": "pod/absent", "timeout": "1s"}]
        run = ciwait.start("--keep-going", waits=waits)
        run.wait_for("FAILED")
        run.keeps_waiting()
        site.pods.ready("web")
        assert list(statuses(run.finish(1)).values()) == ["failed", "passed", "timed-out"]

    @pytest.mark.parametrize(
        ("others", "code"),
        [([], 4), (["job/seed"], 1), (["job/seed", "deploy/web"], 2)],
    )
    def test_exit_codes_rank_2_1_4_3(self, ciwait, site, cluster, others, code):
        site.until_reason(site.create(job("seed", play="fail")), "BackoffLimitExceeded")
        site.create(deployment("web", 0, **annotated({"ciwait/timeout": "soon"})))
        reads = [manifests.allow("get list watch", "*", group) for group in ("apps", "batch")]
        role = cluster.kubeconfig_for(site.namespace, reads)
        waits = ["job/absent", "pod/denied", *others]
        ciwait(*waits, "--keep-going", "--timeout=2s", kubeconfig=role).finish(code)

    def test_no_activity_is_counted_from_the_last_change_or_event(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = started(ciwait, "deploy/web", "--no-activity-timeout=3s")
        for _ in range(8):
            pods.event(pod, "Pulling", "Pulling image", type="Normal")
            run.keeps_waiting(0.5)
        blames(run, 3, "no-activity")

    def test_the_log_shows_a_pods_state_and_repeats_what_is_outstanding(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = started(ciwait, "deploy/web", "--progress-interval=1s")
        pods.hold(pod, "ContainerCreating")
        pods.event(pod, "Pulling", f'Pulling image "{V1}"', type="Normal", container="app")
        run.wait_for("(?i)pulling")
        run.wait_for("still .*Deployment/web")
        pods.ready(pod)
        run.finish(0)

    def test_a_job_that_failed_before_the_run_suggests_skipping_it(self, ciwait, site):
        site.until_reason(site.create(job("seed", play="fail")), "BackoffLimitExceeded")
        time.sleep(2)  # Timestamps have whole seconds.
        blames(ciwait("--all"), 1, "job-failed", "--skip")
