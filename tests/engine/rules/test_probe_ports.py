"""A probe that names a port which its container does not have."""

import pytest

from tests.support.deploys import blames, remarks
from tests.support.manifests import container, deployment, job
from tests.support.virtual.scripts import script, starts

MISSPELT = {"httpGet": {"port": "htpp"}}
PORTS = [{"name": "http", "containerPort": 8080}]


@pytest.mark.parametrize("probe", ["readinessProbe", "startupProbe"])
def test_one_that_gates_readiness_fails_at_once(ciwait, site, probe):
    made = container(ports=PORTS, **{probe: MISSPELT})
    site.apply(deployment("web", containers=[made], play=starts(ready_after=None)))
    site.apply(deployment("db", play=starts(ready_after=100)))
    run = blames(ciwait("deploy/web", "deploy/db"), 1, "readiness-probe", '"htpp"', "it has http")
    assert run.seconds < 1


def test_a_liveness_probe_is_ignored_by_the_kubelet_so_it_only_warns(ciwait, site, pods):
    made = container(ports=PORTS, livenessProbe=MISSPELT)
    pod = pods.settle(site.launch(deployment("web", containers=[made])))
    errored = 'Liveness probe errored: strconv.Atoi: parsing "htpp": invalid syntax'
    pods.event(pod, "Unhealthy", errored, container="app")
    run = ciwait("deploy/web").finish(0)
    assert run.seconds < 1
    assert '"htpp"' in remarks(run, "warnings")


@script
def completes_unready(pods, pod):
    pods.start(pod)
    yield 5
    pods.succeed(pod)


def test_a_job_completes_without_being_ready(ciwait, site):
    made = container(readinessProbe=MISSPELT)
    site.apply(job("seed", containers=[made], play=completes_unready()))
    ciwait("job/seed").finish(0)
