"""The comparisons allow additions, and nothing else."""

import pytest

from tests.compat.baseline import fields, losses

OLD = {"waits": [{"count": 1, "image": None}]}


def test_a_new_key_is_no_loss():
    assert losses(OLD, {"waits": [{"count": 1, "image": None, "new": 2}], "new": []}) == []


@pytest.mark.parametrize(
    "waits",
    [
        [{"count": 1}],
        [{"count": 2, "image": None}],
        [{"count": True, "image": None}],
        [{"count": 1, "image": "api"}],
        OLD["waits"] * 2,
        [],
        None,
    ],
)
def test_anything_else_is_a_loss(waits):
    assert losses(OLD, {"waits": waits})


def test_a_field_of_another_type_is_another_field():
    assert fields({"a": [{"b": 1}]}) - fields({"a": [{"b": "1"}]}) == {".a[].b: number"}
