"""Users' regexes mean what Python's `re` says, and cannot run for ever."""

import re
import warnings

import pytest

from ciwait.expr import patterns
from ciwait.expr.patterns import first_match, matches
from ciwait.expr.time_limit import TooSlow

PATTERNS = [
    *("id{d}", "a{e<=1}b", "a{,2}b", "a{1, 2}", "(?x)a{1, 2}", r"\N{EM DASH}", "[]{[]", "[a&&b]"),
    *(r"\bready", r"^\w+$", "(?x) a # [ (\n b", "(?#[)a{d}]", "(?i)READY", r"(?P<x>a)(?P=x)"),
]
LINES = [
    *("id{d}", "id", "i", "ab", "xb", "aa", "a{1, 2}", "a{1,2}", "\N{EM DASH}", "c]", "{", "&"),
    *("ready", "éready", "aé", "a{d}]", "a{e<=1}b"),
]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_means_what_it_does_to_python(pattern):
    with warnings.catch_warnings(action="ignore"):
        expected = [line for line in LINES if re.search(pattern, line)]
    assert expected
    assert [line for line in LINES if matches(pattern, line)] == expected


def test_a_nested_repeat_gets_its_answer_on_an_ordinary_line():
    lines = ["connecting to the database at startup with many retries left.", "the login failed"]
    assert first_match(r"(\w+\s?)+failed", lines) == "the login failed"


def test_a_search_without_end_is_given_up(monkeypatch):
    monkeypatch.setattr(patterns, "_LONGEST_SEARCH", 0.01)
    with pytest.raises(TooSlow, match=r"the regex /\^\(a\|aa\)\+\$/ is too slow"):
        matches("^(a|aa)+$", "a" * 80 + "!")
