"""An expression that is given up on ends its wait with an error, and never passes it."""

import threading
from itertools import count

import pytest

from ciwait.engine import expression_time
from ciwait.engine.expression_time import ExpressionTime, RunStopped
from ciwait.expr import jsonpath_search, patterns
from ciwait.expr.time_limit import TooSlow
from tests.support.deploys import blames
from tests.support.manifests import deployment
from tests.support.virtual.apps import says
from tests.support.virtual.scripts import crashes, starts

ENDLESS, ITS_LINE = "^(a|aa)+$", "a" * 80 + "!"


def each_taking(seconds, **callbacks):
    return ExpressionTime(processor_time=count(step=seconds).__next__, **callbacks)


def evaluate(meter, times):
    return sum(meter.run("it", lambda: 1, can_stall=False) for _ in range(times))


def test_a_slow_expression_has_until_the_deadline():
    late = []
    meter = each_taking(0.3, is_late=lambda: bool(late))
    assert evaluate(meter, 100) == 100
    late.append(True)
    with pytest.raises(TooSlow, match="it is too slow"):
        evaluate(meter, 1)
    assert meter.run("another", lambda: 1, can_stall=False) == 1


def test_many_objects_do_not_make_an_expression_slow():
    assert evaluate(each_taking(0.0009, is_late=lambda: True), 20_000) == 20_000


def test_earlier_turns_are_not_held_against_it():
    late = []
    meter = each_taking(0.3, is_late=lambda: bool(late))
    evaluate(meter, 100)
    meter.begin_turn()
    late.append(True)
    assert evaluate(meter, 3) == 3


@pytest.mark.parametrize(("stops", "error"), [(True, RunStopped), (False, TooSlow)])
def test_an_evaluation_that_stalls_is_left_behind(monkeypatch, stops, error):
    monkeypatch.setattr(expression_time, "_LONGEST_EVALUATION", 600 if stops else 0.01)
    began, released = threading.Event(), threading.Event()
    meter = ExpressionTime(is_stopped=lambda: stops and began.is_set())
    with pytest.raises(error):
        meter.run("it", lambda: (began.set(), released.wait()), can_stall=True)
    released.set()


def test_an_evaluation_that_keeps_growing_is_left_behind(monkeypatch):
    monkeypatch.setattr(expression_time, "_peak_memory", count(step=300 << 20).__next__)
    released = threading.Event()
    with pytest.raises(TooSlow, match="it needs too much memory"):
        ExpressionTime().run("it", released.wait, can_stall=True)
    released.set()


@pytest.mark.parametrize(
    ("check", "named"),
    [
        ("jsonpath={..*..*..nothing}", "{..*..*..nothing}"),
        ("cel=lists.range(200).exists(a, lists.range(200).exists(b, a + b < 0))", "lists.range"),
        (f"log-line={ENDLESS}", ENDLESS),
    ],
)
def test_fail_on_that_gives_up_is_no_pass(ciwait, site, monkeypatch, check, named):
    monkeypatch.setattr(jsonpath_search, "_MOST_VISITS", 100)
    monkeypatch.setattr(patterns, "_LONGEST_SEARCH", 0.01)
    site.apply(deployment("web", play=starts(log=ITS_LINE)))
    run = ciwait("deploy/web", f"--fail-on={check}")
    blames(run, 4, "expression-too-slow", "is too slow")
    assert named in run.wait.message


@pytest.mark.parametrize(
    ("wait", "timeout"),
    [
        (("pods", "--jsonpath={.a}=b"), 20),
        (("https://shop.example.com", "--http={jsonpath: .a=b}"), 0),
    ],
)
def test_a_slow_jsonpath_is_named_at_the_deadline(
    ciwait, cluster, site, monkeypatch, wait, timeout
):
    monkeypatch.setattr(expression_time, "_ORDINARY", -2)  # as if each evaluation took 2 s
    cluster.app = lambda get: says(body="{}")
    site.apply(deployment("web", 3, play="settled"))
    run = blames(ciwait(*wait, f"--timeout={timeout}"), 4, "expression-too-slow", "is too slow")
    assert run.seconds == pytest.approx(timeout, abs=1)


def test_a_log_line_that_gives_up_is_named(ciwait, site, monkeypatch):
    monkeypatch.setattr(patterns, "_LONGEST_SEARCH", 0.01)
    site.apply(deployment("web", play=starts(log=ITS_LINE)))
    blames(ciwait("deploy/web", f"--log-line={ENDLESS}"), 4, "expression-too-slow", "regex /^(a")


def test_a_log_filter_that_gives_up_leaves_the_verdict(ciwait, site, monkeypatch):
    monkeypatch.setattr(patterns, "_LONGEST_SEARCH", 0.01)
    site.apply(deployment("web", play=crashes(log=ITS_LINE)))
    run = ciwait("deploy/web", f"--logs={{regex: '{ENDLESS}'}}")
    blames(run, 1, "crash-loop", "regex /^(a", "is too slow")
