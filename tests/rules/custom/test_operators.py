"""Statuses that are easy to misread, from operators that mostly have no rule of their own."""

from pathlib import Path

import pytest
import yaml

from ciwait.rules.objects.readiness import judge_offline
from tests.rules.custom.objects import having, make

ALLOWED = {"healthy": {"ready"}, "working": {"waiting"}, "broken": {"waiting", "failed"}}


def read_cases():
    for line in Path(__file__).with_name("operators.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        head, brace, rest = line.partition("{")
        first, *conditions = head.split()
        fields = yaml.safe_load(brace + rest) or {}
        if not line.startswith(" "):
            kind, spec = first, fields
            continue
        status = having(*conditions, **fields) if conditions else fields
        yield pytest.param(first, make(kind, status, spec), id=f"{kind}-{first}")


@pytest.mark.parametrize(("label", "obj"), list(read_cases()))
def test_only_a_healthy_object_passes_and_only_a_broken_one_fails(label, obj):
    verdict = judge_offline(obj)
    assert verdict.state in ALLOWED[label], verdict.message
