"""Sets of pods, the keys that tighten or relax a goal, stability, and turning back."""

import pytest

from tests.support.deploys import (
    PASSED,
    V2,
    WAITING,
    blames,
    name_of,
    remarks,
    statuses,
)
from tests.support import manifests
from tests.support.manifests import container, deployment, job

ONCE = "--timeout=0"
WEB = {"app": "web"}
SET = ("pods", "-lapp=web")


class TestSelectors:
    def test_pods_that_will_never_be_ready_are_left_out_and_listed(self, ciwait, site, pods):
        pods.settle(pods.create("good", labels=WEB))
        site.evict(pods.create("evicted", labels=WEB))
        pods.start(pods.create("leaving", labels=WEB, linger=600))
        site.cluster.delete(f"/api/v1/namespaces/{site.namespace}/pods/leaving")
        test = manifests.pod("helm-test", labels=WEB, restartPolicy="Never", play="fail")
        test["metadata"]["annotations"]["helm.sh/hook"] = "test"
        site.create(test)
        site.launch(job("batch", labels=WEB, image=V2))
        notes = remarks(ciwait(*SET).finish(0), "notes").lower()
        for word in ("evicted", "terminating", "helm", "job"):
            assert word in notes

    def test_a_ready_condition_leaves_out_pods_that_succeeded(self, ciwait, pods):
        pods.settle(pods.create("good", labels=WEB))
        pods.succeed(pods.create("done", labels=WEB, restartPolicy="Never"))
        ciwait(*SET, "--condition=Ready").finish(0)

    def test_a_match_that_is_all_left_out_is_no_pass(self, ciwait, site, pods):
        site.evict(pods.create("a", labels=WEB))
        assert "evicted" in ciwait(*SET, ONCE).finish(3).junit.lower()

    def test_an_evicted_pod_fails_neither_its_workload_nor_its_set(self, ciwait, site, pods):
        first = site.launch(deployment("web"))
        run = ciwait.start(waits=["deploy/web", {"resource": "pods", "selectors": WEB}])
        run.wait_for(WAITING)
        site.evict(first)
        (second,) = (pod for pod in site.running(count=2) if name_of(pod) != name_of(first))
        run.keeps_waiting(0.5)
        pods.ready(second)
        run.finish(0)

    def test_a_bare_pod_that_failed_fails_the_set(self, ciwait, pods):
        pods.settle(pods.create("good", labels=WEB))
        pods.crash(pods.create("bad", labels=WEB, restartPolicy="Never"))
        blames(ciwait(*SET), 1, "pod-failed", "bad")

    @pytest.mark.parametrize("target", ["jobs", "--all"])
    def test_a_job_that_vanishes_unfinished_is_no_pass(self, ciwait, site, target):
        site.create(job("good", play="succeed"))
        unfinished = site.create(job("web", play="ready"))
        run = ciwait.start(target, "--timeout=3s")
        run.wait_for(f"{WAITING}.*Job/web")
        site.cluster.delete(unfinished)
        assert run.finish().code in (1, 3)
        assert "result unknown" in run.junit

    def test_a_set_is_incomplete_unless_the_wait_asks_for_part_of_it(self, ciwait, site, pods):
        quota = site.create(
            manifests.resource("v1", "ResourceQuota", "q", spec={"hard": {"pods": "1"}})
        )
        site.until(quota, used={"pods": "0"})
        only = site.launch(deployment("web", 2))
        pods.settle(only)
        site.cluster.patch(only, {"metadata": {"labels": {"role": "leader"}}})
        ciwait(*SET, ONCE).finish(3)
        ciwait(*SET, "--min-ready=1").finish(0)
        ciwait(*SET, "--field-selector=status.phase=Running").finish(0)
        ciwait(*SET, "-lrole=leader").finish(0)

    def test_a_set_is_incomplete_between_a_stateful_sets_ordered_pods(self, ciwait, site):
        site.create(manifests.stateful_set("web", 2, play="ready", spec={"minReadySeconds": 500}))
        site.until(manifests.stateful_set("web"), readyReplicas=1)
        assert "web" in ciwait(*SET, "--condition=Ready", ONCE).finish(3).junit


