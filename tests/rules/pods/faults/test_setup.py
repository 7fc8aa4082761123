"""What a pod lacks before it can start."""

from tests.support.statuses import container, event, obj, pod, told, watch

WITH_CLAIM = {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}


def unschedulable(message):
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    status = {"conditions": [condition | {"message": message}]}
    return pod(container({}), phase="Pending", nodeName="", status=status, **WITH_CLAIM)


def test_a_claim_that_never_comes_fails_though_the_scheduler_is_silent():
    message = '0/1 nodes are available: persistentvolumeclaim "data" not found.'
    watcher = watch(unschedulable(message), event("FailedScheduling", message, 0))
    assert [watcher.at(at) for at in (0, 79, 80)] == ["waiting", "waiting", "failed"]


def test_an_unbound_claim_is_named_with_its_reason():
    text = told(
        watch(
            unschedulable("pod has unbound immediate PersistentVolumeClaims"),
            obj("v1", "PersistentVolumeClaim", "data", status={"phase": "Pending"}),
            event("ProvisioningFailed", 'no class "fast"', about="data-persistentvolumeclaim"),
        )
    )
    assert "data: not bound" in text
    assert 'no class "fast"' in text
