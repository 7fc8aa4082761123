"""A Job that cannot complete, before its controller says so."""

import pytest

from ciwait.model.plan import Check
from tests.support.statuses import OF_THE_JOB, container, ended, obj, pod, running
from tests.support.world import Watcher, World


def policy(action, code):
    rule = {"action": action, "onExitCodes": {"operator": "In", "values": [code]}}
    return {"podFailurePolicy": {"rules": [rule]}}


@pytest.mark.parametrize(
    ("code", "spec", "status", "expected"),
    [
        (3, {"backoffLimit": 0}, {}, "failed"),
        (0, {"backoffLimit": 0}, {}, "waiting"),
        (3, {"backoffLimit": 1}, {}, "waiting"),
        (3, {"backoffLimit": 1}, {"failed": 1}, "waiting"),  # the status has counted this pod
        (3, {"backoffLimit": 0, **policy("Ignore", 3)}, {}, "waiting"),
        (3, {"backoffLimit": 0, **policy("Ignore", 4)}, {}, "failed"),
        (3, {"backoffLimit": 6, **policy("FailJob", 3)}, {}, "failed"),
        (3, {"backoffLimit": 6, "backoffLimitPerIndex": 0}, {}, "failed"),
        (0, {}, {"failedIndexes": "2"}, "failed"),
        (0, {"successPolicy": {"rules": [{}]}}, {"failedIndexes": "2"}, "waiting"),
    ],
)
def test_a_job_fails_once_no_attempt_is_left(code, spec, status, expected):
    both = container(ended(code)), container(running(), "proxy")
    own = pod(*both, meta=OF_THE_JOB, restartPolicy="Never")
    world = World(obj("batch/v1", "Job", spec=spec, status={"active": 1, **status}), own)
    assert Watcher(world, "Job", "web").at(2) == expected


def test_a_check_may_be_content_with_some_indexes():
    world = World(obj("batch/v1", "Job", status={"failedIndexes": "2"}))
    some = Check("jsonpath", "{.status.succeeded}=3")
    assert Watcher(world, "Job", "web", checks=(some,)).at(2) == "waiting"
