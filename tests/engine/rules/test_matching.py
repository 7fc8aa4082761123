"""Which objects a wait matches, whether ciwait watches or polls."""

import pytest

from tests.support import manifests
from tests.support.deploys import WAITING, settled


@pytest.fixture(params=["watch", "poll"])
def mode(request):
    return (f"--mode={request.param}", "--poll-interval=200ms")


def test_a_selector_waits_for_a_first_match_and_then_for_its_readiness(ciwait, pods):
    run = ciwait.start("pods", "-l", "app=web")
    run.wait_for(WAITING)
    pods.start(pods.create("a", labels={"app": "web"}))
    run.wait_for(WAITING)
    run.keeps_waiting()
    pods.ready("a")
    run.finish(0)


def test_count_holds_a_selector_until_enough_objects_match(ciwait, pods):
    settled(pods, "a", labels={"app": "web"})
    run = ciwait.start(waits={"resource": "pods", "selectors": "app=web", "count": 2})
    run.wait_for(WAITING)
    run.keeps_waiting()
    settled(pods, "b", labels={"app": "web"})
    run.finish(0)


def test_a_bare_kind_means_every_object_of_it(ciwait, pods):
    settled(pods, "a")
    pods.create("b")
    run = ciwait.start(waits={"resource": "pods"})
    run.wait_for(WAITING)
    run.keeps_waiting(0.5)
    pods.settle("b")
    run.finish(0)


@pytest.mark.parametrize("goal", ["--state=ready", "--condition=Ready"])
@pytest.mark.parametrize(
    "workload",
    [
        manifests.deployment("web", 2),
        # Its replacement comes only once the old pod has stopped.
        manifests.stateful_set("web", 2, linger=1.5, spec={"podManagementPolicy": "Parallel"}),
    ],
    ids=lambda workload: workload["kind"],
)
def test_deleting_the_unready_pod_is_no_pass(ciwait, cluster, namespace, pods, workload, goal):
    cluster.create(workload, namespace)
    a, b = pods.matching("app=web", 2)
    pods.settle(a)
    pods.start(b)
    run = ciwait.start("pods", "-l", "app=web", goal)
    run.wait_for(WAITING)
    cluster.delete(b)
    uid = a["metadata"]["uid"]
    (replacement,) = (p for p in pods.matching("app=web", 2) if p["metadata"]["uid"] != uid)
    run.keeps_waiting()
    pods.ready(replacement)
    run.finish(0)


def test_an_optional_wait_is_skipped_only_when_nothing_is_there(ciwait, pods):
    absent = {"name": "absent", "resource": "pod/absent", "optional": True}
    assert ciwait(waits=absent).finish(0).outcomes == {"absent": "skipped"}
    pods.create("present")
    ciwait(waits={"resource": "pod/present", "optional": True, "timeout": 1}).finish(3)
