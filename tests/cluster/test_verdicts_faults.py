"""Which faults count against a wait, and what is said about them."""

import time

import pytest

from tests.support.deploys import (
    STRICT,
    V1,
    V2,
    WARNING,
    blames,
    everything,
    started,
)
from tests.support import manifests
from tests.support.manifests import container, daemon_set, deployment, job, stateful_set


class TestCauses:
    @pytest.mark.parametrize(
        ("reason", "cause"),
        [("InvalidImageName", "invalid-image-name"), ("ErrImageNeverPull", "image-never-pull")],
    )
    def test_a_certain_fault_is_not_put_off(self, ciwait, site, pods, reason, cause):
        pod = site.launch(deployment("web"))
        site.launch(deployment("db"))
        run = started(ciwait, "deploy/web", "deploy/db")
        pods.hold(pod, reason, f'cannot use "{V1}"')
        blames(run, 1, cause, V1)
        assert run.outcomes == {"Deployment/web": "failure", "Deployment/db": "skipped"}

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
    def test_what_a_real_kubelet_reported(self, ciwait, site, case, cause, fact):
        run = started(ciwait, "deploy/web", "--grace=1s", "--failures-allowed=1")
        for obj in manifests.recorded(case, speed=10):
            site.apply(obj)
        blames(run, 1, cause, fact)

    @pytest.mark.parametrize("probe", ["liveness", "startup"])
    def test_a_probes_kill_counts_though_the_container_exits_0(self, ciwait, site, pods, probe):
        probed = container(**{f"{probe}Probe": {"tcpSocket": {"port": 80}}})
        pod = site.launch(deployment("web", containers=[probed]))
        # Before the start, since a later kill of a running container already counts as its death.
        pods.event(pod, "Unhealthy", f"{probe.title()} probe failed: refused", container="app")
        killing = f"Container app failed {probe} probe, will be restarted"
        pods.event(pod, "Killing", killing, type="Normal", container="app")
        pods.start(pod)
        run = started(ciwait, "deploy/web", STRICT)
        run.keeps_waiting(0.5)
        pods.succeed(pod)
        blames(run, 1, f"{probe}-probe", "refused")

    @pytest.mark.parametrize(
        ("workload", "args"),
        [
            (stateful_set("web"), ["sts/web"]),
            (daemon_set("web"), ["ds/web"]),
            (manifests.workload("ReplicaSet", "web"), ["rs/web"]),
            (deployment("web"), ["pods", "-lapp=web"]),
            (deployment("web"), ["pods", "-lapp=web", "--condition=Ready"]),
            (deployment("web"), ["deploy/web", "--condition=Available"]),
            (deployment("web"), ["deploy/web", "--jsonpath={.status.readyReplicas}=1"]),
            (deployment("web"), ["deploy", "-lapp=web"]),
            (deployment("web"), ["--all"]),
        ],
        ids=lambda value: " ".join(value) if isinstance(value, list) else "",
    )
    def test_every_way_to_reach_a_pod_sees_its_crash(self, ciwait, site, workload, args):
        pod = site.launch(workload)
        run = started(ciwait, *args, STRICT)
        site.pods.crash(pod, "panic: nil map")
        blames(run, 1, "crash-loop", "panic: nil map")

    def test_pods_that_admission_rejects(self, ciwait, site):
        run = started(ciwait, "ds/web", "--grace=1s")
        site.create(daemon_set("web", serviceAccountName="absent"))
        blames(run, 1, "admission-rejected", '"absent" not found')

    def test_pods_that_keep_being_evicted_explain_the_timeout(self, ciwait, site):
        pod = site.launch(deployment("web"))
        run = started(ciwait, "deploy/web", "--timeout=3s")
        site.evict(pod)
        assert "low on memory" in run.finish(3).junit

    def test_equal_causes_are_merged_and_the_dying_container_is_quoted(self, ciwait, site, pods):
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

    def test_a_log_is_fetched_before_its_pod_vanishes(self, ciwait, site, cluster):
        pod = site.launch(job("web", restartPolicy="OnFailure", spec={"backoffLimit": 6}))
        run = started(ciwait, "job/web")
        site.pods.crash(pod, "first words", "FATAL: last words")
        run.wait_for(f"{WARNING}.*last words")
        cluster.delete(pod, gracePeriodSeconds=0)
        cluster.patch(
            cluster.path(job("web"), site.namespace), {"spec": {"activeDeadlineSeconds": 1}}
        )
        blames(run, 1, "job-failed", "first words")

    def test_a_missed_progress_deadline_names_the_probe(self, ciwait, site, pods):
        run = started(ciwait, "deploy/web")
        pod = site.launch(deployment("web", spec={"progressDeadlineSeconds": 3}))
        pods.start(pod)
        pods.event(pod, "Unhealthy", "Readiness probe failed: statuscode: 503", container="app")
        blames(run, 1, "progress-deadline", "503")

    def test_a_deadline_missed_before_the_run_fails_after_the_grace(self, ciwait, site):
        site.missed_deadline()
        blames(ciwait("deploy/web", "--grace=1s"), 1, "progress-deadline")

    def test_a_pause_fails_after_the_grace_but_only_mid_rollout(self, ciwait, site):
        site.settled()
        site.apply(deployment("web", play="settled", spec={"paused": True}))
        ciwait("deploy/web", "--grace=0").finish(0)
        site.apply(deployment("web", image=V2, spec={"paused": True}))
        blames(ciwait("deploy/web", "--grace=1s"), 1, "paused")


