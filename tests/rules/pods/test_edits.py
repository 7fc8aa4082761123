"""A pod whose image is edited in place, on a server whose pods have no generation."""

import pytest

from tests.support.statuses import READY, container, ended, event, pod, running, told, watch
from tests.support.world import stamp

REPLACING = event("Killing", "Container app definition changed, will be restarted", 0)


def edited(state=None, *, runs="docker.io/library/app:1", written=-1, ready=True, **options):
    spec, status = container(state or running(-600), image="app:typo", ready=ready, **options)
    fields = {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:image": {}}}}}
    meta = {"managedFields": [{"time": stamp(written), "fieldsV1": fields}]}
    return pod((spec, status | {"image": runs}), meta=meta, status=READY if ready else {})


def test_the_old_container_does_not_pass_it_and_the_missing_tag_is_named():
    watcher = watch(edited())
    assert [watcher.at(0), watcher.at(30)] == ["waiting", "waiting"]
    assert "app:typo has not started" in watcher.assessment.message
    waiting = {"waiting": {"reason": "ErrImagePull", "message": "app:typo: not found"}}
    watcher.world.put(edited(waiting, ready=False, last=ended(137, -600, 30)))
    assert "app:typo" in told(watcher)


@pytest.mark.parametrize("runs", ["app:1", "sha256:" + "ab" * 32])
def test_a_container_that_is_being_replaced_holds_for_as_long_as_that_takes(runs):
    assert watch(edited(runs=runs, written=-600), REPLACING).at(200) == "waiting"


@pytest.mark.parametrize(
    ("runs", "written", "passes_at"),
    [
        ("mirror.example/app:typo", -1, 0),
        ("app:another-tag-of-it", -700, 10),
        ("app:another-tag-of-it", -1, 59),
        ("sha256:" + "ab" * 32, -1, 9),
    ],
)
def test_the_runtimes_own_name_for_an_image_is_no_edit(runs, written, passes_at):
    watcher = watch(edited(runs=runs, written=written))
    assert next(at for at in range(99) if watcher.at(at) == "passed") == passes_at


def test_nor_is_a_resize_or_a_node_whose_clock_is_behind():
    aliased = edited(runs="app:another-tag-of-it", written=-590)
    meta = aliased["metadata"] | {"generation": 2, "creationTimestamp": stamp(-590)}
    (fields,) = meta["managedFields"][0]["fieldsV1"]["f:spec"]["f:containers"].values()
    fields["f:name"] = {}
    assert watch(aliased | {"metadata": meta}).at(0) == "passed"
