"""Whatever a container prints or a user types stays text in every output."""

import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml

from ciwait.report import github, junit, summary
from ciwait.report.text import inline, one_line
from tests.report.rendering import page, rows, text_of
from tests.report.samples import FAILED, report, saying

PIECES = [
    *"\n\r\t\0\x07\x1b\x7f\x85\x9b\xa0\u2028\u202e\udcff\ufffe é🔥a1_*`~$|\\<>&#[]()!-=:%,.",
    *("::stop-commands::x", "::error::x", "##[error]x", "##vso[task.x]", "%0A::warning::x"),
    *("\x1b[0Ksection_start:1:x\r\x1b[0K", "\x1b[31m", "\x1b]0;title\x07", "[[ATTACHMENT|/x]]"),
    *("```", "~~~", "<img src=x>", "</details>", "<!--", "]]>", "&amp;", "![a](b)", "[^1]"),
    *("https://a.example", "www.a.example", "a@b.example", "@octocat", ":smile:", "---", "    "),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
EVERYTHING = "\n".join(PIECES)
quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def commands(output):
    """What GitHub's runner or GitLab would act on."""
    found = re.findall(r"##\w*\[|section_(?:start|end):\d", output)
    lines = (line.lstrip() for line in re.split("[\r\n]", output))
    return found + [re.match(r"::\w*", line)[0] for line in lines if line.startswith("::")]


@pytest.mark.parametrize("environ", [{}, {"GITHUB_ACTIONS": "true"}, {"GITLAB_CI": "true"}])
@quick
@given(texts)
@example(EVERYTHING)
def test_text_never_becomes_a_command_or_a_terminal_code(environ, text):
    shown, plain = (report(*saying(each)[::-1], environ) for each in (text, "plain"))
    assert commands(shown.out + shown.err) == commands(plain.out + plain.err)
    controls = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]")
    assert controls.findall(shown.out + shown.err) == controls.findall(plain.out)
    assert "cannot write" not in shown.err


@quick
@given(texts)
@example(EVERYTHING)
def test_json_lines_keep_the_text_and_command_nothing(text):
    out = report(*saying(text)[::-1], format="json").out
    assert out.isascii()
    assert commands(out) == []
    *_, result = map(json.loads, out.splitlines())
    assert result["waits"][0]["message"] == text.replace("\udcff", "\ufffd")


@quick
@given(texts)
@example(EVERYTHING)
def test_text_never_breaks_the_xml_or_attaches_a_file(text):
    document = junit.render(saying(text)[1])
    (suite,) = JUnitXml.fromstring(document.encode())
    assert [len(case.result) for case in suite] == [1, 1]
    assert "[[ATTACHMENT|" not in document


@quick
@given(texts)
@example(EVERYTHING)
def test_text_never_becomes_markdown_or_html(text):
    def structure(each):
        shown = page(summary.render(saying(each)[1]))
        assert [len(row) for row in rows(shown)] == [5]
        return [element.tag for element in shown.iter() if element.tag not in ("code", "br", "pre")]

    assert structure(f"{text} x") == structure("plain")


@quick
@given(texts)
def test_escaped_markdown_reads_as_it_was_written(text):
    (row,) = rows(page(f"| a |\n|-|\n| ({inline(text)}) |"))
    assert row == [f"({one_line(text).strip()})".replace("\xa0", " ")]


@pytest.mark.parametrize("text", ["@octocat", ":smile:", "#12", "https://a.example/b"])
def test_what_github_would_link_or_replace_is_put_in_code(text):
    assert text_of(page(f"see {inline(text)}").find("p/code")) == text


def test_colours_are_dropped_without_residue():
    assert one_line("\x1b[1;31merror\x1b[0m: \udcff") == "error: \ufffd"


def test_a_very_long_line_keeps_both_ends_and_stays_within_an_annotation():
    records, result = saying(f"start {'x' * 3_000_000} end")
    shown = report(result, records, {"GITHUB_ACTIONS": "true"})
    assert len(shown.out) < 40_000
    assert re.search(r"\| start x+ \[[\d,]+ characters cut] x+ end\n", shown.out)
    assert max(len(line) for line in shown.out.splitlines() if line.startswith("::")) < 4096


def test_a_line_break_in_a_path_cannot_set_another_output():
    text = github.step_outputs(FAILED, {"junit": "a\nresult=passed"}, {})
    assert re.search(r"^junit<<(\w{32})\na\nresult=passed\n\1\nreport=\n", text, re.M)
