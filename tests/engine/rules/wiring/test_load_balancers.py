"""What a load balancer's controller reports."""

import pytest

from tests.support.deploys import blames
from tests.support.manifests import resource
from tests.support.pods import timestamp
from tests.support.wiring import ingress, service, warnings_of

BALANCER = service("edge", {}, type="LoadBalancer")
QUOTA = "Error syncing load balancer: quota of addresses exceeded"
ADDRESS = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}


def report(cluster, obj, reason, message=QUOTA):
    about = {"uid": cluster.apply(obj)["metadata"]["uid"]}
    fields = {"reason": reason, "message": message, "lastTimestamp": timestamp(cluster.time())}
    cluster.put(resource("v1", "Event", reason, involvedObject=about, type="Warning", **fields))


@pytest.mark.parametrize(
    ("obj", "reason"),
    [(BALANCER, "SyncLoadBalancerFailed"), (ingress("a", "use-annotation"), "FailedDeployModel")],
)
def test_a_failure_with_no_address_fails_after_the_grace(release, cluster, obj, reason):
    report(cluster, obj, reason)
    run = blames(release(obj).finish(timeout=70), 1, "load-balancer-failed", reason, QUOTA)
    assert run.seconds == pytest.approx(60, abs=1)


def test_an_address_ends_it(release, cluster):
    report(cluster, BALANCER, "SyncLoadBalancerFailed")
    cluster.at(30, cluster.patch_status, BALANCER, ADDRESS)
    assert release(BALANCER).finish(0).seconds == pytest.approx(30, abs=1)


def test_a_new_attempt_may_outlast_the_grace(release, cluster):
    report(cluster, BALANCER, "SyncLoadBalancerFailed")
    cluster.at(5, report, cluster, BALANCER, "EnsuringLoadBalancer")
    cluster.at(150, cluster.patch_status, BALANCER, ADDRESS)
    assert release(BALANCER).finish(0, timeout=160).seconds == pytest.approx(150, abs=1)


def test_another_controllers_warning_is_no_failure(release, cluster):
    report(cluster, BALANCER, "FailedToUpdateEndpoint")
    assert warnings_of(release(BALANCER).finish(0)) == ["has no address yet"]


@pytest.mark.parametrize(("then", "code"), [("FailedBuildModel", 1), ("SuccessfullyReconciled", 0)])
def test_a_refused_change_fails_what_has_an_address(release, cluster, then, code):
    route = ingress("a", "use-annotation")
    route["metadata"]["finalizers"] = ["ingress.k8s.aws/resources"]
    cluster.patch_status(cluster.apply(route), ADDRESS)
    cluster.at(2, report, cluster, route, "FailedBuildModel")
    cluster.at(20, report, cluster, route, then)
    release(route).finish(code, timeout=70)


def test_one_that_is_still_being_created_is_waited_for(release, cluster):
    report(cluster, BALANCER, "SyncLoadBalancerFailed", "load-balancer is not yet active")
    cluster.at(150, cluster.patch_status, BALANCER, ADDRESS)
    release(BALANCER).finish(0, timeout=160)


def test_one_that_has_been_taken_up_can_still_fail(release, cluster):
    cluster.at(1, report, cluster, BALANCER, "EnsuringLoadBalancer")
    cluster.at(30, report, cluster, BALANCER, "SyncLoadBalancerFailed")
    blames(release(BALANCER).finish(timeout=100), 1, "load-balancer-failed")
