"""Waiting for a named image."""

from tests.support.statuses import container, pod, running, told, watch


def test_an_image_that_was_superseded_is_not_said_never_to_have_come():
    watcher = watch(pod(container(running(), image="shop:2")), image=":2")
    watcher.at(0)
    watcher.world.put(pod(container(running(), image="shop:3")))
    assert "image :2 was replaced during the run; it has shop:3" in told(watcher)