class TestKeys:
    @pytest.mark.parametrize("target", [("deploy/web",), SET], ids=["workload", "pods"])
    def test_min_ready_rounds_a_percent_up(self, ciwait, site, pods, target):
        site.apply(deployment("web", 3))
        first, second, _ = site.running(count=3)
        pods.ready(first)
        run = ciwait.start(*target, "--min-ready=34%")
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        pods.ready(second)
        run.finish(0)

    @pytest.mark.parametrize("target", [("deploy/web",), SET], ids=["workload", "pods"])
    def test_old_pods_do_not_count_toward_min_ready(self, ciwait, site, target):
        site.settled()
        site.launch(deployment("web", image=V2))
        site.until(deployment("web"), updatedReplicas=1, replicas=2)
        ciwait(*target, "--min-ready=1", ONCE).finish(3)

    def test_a_generation_must_arrive_and_a_later_one_will_do(self, ciwait, site):
        site.settled()
        blames(ciwait("deploy/web", "--generation=2", ONCE), 3, "version-not-arrived")
        site.apply(deployment("web", image=V2))
        site.apply(deployment("web", image="app:3", play="ready"))
        ciwait("deploy/web", "--generation=2").finish(0)

    def test_an_image_matches_by_whole_parts(self, ciwait, site):
        digest = "sha256:" + "ab" * 32
        images = "registry.example:5000/shop/api:1.2", f"proxy@{digest}"
        site.settled(containers=[container(image=images[0]), container("proxy", images[1])])
        good = [images[0], "shop/api:1.2", ":1.2", f"@{digest}"]
        bad = [
            "shop/api:1",
            "hop/api:1.2",
            ":1",
            ":5000",
            "other.example/shop/api:1.2",
            "proxy:1.2",
        ]
        waits = [{"name": each, "resource": "deploy/web", "image": each} for each in good + bad]
        run = ciwait(ONCE, waits=waits).finish(3)
        assert [name for name, status in statuses(run).items() if status == "passed"] == good

    def test_an_image_on_a_set_of_pods_is_not_met_by_the_old_ones(self, ciwait, site):
        site.settled()
        run = ciwait.start(*SET, "--image=:2")
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        site.apply(deployment("web", image=V2, play="ready"))
        run.finish(0)

    def test_the_last_releases_failed_job_does_not_fail_a_wait_for_the_next(self, ciwait, site):
        old = site.create(job("web", play="fail"))
        site.until_reason(old, "BackoffLimitExceeded")
        run = ciwait.start("job/web", "--image=:2")
        run.wait_for(WAITING)
        site.cluster.delete(old)
        run.keeps_waiting(0.5)
        site.create(job("web", image=V2, play="succeed"))
        run.finish(0)

    def test_a_rollback_during_the_run_is_not_silent(self, ciwait, site):
        site.settled()
        site.launch(deployment("web", image=V2))
        run = ciwait.start("deploy/web")
        run.wait_for(WAITING)
        site.apply(deployment("web", play="settled"))
        assert remarks(run.finish(0), "warnings")

    def test_a_condition_on_a_workload_is_literal_but_warns(self, ciwait, site):
        site.settled()
        site.launch(deployment("web", image=V2))
        run = ciwait("deploy/web", "--condition=Available").finish(0)
        assert "rollout" in remarks(run, "warnings")