class TestWhoseFault:
    def test_a_neighbour_with_the_same_labels_is_not_blamed(self, ciwait, site, pods):
        ours = site.launch(deployment("web"))
        theirs = site.launch(stateful_set("other", labels={"app": "web"}, image=V2))
        run = started(ciwait, "deploy/web", STRICT)
        pods.crash(theirs, "not ours")
        run.keeps_waiting()
        pods.ready(ours)
        assert "not ours" not in everything(run.finish(0))

    def test_after_a_rollback_the_older_replica_set_is_the_current_one(self, ciwait, site, pods):
        first = site.launch(deployment("web"))
        second = site.launch(deployment("web", image=V2))
        site.crash(second, 5, "the bad release")
        site.until(site.apply(deployment("web")), observedGeneration=3)
        run = started(ciwait, "deploy/web", STRICT)
        run.keeps_waiting(0.5)
        pods.crash(first, "the restored release")
        blames(run, 1, "crash-loop", "the restored release")
        assert "the bad release" not in everything(run)

    def test_a_stateful_sets_old_pod_is_not_blamed(self, ciwait, site, pods):
        parallel = {"podManagementPolicy": "Parallel"}
        site.apply(stateful_set("web", 2, spec=parallel))
        for pod in site.running(count=2):
            pods.settle(pod)
        site.launch(stateful_set("web", 2, spec=parallel, image=V2))
        run = started(ciwait, "sts/web", STRICT)
        pods.crash("web-0", "the old release")
        run.keeps_waiting()
        pods.crash("web-1", "the new release")
        blames(run, 1, "crash-loop", "the new release")

    def test_a_fault_does_not_fail_a_goal_that_is_still_in_reach(self, ciwait, site, pods):
        site.apply(deployment("web", 2))
        good, bad = site.running(count=2)
        run = started(ciwait, "deploy/web", "--min-ready=1", STRICT)
        site.crash(bad, 2)
        run.keeps_waiting()
        pods.ready(good)
        run.finish(0)

    def test_failures_are_counted_for_each_container(self, ciwait, site, pods):
        site.apply(deployment("web", 2))
        pair = site.running(count=2)
        run = started(ciwait, "deploy/web", "--failures-allowed=1", "--stable-for=0")
        for pod in pair:
            pods.crash(pod)
        run.keeps_waiting()
        for pod in pair:
            pods.ready(pod)
        run.finish(0)

    def test_an_old_crash_loop_fails_on_its_first_death_in_the_run(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        site.crash(pod, 4, age=30)
        run = started(ciwait, "deploy/web")
        pods.crash(pod, "once more")
        blames(run, 1, "crash-loop", "once more")

    def test_a_grace_counts_from_before_the_run_but_needs_a_fresh_failure(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        mount = 'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found'
        pods.hold(pod, "ContainerCreating")
        pods.event(pod, "FailedMount", mount, age=300)
        run = started(ciwait, "deploy/web")
        run.keeps_waiting(1.5)
        pods.event(pod, "FailedMount", mount)
        blames(run.finish(timeout=20), 1, "missing-config", "web-tls")

    def test_a_back_off_is_not_a_fresh_attempt(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        pods.fail_pull(pod)
        time.sleep(2)  # Timestamps have whole seconds.
        run = started(ciwait, "deploy/web", "--grace=0")
        pods.event(pod, "Failed", "Error: ImagePullBackOff", container="app")
        pods.hold(pod, "ImagePullBackOff", f'Back-off pulling image "{V1}"')
        run.keeps_waiting()
        pods.ready(pod)
        run.finish(0)

    def test_a_selector_does_not_blame_the_old_revision(self, ciwait, site, pods):
        old = site.launch(deployment("web"))
        new = site.launch(deployment("web", image=V2))
        run = started(ciwait, "pods", "-lapp=web", STRICT)
        pods.crash(old)
        run.keeps_waiting()
        pods.ready(new)
        run.finish(0)

    def test_failures_allowed_overrides_a_jobs_backoff_limit(self, ciwait, site):
        pod = site.launch(job("web", spec={"backoffLimit": 6}))
        run = started(ciwait, "job/web", STRICT)
        site.pods.crash(pod, "no such table")
        assert "no such table" in run.finish(1).junit
