"""What came before, or changes under a wait: earlier runs, releases and deletions."""

import pytest

from ciwait.model.kinds import Kind
from ciwait.rules.policy.patience import has_fault_of_its_own, retries_soon
from tests.rules.test_pod_faults import container, ended, event, obj, pod, running, told, watch
from tests.rules.world import START, Watcher, World, stamp

READY = {"conditions": [{"type": "Ready", "status": "True"}]}
BAD_NAME = {"waiting": {"reason": "InvalidImageName"}}
QUOTA = 'pods "web-0" is forbidden: exceeded quota: team'


def below(owner, name="web", created=0, **meta):
    """Metadata for an object that `owner` controls."""
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | owner["metadata"]
    times = {"creationTimestamp": stamp(created)}
    return {"name": name, "uid": f"{name}-child", "ownerReferences": [reference], **times, **meta}


def stateful_set(meta=None, **status):
    template = {"metadata": {"labels": {"app": "web"}}}
    status = {"updateRevision": "new", **status}
    return obj("apps/v1", "StatefulSet", meta=meta, spec={"template": template}, status=status)


def member(owner, revision, name="web-0", *, ready=True, **labels):
    labels = {"app": "web", "controller-revision-hash": revision, **labels}
    meta = below(owner, name, labels=labels)
    return pod(container(running(-99), ready=ready), meta=meta, status=READY if ready else {})


def shop(generation, ready=False):
    status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
    return obj("example.com/v1", "Shop", meta={"generation": generation}, status=status)


def watch_shop(*objects, **keys):
    watcher = Watcher(World(*objects), "Pod", "web", **keys)
    watcher.query = watcher.query._replace(kind=Kind("Shop", "example.com", "v1", "shops"))
    return watcher


def up_again(lasted, restarts, **keys):
    again = container(running(), restarts=restarts, last=ended(1, -lasted, 0), ready=True)
    return watch(pod(again, status=READY), **keys)


@pytest.mark.parametrize(("lasted", "passes_at"), [(1, 6), (12, 16), (600, 6)])
def test_a_container_must_outlive_the_run_that_died(lasted, passes_at):
    watcher = up_again(lasted, 1)
    assert next(at for at in range(60) if watcher.at(at) == "passed") == passes_at


@pytest.mark.parametrize(("restarts", "status"), [(1, "passed"), (2, "timed-out")])
def test_only_repeated_deaths_hold_past_the_deadline(restarts, status):
    assert up_again(12, restarts, timeout=9).at(9) == status


@pytest.mark.parametrize(("phase", "code"), [("Succeeded", 0), ("Failed", 137)])
@pytest.mark.parametrize("policy", ["Always", "Never"])
def test_a_pod_that_ends_because_it_is_deleted_has_no_result(phase, code, policy):
    going = {"meta": {"deletionTimestamp": stamp(0)}, "restartPolicy": policy}
    watcher = watch(pod(container(running()), **going))
    if policy == "Never":  # it has to be seen going before it ended
        watcher.at(0)
    watcher.world.put(pod(container(ended(code)), phase=phase, **going))
    assert [watcher.at(1), watcher.at(2)] == ["waiting", "waiting"]
    watcher.world.put(pod(container(running(2), ready=True), meta={"uid": "2"}, status=READY))
    assert watcher.at(10) == "passed"


def test_a_rejection_in_an_earlier_release_uses_up_no_grace():
    def rejected(at):
        about = "web-statefulset"
        return event("FailedCreate", QUOTA, at, about) | {"firstTimestamp": stamp(-600)}

    created = event("SuccessfulCreate", "", -500, "web-statefulset", "Normal")
    watcher = Watcher(World(stateful_set(), rejected(-550), created), "StatefulSet", "web")
    assert watcher.at(0) == "waiting"
    assert not watcher.assessment.faults
    for at, status in ((2, "waiting"), (43, "waiting"), (84, "failed")):
        watcher.world.put(rejected(at))
        assert watcher.at(at) == status


def failed_attempts(*times, **status):
    job = obj("batch/v1", "Job", status={"failed": len(times), **status})
    pods = [
        pod(container(ended(1, at, at + 1)), phase="Failed", meta=below(job, f"try-{at}", at))
        for at in times
    ]
    return Watcher(World(job, *pods), "Job", "web")


@pytest.mark.parametrize(("last", "expected"), [(70, True), (85, False)])
def test_hope_knows_a_jobs_back_off(last, expected):
    watcher = failed_attempts(0, 10, 30, last)
    watcher.at(90)
    for now in (90, 150):
        times = {"last_passed": START + 80, "now": START + now}
        assert retries_soon(watcher.assessment, most=5, **times) == expected


