"""Pods as a real kubelet reports them: the verdict, and what is said about it."""

import pytest

from ciwait.rules.pods.messages import gist
from tests.rules.world import Watcher, World, stamp

REFUSED = 'Get "http://10.0.0.7:8080/": dial tcp 10.0.0.7:8080: connect: connection refused'
PROBE = {"periodSeconds": 10}
OF_THE_JOB = {"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "uid": "web-job"}]}
WITH_CLAIM = {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}
CREATING = {"waiting": {"reason": "ContainerCreating"}}


def obj(api_version, kind, name="web", meta=None, **fields):
    metadata = {"name": name, "namespace": "shop", "uid": f"{name}-{kind.lower()}", **(meta or {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def running(since=0):
    return {"running": {"startedAt": stamp(since)}}


def ended(code, since=0, until=1, **more):
    times = {"startedAt": stamp(since), "finishedAt": stamp(until)}
    return {"terminated": {"exitCode": code, **times, **more}}


def container(state, name="app", *, restarts=0, last=None, ready=False, **spec):
    status = {"state": state, "restartCount": restarts, "lastState": last or {}, "ready": ready}
    return {"name": name, **spec}, {"name": name, **status}


def pod(*containers, init=(), phase="Running", meta=None, status=None, **spec):
    spec = {"nodeName": "node1", **spec}
    status = {"phase": phase, **(status or {})}
    for field, statuses, pairs in (
        ("containers", "containerStatuses", containers),
        ("initContainers", "initContainerStatuses", init),
    ):
        spec[field], status[statuses] = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return obj("v1", "Pod", meta=meta, spec=spec, status=status)


def event(reason, message, at=1, about="web-pod", type_="Warning"):
    involved = {"uid": about, "fieldPath": "spec.containers{app}"}
    fields = {"reason": reason, "message": message, "type": type_, "lastTimestamp": stamp(at)}
    return obj("v1", "Event", reason, involvedObject=involved, **fields)


def job(*containers, meta=None, status=None, **options):
    own = pod(*containers, meta=OF_THE_JOB | (meta or {}), restartPolicy="Never", **options)
    return Watcher(World(obj("batch/v1", "Job", status=status or {"active": 1}), own), "Job", "web")


def watch(*objects, **keys):
    return Watcher(World(*objects), "Pod", "web", **keys)


def unschedulable(message):
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    status = {"conditions": [condition | {"message": message}]}
    return pod(container({}), phase="Pending", nodeName="", status=status, **WITH_CLAIM)


def warned(watcher, at):
    watcher.at(at)
    return [fault.cause for _, fault in watcher.assessment.faults if not fault.quiet]


def told(watcher, at=300):
    watcher.at(at)
    diagnosis = watcher.diagnosis()
    details = (" ".join((detail.text, *detail.quoted)) for detail in diagnosis.details)
    return "\n".join((f"[{diagnosis.cause}] {diagnosis.headline}", *details))


@pytest.mark.parametrize(
    ("probe", "settings", "error", "warns_at"),
    [
        ("readiness", {}, REFUSED, 30),
        ("readiness", {"initialDelaySeconds": 20}, REFUSED, 50),
        ("startup", {"failureThreshold": 12}, REFUSED, 120),
        ("readiness", {}, "HTTP probe failed with statuscode: 404", 0),
    ],
)
def test_a_port_that_is_not_open_yet_is_no_warning(probe, settings, error, warns_at):
    starting = pod(container(running(), **{f"{probe}Probe": PROBE | settings}))
    watcher = watch(starting, event("Unhealthy", f"{probe.title()} probe failed: {error}"))
    if warns_at:
        assert not warned(watcher, warns_at - 1)
        assert "port 8080 not open yet" in watcher.assessment.message
        assert watcher.wake_at == warns_at
    assert warned(watcher, warns_at) == ["readiness-probe"]


def test_a_short_timeout_still_names_the_closed_port():
    starting = pod(container(running(), readinessProbe=PROBE))
    watcher = watch(starting, event("Unhealthy", f"Readiness probe failed: {REFUSED}"), timeout=9)
    assert "[readiness-probe]" in told(watcher, 9)
    assert REFUSED in told(watcher, 9)


@pytest.mark.parametrize(("startup", "passes_at"), [({}, 40), ({"failureThreshold": 30}, 52)])
def test_a_liveness_probe_gets_its_first_check_after_the_startup_probe(startup, passes_at):
    probes = {"readinessProbe": PROBE, "livenessProbe": PROBE, "startupProbe": startup or None}
    conditions = [
        {"type": type_, "status": "True", "lastTransitionTime": stamp(40)}
        for type_ in ("Ready", "ContainersReady")
    ]
    ready = pod(container(running(), ready=True, **probes), status={"conditions": conditions})
    watcher = watch(ready)
    assert next(at for at in range(40, 60) if watcher.at(at) == "passed") == passes_at


@pytest.mark.parametrize(("since", "cause"), [(290, "crash-loop"), (200, "readiness-probe")])
def test_a_timeout_between_two_deaths_blames_the_crash(since, cause):
    last = ended(1, since - 22, since - 10)
    again = container(running(since), restarts=2, last=last, readinessProbe=PROBE)
    watcher = watch(pod(again), event("Unhealthy", "Readiness probe failed: 503", 299))
    assert f"[{cause}]" in told(watcher)


def test_a_failing_post_start_hook_is_blamed_with_its_output():
    def killed(reason, message=""):
        state = {"waiting": {"reason": reason, "message": message}}
        return pod(container(state, last=ended(0), lifecycle={"postStart": {"exec": {}}}))

    output = 'Exec lifecycle hook ([x]) failed - error: exited with 3: no registry, message: "x"'
    watcher = watch(killed("PostStartHookError", output))
    assert warned(watcher, 1) == ["post-start-hook"]
    watcher.world.put(killed("CrashLoopBackOff"), event("FailedPostStartHook", "failed"))
    assert "[post-start-hook]" in told(watcher)
    assert "exited with 3: no registry" in told(watcher)


def test_a_post_start_hook_that_hangs_is_not_taken_for_a_pull():
    held = pod(container(CREATING, lifecycle={"postStart": {"exec": {}}}), phase="Pending")
    watcher = watch(
        held, event("Pulling", "", type_="Normal"), event("Started", "", type_="Normal")
    )
    assert "in its postStart hook" in told(watcher)


@pytest.mark.parametrize(
    ("state", "spec", "said", "unsaid"),
    [
        (ended(9, message="licence expired"), {}, "licence expired", "SIG"),
        (
            ended(9, message="a log"),
            {"terminationMessagePolicy": "FallbackToLogsOnError"},
            "code 9",
            "a log",
        ),
        (ended(139), {}, "139 (SIGSEGV)", "staying up"),
        (ended(0), {}, "exited 0 instead of staying up", "SIG"),
        (ended(128, reason="StartError", message="error mounting /x"), {}, "mounting", "command"),
    ],
)
def test_an_exit_is_put_into_words(state, spec, said, unsaid):
    text = told(watch(pod(container(state, **spec))))
    assert said in text
    assert unsaid not in text


def test_a_timeout_points_to_the_log_of_an_init_container_that_hangs():
    watcher = watch(pod(container(CREATING), init=[container(running(), "wait")], phase="Pending"))
    assert not warned(watcher, 200)
    assert "[not-ready]" in told(watcher)
    assert "logs web -c wait" in told(watcher)


def test_a_job_that_a_proxy_keeps_running_says_so():
    text = told(job(container(ended(0)), container(running(), "proxy")))
    assert "container proxy is still running, though app has finished" in text
    assert "logs web -c proxy" in text


@pytest.mark.parametrize("state", [running(), ended(137)])
def test_a_container_that_is_stopped_with_its_pod_has_not_crashed(state):
    failed = {"conditions": [{"type": "Failed", "status": "True", "reason": "DeadlineExceeded"}]}
    watcher = job(container(state), meta={"deletionTimestamp": stamp(1)}, status=failed)
    assert not warned(watcher, 2)
    assert "was still running when its pod was stopped" in told(watcher, 2)


@pytest.mark.parametrize(("phase", "status"), [("Pending", "failed"), ("Running", "waiting")])
def test_a_sidecar_that_keeps_a_job_from_starting_fails_it(phase, status):
    proxy = container(ended(1, 44, 45), "proxy", restarts=3, restartPolicy="Always")
    app = container(CREATING if phase == "Pending" else running())
    assert job(app, init=[proxy], phase=phase).at(45) == status


def test_a_claim_that_never_comes_fails_though_the_scheduler_is_silent():
    message = '0/1 nodes are available: persistentvolumeclaim "data" not found.'
    watcher = watch(unschedulable(message), event("FailedScheduling", message, 0))
    assert [watcher.at(at) for at in (0, 79, 80)] == ["waiting", "waiting", "failed"]


def test_an_unbound_claim_is_named_with_its_reason():
    text = told(
        watch(
            unschedulable("pod has unbound immediate PersistentVolumeClaims"),
            obj("v1", "PersistentVolumeClaim", "data", status={"phase": "Pending"}),
            event("ProvisioningFailed", 'no class "fast"', about="data-persistentvolumeclaim"),
        )
    )
    assert "data: not bound" in text
    assert 'no class "fast"' in text


def test_what_was_deleted_during_the_run_has_no_near_misses():
    watcher = watch(starting := pod(container(CREATING)), obj("v1", "Pod", "web2"))
    watcher.at(0)
    watcher.world.remove(starting)
    assert "deleted during the run" in told(watcher)
    assert "web2" not in told(watcher)


def test_a_selector_with_no_pods_names_the_workload_whose_pods_are_rejected():
    template = {"metadata": {"labels": {"app": "web"}}}
    world = World(
        obj("apps/v1", "StatefulSet", spec={"template": template}),
        event("FailedCreate", "no PriorityClass gold", about="web-statefulset"),
    )
    text = told(Watcher(world, "Pod", selectors=("app=web",)))
    assert "StatefulSet/web makes such pods, but its pods are rejected: no PriorityClass" in text


def test_a_finished_pod_whose_finalizer_holds_up_a_stateful_set_is_named():
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "uid": "web-statefulset"}
    meta = {"ownerReferences": [owner], "deletionTimestamp": stamp(0), "finalizers": ["backup"]}
    stuck = pod(container(ended(0)), phase="Succeeded", meta=meta)
    world = World(obj("apps/v1", "StatefulSet", status={"replicas": 1}), stuck)
    assert "held by finalizer backup" in told(Watcher(world, "StatefulSet", "web"))


@pytest.mark.parametrize(
    ("message", "heart"),
    [
        ("Readiness probe failed: statuscode: 404", "statuscode: 404"),
        (
            "Readiness probe errored and resulted in unknown state: rpc error: code = Unknown desc"
            ' = failed to exec in container: failed to start exec "3abc": OCI runtime exec failed:'
            ' exec failed: unable to start container process: exec: "pg": not found: unknown',
            'exec: "pg": not found',
        ),
        ('errored: strconv.Atoi: parsing "http": invalid syntax', 'it has no port named "http"'),
        ("1 Insufficient cpu. preemption: 0/1 nodes are available", "1 Insufficient cpu"),
        (
            'image will run as root (pod: "web_shop(2d17)", container: app)',
            "image will run as root",
        ),
    ],
)
def test_a_warning_has_the_heart_of_a_long_message(message, heart):
    assert gist(message) == heart
