"""A Service or an Ingress, and the controller that is to give it an address."""

from collections.abc import Iterator

from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.rules.kinds.service import address_of, is_load_balancer
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.flaws import Breakage, Flaw, Shortfall

# The reasons of events, as the controllers give them.
_FAILURES = frozenset(
    {
        "SyncLoadBalancerFailed",  # Kubernetes' cloud controllers
        "CreatingLoadBalancerFailed",
        "AllocationFailed",  # MetalLB
        "FailedBuildModel",  # the AWS Load Balancer Controller
        "FailedDeployModel",
    }
)
_NEW_ATTEMPTS = frozenset({"EnsuringLoadBalancer"})
_SUCCESSES = frozenset({"EnsuredLoadBalancer", "IPAllocated", "SuccessfullyReconciled"})


def to_address(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    obj = finding.obj
    if address_of(obj) or (obj.kind == "Service" and not is_load_balancer(obj)):
        return
    events = scene.events(obj) or ()
    failures = [event for event in events if event.reason in _FAILURES]
    if not failures:
        return
    failure = max(failures, key=lambda event: event.last)
    since_then = {event.reason for event in events if event.last > failure.last}
    if since_then & _SUCCESSES:
        return
    if since_then & _NEW_ATTEMPTS:  # which takes minutes at some clouds
        text = f"no address; trying again after {failure.reason}: {failure.message}"
        yield Shortfall(text, Cause.LOAD_BALANCER_FAILED)
        return
    yield Breakage(
        Cause.LOAD_BALANCER_FAILED,
        "has no address, and its controller reports a failure",
        f"no address: {failure.reason}",
        (failure.message,),
    )
