import copy
import re

import pytest

from ciwait.cli.late_patterns import LatePattern, compile_late


def at_import(source):
    module = {"compile": compile_late, "re": re}
    exec(f"PATTERN = {source}", module)
    return module["PATTERN"]


def test_a_modules_pattern_is_compiled_when_it_is_first_used():
    pattern = at_import("compile('(')")
    with pytest.raises(re.error):
        pattern.match("")


def test_a_functions_pattern_is_checked_at_once():
    with pytest.raises(re.error):
        at_import("(lambda: compile('('))()")


def test_it_works_wherever_a_compiled_pattern_does():
    pattern = at_import("compile('(?P<letter>a)', flags=re.IGNORECASE)")
    assert type(pattern) is LatePattern
    assert isinstance(pattern, re.Pattern)
    assert pattern.fullmatch("A")["letter"] == "A"
    assert re.sub(pattern, "-", "bAa") == "b--"
    assert re.compile(pattern).pattern == "(?P<letter>a)"
    assert copy.copy(pattern).search("bA")
    assert copy.deepcopy(pattern).search("bA")
