"""The quick counts never refuse a document that is within the limit."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ciwait.config import value_counts
from ciwait.config.value_counts import json_has_more_than, yaml_has_more_than

TEXT = st.text('a,:-[]{}"\\ \n#?', max_size=6) | st.sampled_from(["a: b\n- c\n- d: e\n", "[]"])
VALUES = st.recursive(
    TEXT | st.integers(0, 9) | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
)


def size(value):
    if isinstance(value, dict):
        return 1 + sum(1 + size(item) for item in value.values())
    return 1 + (sum(map(size, value)) if isinstance(value, list) else 0)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, min_size=1, max_size=4), st.integers(1, 40))
def test_json_is_counted_exactly_and_yaml_never_too_high(value, piece):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(value_counts, "_PIECE", piece)
        for text in (json.dumps(value), json.dumps(value, indent=1)):
            assert not json_has_more_than(size(value), text)
            assert json_has_more_than(size(value) - 1, text)
        for flow in (False, True, None):
            assert not yaml_has_more_than(size(value), yaml.dump(value, default_flow_style=flow))


@pytest.mark.parametrize(
    "item",
    [
        "[a: b, c: d]",
        "[[x], c: d]",
        "- - a",
        "? a\n  : - b",
        "a: |\n    - b: [1, 2]",
        "a: # c\n   b:",
    ],
)
def test_rarer_yaml_is_not_counted_too_high(item):
    text = "items:\n" + f"- {item}\n" * 50
    assert not yaml_has_more_than(size(yaml.safe_load(text)), text)


@pytest.mark.parametrize("before", ["", "items:\n  - a\n"])
def test_a_list_inside_a_text_is_not_counted(monkeypatch, before):
    monkeypatch.setattr(value_counts, "_PIECE", 50)
    assert not yaml_has_more_than(10, f"{before}text: |\n" + "  - a: b\n" * 100)


@pytest.mark.skipif(not yaml.__with_libyaml__, reason="only libyaml counts quickly")
@pytest.mark.parametrize("flow", [False, None])
@pytest.mark.parametrize("text", ["b", "true"], ids=["plain", "quoted"])
def test_an_ordinary_list_is_counted_closely(flow, text):
    value = {"items": [{"kind": "A", "data": {"a": text}, "x": [1, 2, 3]} for _ in range(50)]}
    assert yaml_has_more_than(size(value) - 20, yaml.dump(value, default_flow_style=flow))
