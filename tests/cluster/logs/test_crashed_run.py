"""A dead run's log, as the API server hands it over."""

import pytest

from tests.support.deploys import WARNING, blames, started
from tests.support.manifests import deployment

NO_MODULE = "ModuleNotFoundError: No module named 'flask'"


@pytest.mark.parametrize("before", [[], ["x" * 20_000] * 60], ids=["short", "over the limit"])
def test_the_second_death_of_a_missing_module_fails(ciwait, site, pods, before):
    pod = site.launch(deployment("web"))
    run = started(ciwait, "deploy/web")
    pods.crash(pod, *before, NO_MODULE)
    run.wait_for(f"{WARNING}.*exited 1")
    pods.crash(pod, *before, NO_MODULE)
    blames(run, 1, "crash-loop", "library is missing")
