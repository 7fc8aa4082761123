"""When a pod's fault fails its wait, and when it may still heal."""

import pytest

from tests.support.deploys import (
    STRICT,
    V1,
    WAITING,
    WARNING,
    annotated,
    blames,
    repeat_until_over,
    started,
)
from tests.support.manifests import container, deployment


def test_werfs_probe_allowance_turns_a_failing_probe_into_a_failure(ciwait, site, pods):
    silence = annotated({"werf.io/ignore-readiness-probe-fails-for-app": "1s"})
    pod = site.launch(deployment("web", **silence))
    pods.start(pod)
    run = ciwait.start("deploy/web", STRICT)
    failed = "Readiness probe failed: statuscode: 503"
    repeat_until_over(run, lambda: pods.event(pod, "Unhealthy", failed, container="app"))
    blames(run, 1, "readiness-probe", "503")


def test_a_tag_that_does_not_exist_fails_early_with_the_first_error(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = ciwait.start("deploy/web", "--grace=1s")
    run.wait_for(WAITING)

    def pull():
        pods.fail_pull(pod)
        pods.hold(pod, "ImagePullBackOff", f'Back-off pulling image "{V1}"')

    blames(repeat_until_over(run, pull), 1, "image-not-found", V1, "failed to resolve")


def test_a_secret_that_never_comes_is_named(ciwait, site):
    pod = site.launch(deployment("web"))
    run = ciwait.start("deploy/web", "--grace=1s")
    repeat_until_over(run, lambda: site.lack_secret(pod, "db-password"))
    blames(run, 1, "missing-config", "db-password")


def test_a_crash_loop_whose_secret_was_mended_just_before_the_run(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    site.crash(pod, 6, "wrong password", age=20)
    pods.hold(pod, "CrashLoopBackOff", "back-off 2m40s restarting failed container")
    run = ciwait.start("deploy/web", "--stable-for=0")
    run.wait_for(WAITING)
    run.keeps_waiting()
    pods.ready(pod)
    run.finish(0)


def test_a_registry_that_answers_503_for_a_while(ciwait, site, pods):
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


def test_a_late_secret_passes_though_the_status_lags_past_the_grace(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = ciwait.start("deploy/web", "--grace=2s")
    run.wait_for(WAITING)
    site.lack_secret(pod)
    run.wait_for(f"{WARNING}.*db")
    run.keeps_waiting(3.5)
    pods.ready(pod)
    run.finish(0)


def test_unschedulable_until_a_node_joins(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = ciwait.start("deploy/web", "--grace=0", "--fail-mode=immediate")
    site.lack_room(pod)
    run.wait_for("Insufficient cpu")
    site.lack_room(pod)
    run.keeps_waiting()
    pods.ready(pod)
    run.finish(0)


@pytest.mark.parametrize("probe", ["liveness", "startup"])
def test_a_probes_kill_counts_though_the_container_exits_0(ciwait, site, pods, probe):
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


def test_failures_are_counted_for_each_container(ciwait, site, pods):
    site.apply(deployment("web", 2))
    pair = site.running(count=2)
    run = started(ciwait, "deploy/web", "--failures-allowed=1", "--stable-for=0")
    for pod in pair:
        pods.crash(pod)
    run.keeps_waiting()
    for pod in pair:
        pods.ready(pod)
    run.finish(0)


def test_an_old_crash_loop_fails_on_its_first_death_in_the_run(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    site.crash(pod, 4, age=30)
    run = started(ciwait, "deploy/web")
    pods.crash(pod, "once more")
    blames(run, 1, "crash-loop", "once more")


def test_a_grace_counts_from_before_the_run_but_needs_a_fresh_failure(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    mount = 'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found'
    pods.hold(pod, "ContainerCreating")
    pods.event(pod, "FailedMount", mount, age=300)
    run = started(ciwait, "deploy/web")
    run.keeps_waiting(1.5)
    pods.event(pod, "FailedMount", mount)
    blames(run.finish(timeout=20), 1, "missing-config", "web-tls")


def test_a_back_off_is_not_a_fresh_attempt(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    pods.fail_pull(pod)
    site.cluster.sleep(2)  # Timestamps have whole seconds.
    run = started(ciwait, "deploy/web", "--grace=0")
    pods.event(pod, "Failed", "Error: ImagePullBackOff", container="app")
    pods.hold(pod, "ImagePullBackOff", f'Back-off pulling image "{V1}"')
    run.keeps_waiting()
    pods.ready(pod)
    run.finish(0)
