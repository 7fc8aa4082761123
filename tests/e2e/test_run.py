"""`ciwait run`, with no flag, in front of each real tool, beside a stranger who fares otherwise."""

import contextlib
import functools
import os
import time
from concurrent.futures import wait

import pytest

from tests.e2e import deploy_tools
from tests.e2e.stage import Stage, concurrently
from tests.e2e.workloads import CRASH, LAST_WORDS, SERVE, web, workload
from tests.support import binaries
from tests.support.deploys import blames, statuses
from tests.support.runner import Runner

PATIENCE = 240
BOTH = pytest.mark.parametrize("is_good", [True, False], ids=["good", "broken"])


def deploy(cluster, folder, tool, is_good):
    programs = (str(binaries.find(name).parent) for name in ("kubectl", "helm"))
    env = {"PATH": os.pathsep.join([*programs, os.environ["PATH"]])}
    with Stage(cluster) as home, Stage(cluster) as stage:
        stranger = workload("Deployment", "stranger", CRASH if is_good else SERVE)
        home.apply([stranger])
        stage.apply([stranger])
        time.sleep(2)  # timestamps have whole seconds
        job = deploy_tools.Job(folder, stage, home.kubeconfig, web(SERVE if is_good else CRASH))
        with contextlib.closing(Runner(folder, home.kubeconfig)) as ciwait:
            return ciwait(command=tool(job), env=env, process=True, within=PATIENCE)


def check(run, is_good):
    assert "stranger" not in run.junit
    if is_good:
        assert set(statuses(run.finish(0)).values()) == {"passed"}
        assert any(name.endswith("/web") for name in statuses(run))
    else:
        blames(run, 1, "crash-loop", LAST_WORDS)


@pytest.fixture(scope="module")
def recorded(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for program in ("kubectl", "helm", "helm3", "helmfile"):
        binaries.find(program)
    jobs = {
        (tool, good): functools.partial(
            deploy, cluster, folder / f"{tool.__name__}-{good}", tool, good
        )
        for good in (False, True)
        for tool in deploy_tools.RECORDED
    }
    with deploy_tools.running_dask_operator(cluster), concurrently(jobs, 8) as futures:
        wait(futures.values())
    return futures


@BOTH
@pytest.mark.parametrize("tool", deploy_tools.RECORDED, ids=lambda tool: tool.__name__)
def test_a_recorded_tool(recorded, tool, is_good):
    check(recorded[tool, is_good].result(), is_good)


# One at a time: any run would take another's changes for its own.
@BOTH
@pytest.mark.parametrize("tool", deploy_tools.OWN_CLIENTS, ids=lambda tool: tool.__name__)
def test_a_tool_with_its_own_client(cluster, tmp_path, tool, is_good):
    check(deploy(cluster, tmp_path, tool, is_good), is_good)
