"""Real deploys on the cluster that E2E_KUBECONFIG names. See docs/maintainers/real-pods.md."""

import contextlib
import functools
import shlex

import pytest

from tests.e2e.stage import Stage, concurrently, e2e_cluster
from tests.support.binaries import Unavailable
from tests.support.runner import Runner

SHORT_TIMEOUT = "--timeout=45s"
LONGER_THAN_DEFAULT_TIMEOUT = 330


@pytest.fixture(scope="session")
def cluster():
    with contextlib.ExitStack() as stack:
        try:
            yield stack.enter_context(e2e_cluster())
        except Unavailable as reason:
            pytest.exit(str(reason), 2)


@pytest.fixture(scope="session", autouse=True)
def played(request, cluster, tmp_path_factory):
    """A future for each selected scenario, by name. They play while other tests run."""
    specs = [item.callspec for item in request.session.items if hasattr(item, "callspec")]
    scenarios = [spec.params["scenario"] for spec in specs if "scenario" in spec.params]
    folder = tmp_path_factory.mktemp("scenarios")
    jobs = {
        scenario.name: functools.partial(play, cluster, scenario, folder / scenario.name)
        for scenario in sorted(scenarios, key=lambda each: -each.seconds)
    }
    with concurrently(jobs) as futures:
        yield futures


def play(cluster, scenario, folder):
    """ciwait's run, and whether the deploy worked at the moment that it ended."""
    arguments = shlex.split(scenario.gate) + ([SHORT_TIMEOUT] if scenario.times_out else [])
    with Stage(cluster) as stage, contextlib.closing(Runner(folder, stage.kubeconfig)) as ciwait:
        stage.set_up(scenario, stage.apply)
        stage.apply(scenario.deploy)
        with stage.meanwhile(scenario):
            run = ciwait.start(*arguments, process=True)
            run.process.wait(LONGER_THAN_DEFAULT_TIMEOUT)
            worked = bool(scenario.works and scenario.works(stage))
        (run.folder / "cluster.txt").write_text(stage.describe(), encoding="utf-8")
        (run.folder / "log.txt").write_text(run.log, encoding="utf-8")
        return run, worked
