"""Fuzz one of the parsers, guided by coverage. Not part of the test suite.

    pip install . atheris
    PYTHONPATH=. python benchmarks/fuzz.py jsonpath -max_total_time=30 -seed=1

Further options are libFuzzer's. A parser may only return or refuse, within two seconds,
and its canonical text must parse to the same thing. A finding is saved as ./crash-* or ./timeout-*.
"""

import contextlib
import math
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ciwait"]):
    import fuzz_inputs
    import fuzz_outside

    from ciwait.expr.checks import parse_check
    from ciwait.expr.duration import format_duration, parse_duration
    from ciwait.expr.evaluation import evaluate
    from ciwait.expr.jsonpath import parse_jsonpath
    from ciwait.expr.selectors import parse_field_selector, parse_selector
    from ciwait.expr.variables import expand
    from ciwait.model.errors import BadValue
    from ciwait.model.parse import parse_object

ITEMS = [{"a": "x", "b": 1}, {"a": True, "b": [0.5, None]}, "x", None, []]
SAMPLE = parse_object({"a": {"b": ITEMS}, "status": {"conditions": ITEMS}})


def durations(text):
    with contextlib.suppress(BadValue):
        seconds = parse_duration(text)
        again = accepted(parse_duration, format_duration(seconds))
        assert math.isclose(again, seconds, abs_tol=0.001)


def selectors(text):
    with contextlib.suppress(BadValue):
        selector = parse_selector(text)
        selector.matches({"a": "1", "b": "x"})
        assert accepted(parse_selector, str(selector)) == selector
    with contextlib.suppress(BadValue):
        canonical = parse_field_selector(text)
        assert accepted(parse_field_selector, canonical) == canonical


def jsonpath(text):
    with contextlib.suppress(BadValue):
        check = parse_check("jsonpath", text)
        assert accepted(parse_jsonpath, check.text) == parse_jsonpath(text)
        assert evaluate(check, SAMPLE).seen


def variables(text):
    with contextlib.suppress(BadValue):
        expand(text, {"A": "${A}", "E": ""})
    assert expand(text.replace("${", "$${"), {}) == text


def accepted(parse, canonical):
    try:
        return parse(canonical)
    except BadValue as error:
        raise AssertionError(f"{canonical!r} is refused: {error}") from error


# Coverage does not see inside a regular expression, so each grammar gets examples to start from.
TARGETS = {
    "durations": (durations, ["-1h30m.5s", "90.5", "1ms2us3ns", "2562047h47m16s"]),
    "selectors": (selectors, ["a==x,!b,x.io/c!=", "a in (x,),b notin (),a>1", r"a.b = c\,\=\\"]),
    "jsonpath": (
        jsonpath,
        [
            r"""{.a.b[?(@.a=="x\n")].b}!='1'""",
            r"$..b[0,-1,1:3:2]['a\.b',*].*=true",
            "'{.status.conditions[?(@.b[?(@<1.5)])]}'=x",
            r'"a.\ b = c"',
        ],
    ),
    "variables": (variables, ["${A}$${B}", "${E:-{${B:-$${x}}}}", "${{ a }}"]),
    **fuzz_inputs.TARGETS,
    **fuzz_outside.TARGETS,
}


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"usage: fuzz.py {'|'.join(TARGETS)} [libFuzzer options]")
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="ciwait-corpus-"))
    for index, seed in enumerate(seeds):
        (corpus / str(index)).write_text(seed)
    options = ["-timeout=2", "-max_len=5000", *sys.argv[2:], str(corpus)]
    atheris.Setup([sys.argv[0], *options], lambda data: target(data.decode(errors="replace")))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
