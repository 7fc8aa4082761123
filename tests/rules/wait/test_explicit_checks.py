"""Conditions and expressions that a wait names."""

import pytest

from ciwait.model.parse import parse_object
from ciwait.model.plan import Check
from ciwait.rules.wait.explicit_checks import seeks_health

POD = parse_object({"apiVersion": "v1", "kind": "Pod"})


@pytest.mark.parametrize(
    ("language", "text", "seeks"),
    [
        ("condition", "Ready=True", True),
        ("condition", "Ready=False", False),
        ("condition", "PodScheduled=True", False),
        ("condition", "Failed=True", False),
        ("jsonpath", "{.status.phase}=Running", True),
        ("jsonpath", "{.status.phase}=Failed", False),
        ("jsonpath", "{.status.readyReplicas}=0", False),
        ("jsonpath", "{.metadata.labels.ready}=yes", False),
        ("cel", "status.readyReplicas >= 2", True),
    ],
)
def test_only_a_check_that_asks_for_health_is_failed_by_a_fault(language, text, seeks):
    assert seeks_health(Check(language, text), POD) == seeks
