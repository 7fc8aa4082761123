"""Pods that hold up a StatefulSet."""

import pytest

from tests.support.statuses import (
    below,
    container,
    ended,
    member,
    obj,
    pod,
    shop,
    stateful_set,
    told,
    watch_shop,
)
from tests.support.world import Watcher, World, stamp


def test_a_finished_pod_whose_finalizer_holds_up_a_stateful_set_is_named():
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "uid": "web-statefulset"}
    meta = {"ownerReferences": [owner], "deletionTimestamp": stamp(0), "finalizers": ["backup"]}
    stuck = pod(container(ended(0)), phase="Succeeded", meta=meta)
    world = World(obj("apps/v1", "StatefulSet", status={"replicas": 1}), stuck)
    assert "held by finalizer backup" in told(Watcher(world, "StatefulSet", "web"))


@pytest.mark.parametrize("by_selector", [True, False])
def test_an_old_pod_that_blocks_a_stateful_set_is_named_from_above_and_below(by_selector):
    owner = shop(2)
    workload = stateful_set(below(owner), replicas=1)
    objects = (owner, workload, member(workload, "old", ready=False))
    selector = Watcher(World(*objects), "Pod", selectors=("app=web",))
    assert "old pod web-0 is not ready, and blocks" in told(
        selector if by_selector else watch_shop(*objects)
    )
