import io
import re
from dataclasses import replace

import pytest

from ciwait.model.errors import Location
from ciwait.model.plan import Outputs
from ciwait.model.records import Outstanding, Progress, Started
from ciwait.report.reporter import Reporter
from tests.report.samples import (
    API,
    FAILED,
    INVALID,
    LAST_WORDS,
    NEXT,
    RECORDS,
    UNREACHABLE,
    crashed,
    report,
    run,
    wait,
)

GITHUB = {"GITHUB_ACTIONS": "true"}
COLOUR = re.compile(r"\x1b\[[0-9;]*3[0-9]m")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def annotations(text, level="error"):
    return [line for line in text.splitlines() if line.startswith(f"::{level} ")]


def test_the_log_shows_changes_then_the_diagnosis_then_the_verdict():
    assert report(FAILED, RECORDS).out == (
        f"""\
ciwait: 2 waits from ciwait.yaml, context staging, namespace shop, timeout 5m

0:00  waiting  Deployment/api  0/3 new pods ready
0:00  waiting  Job/migrate     running
0:02  warning  Deployment/api  container api exited 1
0:03  log      migrate-x/job   | step 1
0:03  log      migrate-x/job   | step 2
0:12  passed   Job/migrate     completed (1 left)
0:30  still    Deployment/api  0/3 new pods ready
0:48  FAILED   Deployment/api  crash loop

error[crash-loop]: Deployment/api keeps exiting with code 1
  wait    ciwait.yaml:4, revision 8
  pods    3 of 3 new pods, 3 restarts each
  logs    api-7d9f-x2k4q, container api, last run
          | loading settings
          | {LAST_WORDS}
  next    {NEXT}

FAILED after 48s: 1 failed, 1 passed
"""
    )


def test_bad_input_goes_to_stderr_and_the_verdict_to_stdout():
    shown = report(INVALID)
    assert shown.err == "error: ciwait.yaml:2: no such key (timeout)\n"
    assert shown.out == "INVALID after 48s: 1 problem in the input\n"


def test_a_run_warning_is_printed_once_whether_or_not_it_was_progress():
    result = run("passed", wait(), warnings=("early", "late"))
    out = report(result, [Progress(0, "warning", None, "early")]).out
    assert (out.count("early"), out.count("late")) == (1, 1)


def test_a_cause_shared_by_many_waits_is_shown_in_full_only_a_few_times():
    other = wait("Job/seed", "timed-out", "still running")
    out = report(run("failed", *map(crashed, range(300)), other)).out
    assert len(out.splitlines()) < 70
    assert "Deployment/api-0 said 1" in out
    assert "295 more with the same cause" in out
    assert "error[timed-out]: Job/seed: still running" in out


def test_waits_ended_by_one_outage_share_one_diagnosis():
    waits = [wait(f"Job/{n}", "error", "unknown") for n in range(3)]
    out = report(run("error", *waits, diagnosis=UNREACHABLE)).out
    assert out.count("no answer from the cluster") == 1
    assert "Job/0, Job/1, Job/2" in out


def test_many_waits_going_wrong_alike_share_a_line():
    out = io.StringIO()
    reporter = Reporter(Outputs(), {}, out, io.StringIO())
    for number in range(500):
        reporter.emit(Progress(2, "error", f"Job/{number}", "out of reach"))
    reporter.emit(Progress(2, "error", "Job/other", "forbidden"))
    reporter.flush()
    assert out.getvalue().splitlines()[9:] == [
        "0:02  ERROR    Job/9  out of reach",
        "0:02  ERROR    Job/other  forbidden",
        "0:02  ERROR    and 490 more  out of reach",
    ]


def test_waits_that_a_release_adds_are_counted_from_the_first():
    names = [f"ConfigMap/{n}" for n in range(30)]
    steps = [Progress(1, "passed", name, "exists", 29 - n) for n, name in enumerate(names)]
    out = report(run("passed", *(wait(name, message="exists") for name in names)), steps).out
    assert out.splitlines()[0].split()[1:4] == ["passed", "30", "objects:"]


def test_a_long_list_of_outstanding_waits_is_cut():
    record = Outstanding(3700, tuple((f"Pod/{n}", "pending") for n in range(1000)))
    lines = report(run("passed"), [record]).out.splitlines()
    assert lines[15] == "1:01:40  still    and 985 more"


