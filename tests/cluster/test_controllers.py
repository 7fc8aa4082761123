"""Verdicts that rest on what Kubernetes's own controllers and admission do."""

import pytest

from tests.support import manifests
from tests.support.deploys import (
    ONCE,
    SET,
    STRICT,
    V2,
    WAITING,
    WARNING,
    WEB,
    annotated,
    blames,
    everything,
    name_of,
    remarks,
    started,
)
from tests.support.manifests import (
    daemon_set,
    deployment,
    job,
    resource,
    stateful_set,
)

pytestmark = pytest.mark.full


def test_one_replica_that_may_be_unavailable_and_is_never_ready(ciwait, site, pods):
    strategy = {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}}
    pod = site.launch(deployment("web", spec={"strategy": strategy}))
    pods.start(pod)
    pods.event(pod, "Unhealthy", "Readiness probe failed: statuscode: 503", container="app")
    blames(ciwait("deploy/web", "--timeout=2s"), 3, "readiness-probe", "503")


@pytest.mark.parametrize("goal", ["--state=ready", "--condition=Ready"])
def test_a_selector_with_three_old_ready_pods_and_the_first_new_one(ciwait, site, goal):
    spec = {"minReadySeconds": 500}  # holds the rollout after its first new pod
    site.settled(deployment, "web", 3, spec=spec)
    new = site.launch(deployment("web", 3, image=V2, spec=spec))
    site.pods.ready(new)
    site.until(deployment("web"), readyReplicas=4)
    ciwait("pods", "-l", "app=web", goal, "--timeout=1s").finish(3)


@pytest.mark.parametrize("build", [deployment, manifests.stateful_set, job])
def test_a_quota_that_rejects_every_pod(ciwait, site, build):
    quota = site.create(resource("v1", "ResourceQuota", "tight", spec={"hard": {"pods": "0"}}))
    site.until(quota, used={"pods": "0"})
    workload = build("web")
    run = ciwait.start(f"{workload['kind']}/web", "--grace=1s")
    run.wait_for(WAITING)
    site.create(workload)
    blames(run, 1, "quota-exceeded", "exceeded quota: tight")


def test_a_job_past_its_deadline_names_what_held_its_pod(ciwait, site, pods):
    pod = site.launch(job("web"))
    run = ciwait.start("job/web")
    site.lack_secret(pod, "db-password")
    run.wait_for(f"{WARNING}.*db-password")
    path = site.cluster.path(job("web"), site.namespace)
    site.cluster.patch(path, {"spec": {"activeDeadlineSeconds": 1}})
    blames(run, 1, "job-failed", "DeadlineExceeded", "db-password")


def test_a_progress_deadline_left_over_from_the_last_deploy(ciwait, site, pods):
    site.missed_deadline()
    run = ciwait.start("deploy/web")
    run.wait_for(WAITING)
    run.keeps_waiting()
    new = site.launch(deployment("web", image=V2, spec={"progressDeadlineSeconds": 600}))
    run.keeps_waiting(0.5)
    pods.ready(new)
    run.finish(0)


def test_pods_that_admission_rejects(ciwait, site):
    run = started(ciwait, "ds/web", "--grace=1s")
    site.create(daemon_set("web", serviceAccountName="absent"))
    blames(run, 1, "admission-rejected", '"absent" not found')


def test_a_missed_progress_deadline_names_the_probe(ciwait, site, pods):
    run = started(ciwait, "deploy/web")
    pod = site.launch(deployment("web", spec={"progressDeadlineSeconds": 3}))
    pods.start(pod)
    pods.event(pod, "Unhealthy", "Readiness probe failed: statuscode: 503", container="app")
    blames(run, 1, "progress-deadline", "503")


def test_a_pause_fails_after_the_grace_but_only_mid_rollout(ciwait, site):
    site.settled()
    site.apply(deployment("web", play="settled", spec={"paused": True}))
    ciwait("deploy/web", "--grace=0").finish(0)
    site.apply(deployment("web", image=V2, spec={"paused": True}))
    blames(ciwait("deploy/web", "--grace=1s"), 1, "paused")


