"""Hints about an object that is not there."""

from tests.support.statuses import container, event, obj, pod, told, watch
from tests.support.world import Watcher, World

CREATING = {"waiting": {"reason": "ContainerCreating"}}


def test_what_was_deleted_during_the_run_has_no_near_misses():
    watcher = watch(starting := pod(container(CREATING)), obj("v1", "Pod", "web2"))
    watcher.at(0)
    watcher.world.remove(starting)
    assert "deleted during the run" in told(watcher)
    assert "web2" not in told(watcher)


def test_a_selector_with_no_pods_names_the_workload_whose_pods_are_rejected():
    template = {"metadata": {"labels": {"app": "web"}}}
    world = World(
        obj("apps/v1", "StatefulSet", spec={"template": template}),
        event("FailedCreate", "no PriorityClass gold", about="web-statefulset"),
    )
    text = told(Watcher(world, "Pod", selectors=("app=web",)))
    assert "StatefulSet/web makes such pods, but its pods are rejected: no PriorityClass" in text
