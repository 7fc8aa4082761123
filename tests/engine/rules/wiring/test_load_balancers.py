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
