"""A PodDisruptionBudget whose controller records no generation."""

import pytest

from tests.support.statuses import obj
from tests.support.world import Watcher, World

NO_SCALE = "jobs.batch does not implement the scale subresource"


@pytest.mark.parametrize(("reason", "status"), [("SyncFailed", "passed"), ("Other", "waiting")])
def test_one_whose_pods_cannot_be_counted_passes_with_a_warning(reason, status):
    condition = {"type": "DisruptionAllowed", "status": "False", "reason": reason}
    fields = {
        "meta": {"generation": 1},
        "status": {"conditions": [condition | {"message": NO_SCALE}]},
    }
    budget = obj("policy/v1", "PodDisruptionBudget", **fields)
    watcher = Watcher(World(budget), "PodDisruptionBudget", "web")
    assert watcher.at(0) == status
    assert (NO_SCALE in "".join(watcher.assessment.warnings)) == (status == "passed")
