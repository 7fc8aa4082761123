import datetime
import json
import subprocess
import sys

import pytest

from ciwait.expr.cel import check_cel, eval_cel
from ciwait.expr.checks import parse_check
from ciwait.expr.evaluation import evaluate
from ciwait.expr.time_limit import TooSlow
from ciwait.model.errors import BadValue
from ciwait.model.parse import parse_object

RAW = {
    "type": "Normal",
    "metadata": {"labels": {"a.b/c": "x"}},
    "webhooks": [{"name": "a"}],
    "status": {
        "phase": "Pending",
        "replicas": 2,
        "nothing": None,
        "conditions": [{"type": "Ready", "status": "False"}, {"type": "Synced", "status": "True"}],
    },
}


@pytest.mark.parametrize(
    "text",
    [
        "status.replicas == 2.0 && status.replicas > 1.5",
        "webhooks[0].name == 'a'",
        "type == 'Normal' && type(status.replicas) == int",
        "status.conditions.exists(c, c.type == 'Synced' && c.status == 'True')",
        "status.conditions.all(i, C, i < 2 && has(C.type))",
        "status.?later.orValue(1) == 1 && !has(status.nothing)",
        "status.phase.lowerAscii().matches(r'^pend\\w+$')",
        "sets.contains([1, 2], [status.replicas]) && [2, 1].sort() == [1, 2]",
        "cel.bind(n, math.greatest(1, status.replicas), n == 2)",
        "string(base64.decode('eA==')) == metadata.labels['a.b/c']",
        "regex.extract(status.phase, 'P(e)') == optional.of('e')",
        "spec.later || true // status isn't read",
    ],
)
def test_expressions_read_any_top_level_field_with_the_usual_extensions(text):
    check_cel(text)
    assert eval_cel(text, RAW) is True
    assert eval_cel(f"!({text}\n)", RAW) is False


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("status.later != 'Failed'", "later is not set"),
        ("status.nothing != 'Failed'", "nothing is not set"),
        ("!has(spec.paused)", "spec is not set"),
        ("status.phase", "the result is of type string, not true or false"),
        ("status.phase > 1", "No matching overloads"),
        ("lists.range(100000).all(x, x >= 0)", "budget"),
        ("1 +", "bad CEL"),
    ],
)
def test_without_an_answer_the_reason_is_given(text, why):
    assert why in eval_cel(text, RAW)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("status.phase = 'a'", "column 14"),
        ("true &&\n)", "line 2, column 1"),
        ("status.phase.isFine()", "undeclared reference to 'isFine'"),
        ("status.phase == Running", "undeclared reference to 'Running'"),
        ("self.status.ready", "undeclared reference to 'self"),
        ("size(status.conditions)", "of type int, not true or false"),
        ("status.phase.matches('(')", "invalid regular expression"),
        pytest.param("status.phase == '\ud800'", "UTF-8", id="surrogate"),
        pytest.param("(" * 500 + "true" + ")" * 500, "recursion limit", id="deep"),
        pytest.param("true && " * 5000 + "true", "longer than", id="long"),
    ],
)
def test_mistakes_are_found_quietly_before_any_waiting(text, message, capfd):
    with pytest.raises(BadValue, match=message):
        check_cel(text)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "odd",
    [2**70, -(10**400), "\ud800", datetime.date.min, {1: 2}],
    ids=lambda odd: type(odd).__name__,
)
def test_an_odd_value_does_not_spoil_its_neighbours(odd):
    assert eval_cel("status.ready", {"status": {"ready": True, "odd": odd}}) is True


def test_text_is_not_cut_at_a_nul():
    assert eval_cel("status == 'ok'", {"status": "ok\0not"}) is False


def test_an_object_too_deep_has_no_answer():
    assert "nested" in eval_cel("size(spec) > 0", {"spec": json.loads("[" * 200 + "]" * 200)})


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        (
            "status.replicas >= 3 && status.phase.startsWith('spec.x')",
            'the expression is false: status.replicas is 2, status.phase is "Pending"',
        ),
        ("status.ready == status.replicas", "status.ready is not set, status.replicas is 2"),
        (
            "status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')",
            "the expression is false: status.conditions is [Ready=False, Synced=True]",
        ),
        (
            "metadata.labels['a.b/c'] == webhooks[0].name",
            'the expression is false: metadata.labels[\'a.b/c\'] is "x", webhooks[0].name is "a"',
        ),
    ],
)
def test_the_outcome_shows_the_fields_that_the_expression_names(text, seen):
    assert evaluate(parse_check("cel", text), parse_object(RAW)) == (False, seen, False)


def test_without_the_extra_only_cel_is_refused_and_says_how_to_install_it():
    script = """
import sys
sys.modules["cel_expr_python"] = None
from ciwait.expr.checks import parse_check
parse_check("jsonpath", "{.a}")
try:
    parse_check("cel", "true")
except ValueError as error:
    print(error.suggestion)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install '.[cel]'" in done.stdout, done.stderr


def test_running_out_of_memory_names_the_expression(monkeypatch):
    def run_out(value, depth):
        raise MemoryError

    monkeypatch.setattr("ciwait.expr.cel._convertible", run_out)
    with pytest.raises(TooSlow, match=r"spec\.size > 1 needs too much memory"):
        eval_cel("spec.size > 1", {"spec": {"size": 2}})
