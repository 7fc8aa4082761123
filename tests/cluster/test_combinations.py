"""Keys and inputs that are each simple, used together."""

import io
import threading
import time

from ciwait.cli.main import main
from tests.support.deploys import PASSED, STRICT, V2, started, statuses
from tests.support.manifests import config_map, deployment, job


class TestAll:
    def test_a_namesake_elsewhere_does_not_stand_in_for_a_workload(self, ciwait, cluster, site):
        other = cluster.create_namespace()
        cluster.create(deployment("web", 0), other)
        site.launch(deployment("web"))
        waits = [{"resource": "deploy/web", "namespace": other}]
        run = ciwait("--all", "--timeout=3s", waits=waits).finish(3)
        assert statuses(run) == {"Deployment/web": "passed", "Deployment/web (2)": "timed-out"}

    def test_a_workload_that_has_its_own_wait_gets_no_second(self, ciwait, site):
        site.settled()
        assert statuses(ciwait("--all", waits=["deploy/web"])) == {"Deployment/web": "passed"}

    def test_a_workload_that_is_created_again_is_waited_for_again(self, ciwait, cluster, site):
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

    def test_it_stays_passed_when_its_only_job_is_cleaned_up(self, ciwait, cluster, site):
        seed = site.create(job("seed", play="succeed"))
        run = ciwait.start("--all", waits=[{"resource": "cm/last", "state": "exists"}])
        run.wait_for(PASSED)
        cluster.delete(seed)
        run.keeps_waiting()
        site.create(config_map("last"))
        run.finish(0)


class TestExplicitChecks:
    def test_with_an_image_the_old_pods_do_not_meet_a_condition(self, ciwait, site):
        site.settled()
        new = site.launch(deployment("web", image=V2))
        run = started(ciwait, "deploy/web", "--condition=Available", f"--image={V2}")
        run.keeps_waiting()
        site.pods.settle(new)
        run.finish(0)

    def test_drain_holds_a_condition_too(self, ciwait, site):
        site.settled(linger=60)
        site.pods.settle(site.launch(deployment("web", image=V2)))
        run = ciwait("deploy/web", "--condition=Available", "--drain", "--timeout=2s")
        assert "still terminating" in run.finish(3).log

    def test_scaling_excuses_only_a_wait_that_had_passed(self, ciwait, cluster, site):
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

    def test_a_crash_does_not_fail_a_count_that_other_pods_can_reach(self, ciwait, site):
        site.apply(deployment("web", 3))
        broken, *others = site.running(count=3)
        run = started(ciwait, "deploy/web", "--jsonpath={.status.readyReplicas}=2", STRICT)
        site.pods.crash(broken, "broken")
        run.wait_for("exited 1")
        run.keeps_waiting()
        for pod in others:
            site.pods.settle(pod)
        run.finish(0)


def test_a_job_of_the_old_image_may_be_replaced(ciwait, cluster, site):
    old = site.create(job("seed", spec={"ttlSecondsAfterFinished": 600}))
    run = started(ciwait, "job/seed", f"--image={V2}")
    cluster.delete(old)
    run.wait_for("not found")
    site.create(job("seed", image=V2, play="succeed"))
    run.finish(0)


def test_a_rule_for_pods_sees_the_whole_pod(ciwait, pods):
    pods.start(pods.create("one"))
    rules = [{"apiVersion": "v1", "kind": "Pod", "current": "status.phase == 'Running'"}]
    ciwait("--stable-for=0", waits={"rules": rules, "waits": ["pod/one"]}).finish(0)


def test_a_skip_does_not_turn_the_run_green_on_an_old_read(ciwait, site):
    site.settled()
    late = {"resource": "cm/late", "optional": True, "creation-timeout": 4}
    run = ciwait.start(
        "--mode=poll", "--poll-interval=1h", "--timeout=6s", waits=["deploy/web", late]
    )
    run.wait_for(PASSED)
    site.pods.start(site.running()[0], ready=False)
    assert statuses(run.finish(3))["Deployment/web"] == "timed-out"


def test_a_slow_pipe_does_not_use_up_the_connect_timeout(cluster):
    class SlowPipe(io.BytesIO):
        first = threading.Lock()

        def read(self, *size):
            if self.first.acquire(blocking=False):
                time.sleep(4)
            return super().read(*size)

    pipe, log = SlowPipe(b"resource: namespace/default"), io.StringIO()
    arguments = ["-f", "-", "--connect-timeout=3s", f"--kubeconfig={cluster.kubeconfig}"]
    assert main(arguments, {}, pipe, log, log) == 0, log.getvalue()


def test_an_image_set_in_place_has_not_arrived_until_its_container_restarts(ciwait, cluster, pods):
    pod = pods.settle(pods.create("one"))
    cluster.kubectl("-n", pod["metadata"]["namespace"], "set", "image", "pod/one", f"app={V2}")
    run = ciwait.start("pod/one", f"--image={V2}", "--stable-for=0", "--check-generation=false")
    run.wait_for("still runs")
    pods.crash(pod, code=0)
    pods.ready(pod)
    run.finish(0)