class TestStability:
    def test_a_container_with_no_probe_must_run_for_five_seconds(self, ciwait, site, pods):
        pod = site.launch(deployment("web", probe=False))
        run = ciwait.start("deploy/web")
        run.wait_for(WAITING)
        pods.ready(pod)
        ciwait(*SET, "--condition=Ready", "--timeout=3s").finish(0)
        assert run.finish(0).seconds >= 5

    def test_one_that_has_long_been_up_passes_at_once(self, ciwait, site):
        site.settled(probe=False)
        ciwait("deploy/web", ONCE).finish(0)

    def test_a_restart_begins_stable_for_again(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        run = ciwait.start("deploy/web", "--stable-for=3s")
        run.wait_for(WAITING)
        pods.ready(pod)
        run.keeps_waiting(1.5)
        pods.crash(pod)
        pods.ready(pod)
        run.keeps_waiting(2)
        run.finish(0)

    def test_stable_for_applies_to_a_condition_too(self, ciwait, pods):
        pods.create("web")
        run = ciwait.start("pod/web", "--condition=Ready", "--stable-for=2s")
        run.wait_for(WAITING)
        pods.ready("web")
        assert run.finish(0).seconds >= 2

    def test_a_failing_liveness_probe_holds_a_ready_pod(self, ciwait, site, pods):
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


class TestTurningBack:
    @pytest.fixture
    def gated(self, ciwait, site, pods):
        """Start a run in which `wait` passes, and the pod `gate` does not yet."""

        def start(wait, *args):
            pods.create("gate")
            run = ciwait.start(*args, waits=[wait, "pod/gate"])
            run.wait_for(PASSED)
            return run

        return start

    def test_a_ready_wait_must_hold_at_the_end_and_outlives_its_own_deadline(
        self, site, pods, gated
    ):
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
    def test_a_crash_loop_after_a_pass_fails_the_run(self, site, pods, gated, which):
        pod = pods.settle(site.launch(deployment("web")))
        run = gated({"resource": "deploy/web", "fail-mode": "immediate"})
        if which == "added":
            site.apply(deployment("web", 2))
            (pod,) = (each for each in site.running(count=2) if name_of(each) != name_of(pod))
        site.crash(pod, 4, "late trouble")
        run.finish(timeout=20)
        blames(run, 1, "crash-loop", "late trouble")

    @pytest.mark.parametrize("change", ["update", "delete", "scale and crash"])
    def test_more_than_scaling_turns_it_back(self, site, pods, gated, change):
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

    def test_scaling_does_not_turn_back_a_set_of_pods(self, site, pods, gated):
        pods.settle(site.launch(deployment("web")))
        run = gated({"resource": "pods", "selectors": WEB})
        site.apply(deployment("web", 2))
        site.running(count=2)
        run.keeps_waiting(0.5)
        pods.ready("gate")
        run.finish(0, timeout=20)

    def test_a_finished_job_stays_passed_when_it_is_deleted(self, site, pods, gated):
        done = site.create(job("web", play="succeed"))
        run = gated("job/web")
        site.cluster.delete(done)
        run.keeps_waiting(0.5)
        pods.ready("gate")
        run.finish(0)

    def test_a_deletion_stays_passed(self, site, pods, gated):
        run = gated({"resource": "configmap/old", "state": "deleted"})
        site.create(manifests.config_map("old"))
        run.keeps_waiting(0.5)
        pods.ready("gate")
        run.finish(0)

    def test_a_condition_stays_passed(self, pods, gated):
        pods.settle(pods.create("web"))
        run = gated({"resource": "pod/web", "condition": "Ready"})
        pods.start("web", ready=False)
        run.keeps_waiting(0.5)
        pods.ready("gate")
        run.finish(0)

    def test_explicit_waits_on_one_object_must_hold_together(self, ciwait, site, cluster):
        settings = site.create(manifests.config_map("web", data={"a": "1", "b": "0"}))
        run = ciwait.start(
            waits=[{"resource": "cm/web", "jsonpath": f"{{.data.{key}}}=1"} for key in "ab"]
        )
        run.wait_for(WAITING)
        cluster.patch(settings, {"data": {"a": "0", "b": "1"}})
        run.keeps_waiting()
        cluster.patch(settings, {"data": {"a": "1"}})
        run.finish(0)
