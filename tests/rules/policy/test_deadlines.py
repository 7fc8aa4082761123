"""How a wait and a run end."""

from math import inf

import pytest

from ciwait.model.assessment import Assessment
from ciwait.model.plan import Check, Resource, Wait
from ciwait.rules.policy.deadlines import Limits, conclude, creation_window, result_of


def wait(resource=None, **keys):
    return Wait("w", resource or Resource("Pod"), **keys)


def test_a_fault_that_was_put_off_fails_at_the_deadline():
    held, limits = Assessment("waiting", ""), Limits(300, inf, inf)
    assert conclude(held, wait(), "put off", limits, 299) is None
    assert conclude(held, wait(), "put off", limits, 300).status == "failed"
    assert conclude(held, wait(), "carries on", limits, 300).status == "timed-out"


@pytest.mark.parametrize(
    ("keys", "window"),
    [
        ({}, None),
        ({"optional": True}, 0),
        ({"optional": True, "creation_timeout": 9}, 9),
        ({"state": "exists"}, 300),
        ({"image": ":2"}, 300),
        ({"checks": (Check("condition", "Ready=True"),)}, None),
    ],
)
def test_the_creation_window_follows_the_goal(keys, window):
    assert creation_window(wait(**keys)) == window


def test_a_failure_outranks_an_error_and_an_error_a_timeout():
    assert result_of(["timed-out", "error", "failed"]) == "failed"
    assert result_of(["timed-out", "error", "passed"]) == "error"
    assert result_of(["skipped", "passed"]) == "passed"
