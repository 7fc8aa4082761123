"""`min-ready` on a set of any kind."""

import pytest

from tests.support.manifests import conditions, resource


@pytest.mark.parametrize("goal", ["--state=ready", "--for=condition=Ready"])
def test_enough_nodes(ciwait, cluster, goal):
    for name in "abc":
        cluster.put(resource("v1", "Node", name, status=conditions(Ready=name == "a")))
    cluster.at(10, cluster.put, resource("v1", "Node", "b", status=conditions(Ready=True)))
    assert ciwait("nodes", goal, "--min-ready=2").finish(0).seconds == pytest.approx(10, abs=0.1)
    ciwait("nodes", goal, "--min-ready=4", "--timeout=0").finish(3)
    ciwait("nodes", goal, "--min-ready=67%", "--timeout=0").finish(3)
