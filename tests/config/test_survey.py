"""A large text is counted closely, and never refused while it is within the limits."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ciwait.config import contents, limits, survey
from ciwait.config.yaml.documents import parse_documents
from tests.config.planning import plan_of, problem_of
from tests.support.counting import built, check_never_counted_too_high, outlined

TEXT = st.text("a,:-[]{}\"'\\ \n#?|\x85", max_size=6) | st.sampled_from(
    ["a: b\n- c\n- d: e\n", "items", "waits", "kind", "List", "--- a", "long, 'text' " * 3]
)
VALUES = st.recursive(
    TEXT | st.integers(-1, 9) | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
)
OBJECT = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}"


@pytest.fixture
def _surveyed(monkeypatch):
    monkeypatch.setattr(contents, "_QUICK_TO_BUILD", 0)
    monkeypatch.setattr(survey, "_BLOCK", 1)


@pytest.fixture
def _never_built(_surveyed, monkeypatch):
    monkeypatch.setattr(contents, "parse_documents", lambda *_: pytest.fail("it was built"))


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, min_size=1, max_size=3), st.integers(1, 40))
def test_json_is_counted_exactly_and_yaml_never_too_high(value, block):
    for text in (json.dumps(value), json.dumps(value, indent=1)):
        assert outlined(text, block)["values"] == built(text)["values"]
    for flow, style in ((False, None), (False, "|"), (True, None), (None, '"')):
        text = yaml.dump(value, default_flow_style=flow, default_style=style, width=20)
        check_never_counted_too_high(text, block)


@pytest.mark.parametrize(
    "item",
    [
        "- - a",
        "a: |\n    - b: [1, 2]\n\n    'c\n  d: e",
        "a: # c: d\n   b:",
        "a: it's\n    - \"more, text\n  b: c",
        'a: "b\n- c: \\" d"',
        "'a, ''b''': [c\n   'd, {e: f}, ]",
        "&x a#b: !!str c,d\n  e: *x",
    ],
)
def test_text_is_told_from_structure(item):
    text = "items:\n" + f"- {item}\n" * 3
    real, found = built(text), outlined(text, 1)
    assert (found["values"], found["listed"]) == (real["values"], 3)


@pytest.mark.parametrize(
    "text",
    [
        "- [a: b, c: d]\n- ? a\n  : - b",
        '"it\\x65ms": [[1, 2, 3], [4, 5, 6], [7, 8, 9]]',
        "k: &k items\n*k : [[1, 2, 3], [4, 5, 6], [7, 8, 9]]",
        "kind: >-\n  List",
        "%YAML 1.1\n--- {}\n...\n---\n",
        "a: [!<tag:yaml.org,2002:str> 'b, c, d, e']",
        '\xa0\n{"items": [1]}',
        "\ufeff- a",
    ],
)
def test_rare_syntax_is_not_counted_too_high(text):
    assert built(text)["values"]
    check_never_counted_too_high(text)


@pytest.mark.parametrize(
    ("limit", "most", "text", "line"),
    [
        ("MAX_VALUES", 23, "kind: List\nitems:\n" + f"- {OBJECT}\n" * 2 % (1, 2), 4),
        ("MAX_OBJECT_VALUES", 9, "kind: List\nitems:\n- ~\n" + f"- {OBJECT}\n" % 1, 4),
        ("MAX_WAITS", 2, "waits: [job/a, job/b]", 1),
        ("MAX_WAITS", 2, f"--- {OBJECT}\n" * 2 % (1, 2) + "--- {kind: List}", 2),
        ("MAX_DOCUMENTS", 2, '{}\n{"waits": "job/a"}', 2),
        ("MAX_DEPTH", 2, "waits:\n- job/a", 2),
    ],
)
@pytest.mark.usefixtures("_surveyed")
def test_a_limit_holds_to_the_value(monkeypatch, request, limit, most, text, line):
    monkeypatch.setattr(limits, limit, most)
    assert plan_of(text).waits
    monkeypatch.setattr(limits, limit, most - 1)
    request.getfixturevalue("_never_built")
    problem = problem_of(text)
    assert problem.startswith(f"stdin:{line}:")
    assert f"more than {most - 1} " in problem


@pytest.mark.usefixtures("_surveyed")
def test_documents_that_a_folder_ignores_are_not_objects(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_WAITS", 1)
    (tmp_path / "a.yaml").write_text("kind: Cluster\n---\n" * 2 + OBJECT % 1)
    assert len(plan_of(None, "-f", str(tmp_path)).waits) == 1


@pytest.mark.usefixtures("_never_built")
def test_a_text_without_a_mapping_or_a_list_is_not_parsed():
    assert "empty input" in problem_of("# a: b\n---\n\n")
    assert problem_of("# a\nword\n\n").startswith("stdin:2: plain text")


@pytest.mark.usefixtures("_surveyed")
def test_a_text_that_is_too_varied_is_left_to_the_parser(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_WORK", 1)
    assert len(plan_of("# first\nwaits: [job/a, job/b]").waits) == 2


@pytest.mark.parametrize(("header", "kept"), [("|", 1), ("|+", 2000)])
def test_blank_lines_at_the_end_are_kept_where_they_count(header, kept):
    [document] = parse_documents(f"a: {header}\n b" + "\n" * 2000, "f")
    assert document.root["a"] == "b" + "\n" * kept
