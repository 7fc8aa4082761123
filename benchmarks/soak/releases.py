"""Deploys that are gated as a Helm release, under `ciwait run`, or by asking the app."""

from benchmarks.soak.deploys import GOOD_IMAGE, NO_MODULE, Expect
from benchmarks.soak.gateway import APP
from tests.support import manifests
from tests.support.helm_records import hook, record

RELEASE = "--release=shop"


def _live_version(stage):
    """Deploys the first version of `web`, and returns the second."""
    stage.apply(manifests.deployment("web", play="settled"))
    stage.until(lambda: stage.status("web").get("availableReplicas"), "the first version")
    return manifests.deployment("web", image=GOOD_IMAGE)


def _has_failed(job):
    return any(each["type"] == "Failed" for each in job["status"].get("conditions", ()))


def release_is_upgraded(stage, _):
    web = _live_version(stage)
    stage.apply(record(2, "pending-upgrade", web))
    yield Expect((RELEASE,))
    yield
    stage.apply(web)
    stage.apply(record(2, "deployed", web))
    (pod,) = stage.new_pods("web")
    yield
    stage.do(stage.pods.ready, pod)


def release_hook_fails(stage, _):
    web, migrate = _live_version(stage), manifests.job("migrate")
    stage.apply(record(2, "pending-upgrade", web, hooks=[hook(migrate, "Running")]))
    job = stage.create(migrate)
    yield Expect((RELEASE,), 1, "job-failed")
    (pod,) = stage.new_pods("migrate")
    yield
    stage.do(stage.pods.crash, pod, NO_MODULE)
    # Helm waits for the condition, which comes after the count of failures.
    stage.until(lambda: _has_failed(stage.cluster.get(job)), "the hook to fail")
    stage.apply(record(2, "failed", web, hooks=[hook(migrate, "Failed")]))


def command_rolls_out(stage, _):
    web = _live_version(stage)
    yield Expect((), under_run=True)
    yield
    stage.apply(web)
    stage.end_command(0)
    (pod,) = stage.new_pods("web")
    yield
    stage.do(stage.pods.ready, pod)


def command_deploys_a_crash(stage, _):
    web = _live_version(stage)
    yield Expect((), 1, "crash-loop", under_run=True)
    stage.apply(web)
    stage.end_command(0)
    (pod,) = stage.new_pods("web")
    stage.do(stage.pods.crash, pod, NO_MODULE)
    yield
    stage.keep_crashing(pod, NO_MODULE)


def command_fails(stage, _):
    yield Expect((), 1, "command-failed", under_run=True)
    stage.create(manifests.deployment("web", play="settled"))
    yield
    stage.end_command(1)


def app_serves_the_new_version_late(stage, random):
    stage.create(manifests.deployment("web", play="settled"))
    stage.gateway.app = (200, "v1")
    in_cluster = {"resource": "deployment/web", "http": {"path": "/version", "contains": "v2"}}
    by_url = {"resource": stage.gateway.server + APP, "http": {"contains": "v2"}}
    yield Expect((), waits=[random.choice([in_cluster, by_url])])
    yield
    stage.gateway.app = (200, "v2")


def app_answers_404(stage, _):
    stage.create(manifests.deployment("web"))
    stage.gateway.app = (404, "no such page")
    yield Expect(("deployment/web", "--http=/checkout", "--grace=3s"), 1, "http-status")
    (pod,) = stage.new_pods("web")
    yield
    stage.do(stage.pods.settle, pod)


RELEASES = (
    release_is_upgraded,
    release_hook_fails,
    command_rolls_out,
    command_deploys_a_crash,
    command_fails,
    app_serves_the_new_version_late,
    app_answers_404,
)
