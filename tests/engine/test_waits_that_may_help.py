"""What may cure a fault, within its workload and outside it, and what may not."""

import pytest

from tests.support.deploys import V2, blames
from tests.support.manifests import container, deployment, job, resource, stateful_set
from tests.support.pods import reference, timestamp
from tests.support.virtual.scripts import crashes, script, starts, steps_of

ALONE = pytest.approx(35, abs=0.2)
PARALLEL = {"podManagementPolicy": "Parallel"}


@script
def members(pods, pod, plays):
    yield from steps_of(plays[int(pod["metadata"]["name"][-1])], pods, pod)


@script
def stays_in_init(pods, pod):
    running = {"name": "wait", "state": {"running": {"startedAt": timestamp()}}}
    pods._cluster.patch_status(pod, {"initContainerStatuses": [running]})
    yield 0


def held(build, name, command):
    init = container("wait", probe=False, command=["sh", "-c", command])
    return build(name, initContainers=[init], play=stays_in_init())


def after(cluster, seconds):
    return lambda: cluster.timeline.now > seconds


def warn(cluster, obj, reason, message):
    about = reference(obj) | {"kind": obj["kind"]}
    event = resource("v1", "Event", f"{reason.lower()}.{cluster.version}", involvedObject=about)
    now = timestamp(cluster.time())
    cluster.put(event | {"reason": reason, "message": message, "lastTimestamp": now})


@pytest.mark.parametrize("target", [("sts/db",), ("pods", "-lapp=db")])
def test_members_come_up_one_after_another(ciwait, cluster, site, target):
    plays = starts(after=60), crashes(until=after(cluster, 60)), crashes(until=after(cluster, 80))
    site.apply(stateful_set("db", 3, spec=PARALLEL, play=members(plays=plays)))
    assert "put off for its own db-0" in ciwait(*target, within=200).finish(0).log


@pytest.mark.parametrize(
    ("peer", "flags", "seconds"),
    [
        (starts(after=60), (), 76),
        (starts(after=60), ("--failures-allowed=3",), 35),
        (starts(after=5), (), 35),
        (crashes(ready=True), (), 35),
    ],
)
def test_a_peer_earns_one_more_try_and_no_more(ciwait, site, peer, flags, seconds):
    site.apply(stateful_set("db", 2, spec=PARALLEL, play=members(plays=(peer, crashes()))))
    assert ciwait("sts/db", *flags, within=99).finish(1).seconds == pytest.approx(seconds, abs=0.2)


@pytest.mark.parametrize(("flags", "seconds"), [((), 164), (("--grace=60s",), 82)])
def test_a_quota_waits_for_the_pod_that_will_make_room(ciwait, cluster, site, flags, seconds):
    site.apply(deployment("web", 2, play="settled"))
    site.apply(deployment("web", 2, image=V2, play=starts(after=100)))
    cluster._managed.clear()  # From here on, the quota stops the controllers.
    old, new = cluster.stored("ReplicaSet")
    full = {"type": "ReplicaFailure", "status": "True", "message": "exceeded quota: team"}
    cluster.patch_status(new, {"conditions": [full]})
    for pod in cluster.children(old, "Pod"):
        cluster.at(102, cluster.remove, pod)
    cluster.patch(deployment("web"), {"spec": {"replicas": 3}})
    cluster.patch_status(deployment("web"), {"observedGeneration": 3})
    for at in (1, 20, 41, 82, 100, 164):
        cluster.at(at, warn, cluster, new, "FailedCreate", "exceeded quota: team")
    run = blames(ciwait("deploy/web", *flags, within=200), 1, "quota-exceeded")
    assert run.seconds == pytest.approx(seconds, abs=0.2)


@pytest.mark.parametrize("build", [deployment, job])
@pytest.mark.parametrize("host", ["postgres", "db", "db.shop.svc.cluster.local", "postgres-0.db"])
def test_what_waits_for_the_failing_workload_cures_nothing(ciwait, site, build, host):
    site.apply(stateful_set("postgres", play=crashes()))
    site.apply(resource("v1", "Service", "db", spec={"selector": {"app": "postgres"}}))
    api = site.apply(held(build, "api", f"until nc -z {host} 5432; do sleep 1; done"))
    site.apply(held(deployment, "web", "wget http://api/healthz"))
    run = ciwait("sts/postgres", f"{api['kind']}/api", "deploy/web").finish(1)
    assert run.seconds == ALONE
    assert "put off" not in run.log


def test_nor_does_it_within_one_selector(ciwait, site):
    site.apply(deployment("db", play=crashes()))
    site.apply(held(deployment, "api", "pg_isready -h db"))
    assert ciwait("pods", "-lapp").finish(1).seconds == ALONE


@pytest.mark.parametrize(
    "command", ["flask db upgrade", "nc db.other.svc 80", "nc db.example.com 80"]
)
def test_an_init_container_that_waits_for_something_else_may_be_the_cure(ciwait, site, command):
    site.apply(deployment("db", play=crashes()))
    site.apply(held(deployment, "api", command))
    run = ciwait("deploy/db", "deploy/api", "--timeout=50s").finish(1)
    assert run.waits["Deployment/db"].ended == pytest.approx(50, abs=0.2)


@pytest.mark.parametrize(
    "other",
    [
        {"resource": "deploy/db", "name": "noted", "jsonpath": "{.metadata.labels.done}=yes"},
        {"resource": "service/db", "jsonpath": "{.metadata.labels.done}=yes"},
        {"resource": "bundle/shop", "condition": "Done"},
    ],
)
def test_what_contains_the_failing_object_cures_nothing(ciwait, cluster, site, other):
    site.apply(deployment("db", play=crashes()))
    site.apply(resource("v1", "Service", "db", spec={"selector": {"app": "db"}}))
    listed = {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "db"}
    cluster.put(resource("example.com/v1", "Bundle", "shop", status={"resources": [listed]}))
    assert ciwait(waits=["deploy/db", other]).finish(1).seconds == ALONE


@pytest.mark.parametrize("target", ["pvc/data", "deploy/web"])
@pytest.mark.parametrize("class_comes", [False, True])
def test_a_missing_storage_class_gets_the_grace(ciwait, cluster, site, target, class_comes):
    claim = resource("v1", "PersistentVolumeClaim", "data", spec={"storageClassName": "fast"})
    cluster.put(claim | {"status": {"phase": "Pending"}})
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    site.lack_room(site.launch(deployment("web", volumes=[volume])))
    if class_comes:
        cluster.at(50, cluster.put, resource("storage.k8s.io/v1", "StorageClass", "fast"))
        ciwait(target, "--timeout=100s", within=101).finish(3)
    else:
        run = blames(ciwait(target, within=99), 1, "missing-volume", "fast")
        assert run.seconds == pytest.approx(80, abs=0.2)