def test_a_non_blocking_failure_is_a_warning():
    out = report(run("passed", replace(API, blocking=False)), environ=GITHUB).out
    assert "warning[crash-loop]" in out
    assert (len(annotations(out)), len(annotations(out, "warning"))) == (0, 1)
    assert out.endswith("PASSED after 48s: 1 failed (non-blocking)\n")


def test_github_gets_the_first_diagnosis_unfolded_and_an_annotation_on_the_waits_line(tmp_path):
    file = tmp_path / "a,b" / "ciwait.yaml"
    file.parent.mkdir()
    file.touch()
    result = run("failed", replace(API, location=Location(str(file), 4)))
    out = report(result, environ=GITHUB | {"GITHUB_WORKSPACE": str(tmp_path)}).out
    assert re.search(r"^error\[crash-loop].*\n(  .*\n){6}\n::error", out, re.M)
    assert annotations(out) == [
        "::error file=a%2Cb/ciwait.yaml,line=4,title=Deployment/api failed%3A crash-loop::"
        f"Deployment/api keeps exiting with code 1%0A| loading settings%0A| {LAST_WORDS}"
    ]
    assert out.splitlines()[-1].startswith("FAILED")


def test_github_gets_later_diagnoses_folded():
    out = report(run("failed", crashed(1), crashed(2)), environ=GITHUB).out
    (folded,) = re.findall(r"^::group::(.*)\n(?:  .*\n)+::endgroup::$", out, re.M)
    assert "api-2" in folded


def test_a_place_that_is_not_a_file_is_not_given_to_github_as_one():
    result = run("failed", replace(API, location=Location("<stdin>", 4)))
    assert annotations(report(result, environ=GITHUB).out)[0].startswith("::error title=")


@pytest.mark.parametrize(("failures", "last"), [(10, "api-9 failed"), (25, "16 more")])
def test_annotations_stop_at_githubs_ten_and_the_last_counts_the_rest(failures, last):
    lines = annotations(report(run("failed", *map(crashed, range(failures))), environ=GITHUB).out)
    assert len(lines) == 10
    assert last in lines[-1]


@pytest.mark.parametrize("result", [INVALID, run("error", diagnosis=UNREACHABLE)])
def test_a_run_that_ends_before_any_wait_is_annotated_too(result):
    assert len(annotations(report(result, environ=GITHUB).out)) == 1


def test_a_warning_about_the_whole_run_is_annotated():
    out = report(run("passed", warnings=("waits are disabled",)), environ=GITHUB).out
    assert annotations(out, "warning") == ["::warning title=ciwait::waits are disabled"]


def test_gitlab_gets_an_open_section_for_each_diagnosis():
    out = report(FAILED, environ={"GITLAB_CI": "true"}).out
    section = r"\x1b\[0Ksection_start:\d+:(\w+)\r\x1b\[0Kerror\[crash-loop].*\n((?:  .*\n)+)"
    found = re.search(section + r"\x1b\[0Ksection_end:\d+:\1\r\x1b\[0K", out)
    assert LAST_WORDS in found[2]


def test_a_terminal_gets_a_live_table_and_its_cursor_back():
    terminal = Terminal()
    reporter = Reporter(Outputs(), {}, terminal, io.StringIO())
    for record in RECORDS[:-1]:
        reporter.emit(record)
        reporter.flush()
    assert "of 2 done" in terminal.getvalue()
    reporter.finish(FAILED)
    _, after_table = terminal.getvalue().split("\x1b[?25h")
    assert COLOUR.search(after_table)
    assert LAST_WORDS in after_table
    assert after_table.endswith("1 failed, 1 passed\n")


def test_the_live_table_shows_markup_as_text_and_fits_the_screen():
    waits = [wait(f"Job/{n}", message="[/bold] :x:") for n in range(500)]
    started = Started(tuple(each.name for each in waits), (), (), (), 60)
    out = report(run("passed", *waits), [started], stdout=Terminal()).out
    assert "[/bold] :x:" in out
    assert re.search(r"and 4\d\d more", out)


def test_no_color_is_honoured_in_a_terminal():
    assert not COLOUR.search(report(FAILED, RECORDS, {"NO_COLOR": "1"}, Terminal()).out)


@pytest.mark.parametrize("environ", [{"TERM": "dumb"}, {"CI": "true", "NO_COLOR": "1"}])
def test_a_dumb_terminal_or_one_in_ci_gets_appended_lines(environ):
    assert report(FAILED, RECORDS, environ, Terminal()).out == report(FAILED, RECORDS).out
