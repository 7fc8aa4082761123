"""What fails before the timeout, and the good deploys that look the same at first."""

import pytest

from tests.support.deploys import V1, V2, blames, documents, remarks
from tests.support.manifests import container, deployment, job, resource, stateful_set
from tests.support.virtual.commands import applying
from tests.support.virtual.scripts import cannot_pull, completes, crashes, script, starts

NO_TABLE = "ERROR: relation orders does not exist"


def test_the_third_death_fails_it_unless_the_old_pods_die_too(ciwait, site):
    site.settled()
    site.apply(deployment("web", image=V2, play=crashes(log=NO_TABLE)))
    assert ciwait("deploy/web").finish(1).seconds < 15
    site.apply(deployment("api", play=crashes(log=NO_TABLE)))
    site.apply(deployment("api", image=V2, play=crashes(log=NO_TABLE)))
    assert ciwait("deploy/api").finish(1).seconds > 30


@pytest.mark.parametrize("named", [[], ["job/migrate"]])
def test_a_crash_that_ends_with_a_migration_passes(ciwait, cluster, site, named):
    site.apply(job("migrate", play=completes(after=25)))
    cured = crashes(log=NO_TABLE, until=lambda: cluster.timeline.now > 25)
    site.apply(deployment("web", play=cured))
    ciwait("deploy/web", *named).finish(0)


def test_the_diagnosis_is_printed_while_the_command_goes_on(ciwait, cluster, site):
    command = applying(site, deployment("web", play=crashes(log=NO_TABLE)), then=200)
    ciwait.start(command=command).wait_for(r"^error\[crash-loop\]")
    assert cluster.timeline.now < 40


@script
def answers(pods, pod, status):
    pods.start(pod)
    message = f"Readiness probe failed: HTTP probe failed with statuscode: {status}"
    pods.event(pod, "Unhealthy", message, container="app")
    yield 0


def probing(path, play):
    probe = {"httpGet": {"path": path, "port": 8080}}
    return deployment("web", containers=[container(readinessProbe=probe)], play=play)


@pytest.mark.parametrize(
    ("path", "status", "code"), [("/new", 404, 1), ("/old", 404, 3), ("/new", 503, 3)]
)
def test_only_a_4xx_from_a_changed_probe_is_final(ciwait, site, path, status, code):
    site.apply(probing("/old", "settled"))
    site.apply(probing(path, answers(status=status)))
    run = ciwait("deploy/web", "--timeout=2m", within=130)
    assert blames(run, code, "readiness-probe").seconds < (65 if code == 1 else 125)


@script
def finds_no_node(pods, pod, cluster, why, event):
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    message = f"0/1 nodes are available: 1 {why}. preemption: 0/1 nodes are available: no victims."
    cluster.patch_status(pod, {"conditions": [condition | {"message": message}]})
    if event:
        pods.event(pod, event, "", type="Normal")
    yield 0


@pytest.mark.parametrize(
    ("why", "cpu", "event", "code"),
    [
        ("Insufficient cpu", "500", None, 1),
        ("Insufficient cpu", "500", "NotTriggerScaleUp", 1),
        ("Insufficient cpu", "500", "TriggeredScaleUp", 3),
        ("Insufficient cpu", "500", "Nominated", 3),
        ("Insufficient cpu", "500m", None, 3),
        ("node(s) didn't match Pod's node affinity/selector", "1", None, 1),
        ("node(s) had untolerated taint {dedicated: gpu}", "1", None, 1),
        ("node(s) had untolerated taint {node.kubernetes.io/not-ready: }", "1", None, 3),
        ("node(s) didn't match pod anti-affinity rules", "1", None, 1),
    ],
)
def test_a_pod_that_no_node_could_ever_fit(ciwait, cluster, site, why, cpu, event, code):
    cluster.put(resource("v1", "Node", "node1", status={"allocatable": {"cpu": "4"}}))
    term = {"labelSelector": {"matchLabels": {"app": "web"}}}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    app = container(resources={"requests": {"cpu": cpu}})
    site.settled()
    play = finds_no_node(cluster=cluster, why=why, event=event)
    site.apply(deployment("web", containers=[app], affinity=affinity, play=play))
    blames(ciwait("deploy/web", "--timeout=2m", within=130), code, "unschedulable")


@pytest.mark.parametrize(
    ("old", "code"), [(cannot_pull(), 1), (crashes(log=NO_TABLE), 1), (starts(after=130), 0)]
)
def test_a_stateful_set_behind_an_old_pod(ciwait, cluster, site, old, code):
    site.apply(stateful_set("db", play=old))
    cluster.sleep(100)
    site.apply(stateful_set("db", image=V2, play="ready"))
    run = ciwait("sts/db").finish(code)
    assert ("-n shop delete pod db-0" in run.log and run.seconds < 11) is bool(code)


def test_a_suspended_job_in_a_release_passes_with_a_note(ciwait, site):
    idle = site.apply(job("reindex", spec={"suspend": True}))
    assert "suspended" in remarks(ciwait("-f-", stdin=documents(idle)).finish(0), "notes")


@script
def elects(pods, pod, leader):
    leader.append(pod["metadata"]["name"])
    pods.start(pod, ready=len(leader) == 1)
    yield 0


def test_a_standby_passes_only_if_the_last_revision_had_one(ciwait, site):
    def release(image):
        spec = {"strategy": {"type": "Recreate"}}
        return applying(
            site, deployment("web", 2, image=image, play=elects(leader=[]), spec=spec, linger=2)
        )

    assert "set `min-ready: 1`" in ciwait(command=release(V1), within=310).finish(3).log
    assert "only 1 of 2 pods became ready, as before" in ciwait(command=release(V2)).finish(0).log


def test_a_failed_job_is_headed_by_its_error(ciwait, site):
    site.apply(job("migrate", spec={"backoffLimit": 0}, play=crashes(log=NO_TABLE)))
    assert f"Job/migrate failed: {NO_TABLE}" in ciwait("job/migrate").finish(1).log
