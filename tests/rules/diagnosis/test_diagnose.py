"""What a diagnosis holds."""

from tests.support.statuses import QUOTA, below, container, ended, event, pod, stateful_set, told
from tests.support.world import Watcher, World


def test_a_diagnosis_leaves_out_what_it_has_got_over():
    workload = stateful_set(replicas=1)
    labels = {"controller-revision-hash": "new"}
    world = World(
        workload,
        pod(container(ended(1)), meta=below(workload, labels=labels)),
        event("FailedCreate", QUOTA, -500, "web-statefulset"),
        event("FailedScheduling", "Insufficient cpu", 0, "web-child"),
    )
    text = told(Watcher(world, "StatefulSet", "web"))
    assert "[crash-loop]" in text
    assert "quota" not in text
    assert "cpu" not in text