def test_after_a_rollback_the_older_replica_set_is_the_current_one(ciwait, site, pods):
    first = site.launch(deployment("web"))
    second = site.launch(deployment("web", image=V2))
    site.crash(second, 5, "the bad release")
    site.until(site.apply(deployment("web")), observedGeneration=3)
    run = started(ciwait, "deploy/web", STRICT)
    run.keeps_waiting(0.5)
    pods.crash(first, "the restored release")
    blames(run, 1, "crash-loop", "the restored release")
    assert "the bad release" not in everything(run)


def test_a_stateful_sets_old_pod_is_not_blamed(ciwait, site, pods):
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
def test_every_way_to_reach_a_pod_sees_its_crash(ciwait, site, workload, args):
    pod = site.launch(workload)
    run = started(ciwait, *args, STRICT)
    site.pods.crash(pod, "panic: nil map")
    blames(run, 1, "crash-loop", "panic: nil map")


def test_pods_that_will_never_be_ready_are_left_out_and_listed(ciwait, site, pods):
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


def test_an_evicted_pod_fails_neither_its_workload_nor_its_set(ciwait, site, pods):
    first = site.launch(deployment("web"))
    run = ciwait.start(waits=["deploy/web", {"resource": "pods", "selectors": WEB}])
    run.wait_for(WAITING)
    site.evict(first)
    (second,) = (pod for pod in site.running(count=2) if name_of(pod) != name_of(first))
    run.keeps_waiting(0.5)
    pods.ready(second)
    run.finish(0)


def test_a_set_is_incomplete_unless_the_wait_asks_for_part_of_it(ciwait, site, pods):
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


def test_a_set_is_incomplete_between_a_stateful_sets_ordered_pods(ciwait, site):
    site.create(manifests.stateful_set("web", 2, play="ready", spec={"minReadySeconds": 500}))
    site.until(manifests.stateful_set("web"), readyReplicas=1)
    assert "web" in ciwait(*SET, "--condition=Ready", ONCE).finish(3).junit


@pytest.mark.parametrize("target", [("deploy/web",), SET], ids=["workload", "pods"])
def test_old_pods_do_not_count_toward_min_ready(ciwait, site, target):
    site.settled()
    site.launch(deployment("web", image=V2))
    site.until(deployment("web"), updatedReplicas=1, replicas=2)
    ciwait(*target, "--min-ready=1", ONCE).finish(3)


def test_a_generation_must_arrive_and_a_later_one_will_do(ciwait, site):
    site.settled()
    blames(ciwait("deploy/web", "--generation=2", ONCE), 3, "version-not-arrived")
    site.apply(deployment("web", image=V2))
    site.apply(deployment("web", image="app:3", play="ready"))
    ciwait("deploy/web", "--generation=2").finish(0)


def test_a_rollback_during_the_run_is_not_silent(ciwait, site):
    site.settled()
    site.launch(deployment("web", image=V2))
    run = ciwait.start("deploy/web")
    run.wait_for(WAITING)
    site.apply(deployment("web", play="settled"))
    blames(run, 1, "rolled-back", V2)


def test_a_condition_on_a_workload_is_literal_but_warns(ciwait, site):
    site.settled()
    site.launch(deployment("web", image=V2))
    run = ciwait("deploy/web", "--condition=Available").finish(0)
    assert "rollout" in remarks(run, "warnings")


@pytest.mark.parametrize(
    ("others", "code"),
    [([], 4), (["job/seed"], 1), (["job/seed", "deploy/web"], 2)],
)
def test_exit_codes_rank_2_1_4_3(ciwait, site, cluster, others, code):
    site.until_reason(site.create(job("seed", play="fail")), "BackoffLimitExceeded")
    site.create(deployment("web", 0, **annotated({"ciwait/timeout": "soon"})))
    reads = [manifests.allow("get list watch", "*", group) for group in ("apps", "batch")]
    role = cluster.kubeconfig_for(site.namespace, reads)
    waits = ["job/absent", "pod/denied", *others]
    ciwait(*waits, "--keep-going", "--timeout=2s", kubeconfig=role).finish(code)


def test_an_image_set_in_place_has_not_arrived_until_its_container_restarts(ciwait, cluster, pods):
    pod = pods.settle(pods.create("one"))
    cluster.kubectl("-n", pod["metadata"]["namespace"], "set", "image", "pod/one", f"app={V2}")
    run = ciwait.start("pod/one", f"--image={V2}", "--stable-for=0", "--check-generation=false")
    run.wait_for("still runs")
    pods.crash(pod, code=0)
    pods.ready(pod)
    run.finish(0)