def test_a_job_whose_retry_has_worked_is_hoped_for_until_it_is_complete():
    watcher = failed_attempts(0)
    watcher.at(5)
    assert has_fault_of_its_own(watcher.assessment)
    meta = below(obj("batch/v1", "Job"), "retry", 10)
    watcher.world.put(pod(container(ended(0)), phase="Succeeded", meta=meta, restartPolicy="Never"))
    assert watcher.at(60) == "waiting"
    assert not has_fault_of_its_own(watcher.assessment)


def test_a_failed_job_is_explained_by_its_last_attempt():
    watcher = failed_attempts(0, 30, 10, conditions=[{"type": "Failed", "status": "True"}])
    assert "logs try-30" in told(watcher)


@pytest.mark.parametrize(
    ("generation", "created", "fails_at"), [(1, -20, 0), (2, -1, 0), (2, -20, 30)]
)
def test_an_operator_gets_time_to_replace_the_old_versions_pods(generation, created, fails_at):
    owner = shop(generation)
    watcher = watch_shop(owner, pod(container(BAD_NAME), meta=below(owner, created=created)))
    assert next(at for at in range(60) if watcher.at(at) == "failed") == fails_at


def test_stable_for_covers_the_pods_of_a_custom_resource():
    owner = shop(1, ready=True)
    up = pod(container(running(), ready=True), meta=below(owner), status=READY)
    watcher = watch_shop(owner, up, stable_for=10)
    watcher.at(0)
    watcher.world.put(pod(container(ended(1, 0, 5)), meta=below(owner)))
    assert watcher.at(20) == "waiting"
    watcher.world.put(up)
    assert [watcher.at(21), watcher.at(31)] == ["waiting", "passed"]


def test_a_diagnosis_leaves_out_what_it_has_got_over():
    workload = stateful_set(replicas=1)
    labels = {"controller-revision-hash": "new"}
    world = World(
        workload,
        pod(container(ended(1)), meta=below(workload, labels=labels)),
        event("FailedCreate", QUOTA, -500, "web-statefulset"),
        event("FailedScheduling", "Insufficient cpu", 0, "web-child"),
    )
    text = told(Watcher(world, "StatefulSet", "web"))
    assert "[crash-loop]" in text
    assert "quota" not in text
    assert "cpu" not in text


def test_a_custom_resources_timeout_names_a_workload_whose_pods_are_rejected():
    owner = shop(1)
    rejected = event("FailedCreate", QUOTA, about="web-child")
    text = told(watch_shop(owner, stateful_set(below(owner)), rejected))
    assert "StatefulSet/web: a quota rejects its pods" in text


@pytest.mark.parametrize("by_selector", [True, False])
def test_an_old_pod_that_blocks_a_stateful_set_is_named_from_above_and_below(by_selector):
    owner = shop(2)
    workload = stateful_set(below(owner), replicas=1)
    objects = (owner, workload, member(workload, "old", ready=False))
    selector = Watcher(World(*objects), "Pod", selectors=("app=web",))
    assert "old pod web-0 is not ready, and blocks" in told(
        selector if by_selector else watch_shop(*objects)
    )


def test_drain_waits_for_old_pods_that_a_selector_does_not_match():
    workload = stateful_set(replicas=1, updatedReplicas=1)
    old = member(workload, "old", "web-1")
    world = World(workload, member(workload, "new", version="2"), old)
    watcher = Watcher(world, "Pod", selectors=("version=2",), drain=True)
    assert watcher.at(0) == "waiting"
    world.remove(old)
    assert watcher.at(1) == "passed"


def test_drain_waits_for_an_old_pod_whose_deletion_is_not_yet_seen():
    counts = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), 1)
    workload = stateful_set(currentRevision="new", **counts)
    old = member(workload, "old", "web-1")
    world = World(workload, member(workload, "new"), old)
    name = workload["metadata"]["name"]
    assert Watcher(world, "StatefulSet", name).at(0) == "passed"
    watcher = Watcher(world, "StatefulSet", name, drain=True)
    assert watcher.at(0) == "waiting"
    world.remove(old)
    assert watcher.at(1) == "passed"


def test_an_image_that_was_superseded_is_not_said_never_to_have_come():
    watcher = watch(pod(container(running(), image="shop:2")), image=":2")
    watcher.at(0)
    watcher.world.put(pod(container(running(), image="shop:3")))
    assert "image :2 was replaced during the run; it has shop:3" in told(watcher)


def test_a_rollout_held_by_its_new_pod_does_not_blame_the_old_one():
    status = {"replicas": 2, "updatedReplicas": 1, "availableReplicas": 1}
    watcher = Watcher(
        World(obj("apps/v1", "Deployment", status=status), denied=["Pod"]), "Deployment", "web"
    )
    assert "1 pod not available, 1 old pod left" in told(watcher)
