"""What is deployed, and the verdict that it deserves.

Each deploy is a generator. It sets the scene and yields what to expect; ciwait then starts, and
each further `yield` is a pause. No verdict is due before the last pause has ended.
"""

from typing import NamedTuple

from tests.support import manifests
from tests.support.manifests import conditions

LAST_WORDS = "FATAL: cannot connect to database"
NO_MODULE = "ModuleNotFoundError: No module named 'shop'"
WIDGET = "widgets.soak.example.com/one"
GOOD_IMAGE = "registry.example/app:2"


class Expect(NamedTuple):
    args: tuple
    code: int = 0
    cause: str | None = None
    waits: list | None = None  # a wait file
    under_run: bool = False  # its command runs until `stage.end_command`


def deployment_rolls_out(stage, random):
    replicas = random.randint(1, 3)
    stage.create(manifests.deployment("web", replicas))
    yield Expect(("deployment/web",))
    for pod in stage.new_pods("web", replicas):
        yield
        stage.do(stage.pods.ready, pod)


def unprobed_pod_crashes_once(stage, _):
    stage.create(manifests.deployment("web", probe=False))
    yield Expect(("deployment/web",))
    (pod,) = stage.new_pods("web")
    stage.do(stage.pods.crash, pod, LAST_WORDS)
    yield
    stage.do(stage.pods.ready, pod)


def new_image_arrives_late(stage, _):
    stage.create(manifests.deployment("web", play="settled"))
    yield Expect(("deployment/web", f"--image={GOOD_IMAGE}"))
    template = manifests.template({"app": "web"}, play="ready", image=GOOD_IMAGE)
    path = f"/apis/apps/v1/namespaces/{stage.namespace}/deployments/web"
    yield
    stage.do(stage.cluster.patch, path, {"spec": {"template": template}})


def stateful_set_starts_in_order(stage, _):
    stage.create(manifests.stateful_set("db", 2))
    yield Expect(("statefulset/db",))
    for _ in range(2):
        (pod,) = stage.new_pods("db")
        yield
        stage.do(stage.pods.ready, pod)


def whole_namespace_comes_up(stage, _):
    stage.create(manifests.daemon_set("agent"))
    stage.create(manifests.job("migrate"))
    (agent,), (migration,) = stage.new_pods("agent"), stage.new_pods("migrate")
    yield Expect(("--all",))
    stage.do(stage.pods.succeed, migration)
    yield
    stage.do(stage.pods.ready, agent)


def selected_pods_appear(stage, _):
    yield Expect(("pods", "-l", "app=worker", "--count=2", "--creation-timeout=5m"))
    for name in "ab":
        yield
        stage.create(manifests.pod(name, labels={"app": "worker"}, play="ready"))


def custom_resource_catches_up(stage, _):
    widget = stage.widget(spec={"size": 1}, status=conditions(Ready=True))
    stage.do(stage.cluster.patch_status, widget, {"observedGeneration": 1})
    stage.do(stage.cluster.patch, widget, {"spec": {"size": 2}})
    yield Expect((WIDGET,))
    yield
    stage.do(stage.cluster.patch_status, widget, {"observedGeneration": 2})


def finalizer_lets_go(stage, _):
    widget = stage.widget(metadata={"finalizers": ["example.com/hold"]})
    yield Expect((WIDGET, "--state=deleted"))
    stage.do(stage.cluster.delete, widget)
    yield
    stage.do(stage.cluster.patch, widget, {"metadata": {"finalizers": None}})


def passed_pod_breaks_and_mends(stage, _):
    stage.create(manifests.pod("web"))
    (pod,) = stage.new_pods("web")
    stage.do(stage.pods.settle, pod)
    yield Expect(("pod/web", "configmap/settings", "--creation-timeout=5m"))
    yield
    stage.do(stage.pods.crash, pod, LAST_WORDS)
    for _ in range(2):  # two watches are not in step, so the crash gets a head start
        yield
    stage.create(manifests.config_map("settings"))
    yield
    stage.do(stage.pods.ready, pod)


def deployment_crash_loops(stage, random):
    death, cause = random.choice(
        [({}, "crash-loop"), ({"code": 137, "reason": "OOMKilled"}, "oom-killed")]
    )
    stage.create(manifests.deployment("web"))
    (pod,) = stage.new_pods("web")
    yield Expect(("deployment/web",), 1, cause)
    for age in (40, 30):  # a third death may already fail it
        stage.do(stage.pods.crash, pod, "panic: index out of range", age=age, **death)
    yield
    stage.keep_crashing(pod, "panic: index out of range", **death)


def image_name_is_invalid(stage, _):
    stage.create(manifests.stateful_set("db"))
    yield Expect(("statefulset/db",), 1, "invalid-image-name")
    (pod,) = stage.new_pods("db")
    yield
    stage.do(stage.pods.hold, pod, "InvalidImageName", "invalid reference format")


def job_fails(stage, _):
    stage.create(manifests.job("migrate"))
    yield Expect(("job/migrate",), 1, "job-failed")
    (pod,) = stage.new_pods("migrate")
    yield
    stage.do(stage.pods.crash, pod, LAST_WORDS)


def custom_resource_stalls(stage, _):
    widget = stage.widget(status=conditions(Ready=False))
    yield Expect((WIDGET,), 1, "stalled")
    yield
    stage.do(stage.cluster.patch_status, widget, conditions(Ready=False, Stalled=True))


def pod_never_gets_ready(stage, _):
    stage.create(manifests.deployment("web"))
    stage.do(stage.pods.start, stage.new_pods("web")[0])
    yield Expect(("deployment/web",), 3)


def object_never_appears(stage, _):
    yield Expect(("job/migrate",), 3, "not-found")


def object_is_never_deleted(stage, _):
    stage.widget()
    yield Expect((WIDGET, "--state=deleted"), 3, "not-deleted")


DEPLOYS = (
    deployment_rolls_out,
    unprobed_pod_crashes_once,
    new_image_arrives_late,
    stateful_set_starts_in_order,
    whole_namespace_comes_up,
    selected_pods_appear,
    custom_resource_catches_up,
    finalizer_lets_go,
    passed_pod_breaks_and_mends,
    deployment_crash_loops,
    image_name_is_invalid,
    job_fails,
    custom_resource_stalls,
    pod_never_gets_ready,
    object_never_appears,
    object_is_never_deleted,
)
