import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from junitparser import JUnitXml

from ciwait.model.errors import Location
from ciwait.model.records import Diagnosis
from ciwait.report import junit
from tests.report.samples import API, FAILED, INVALID, UNREACHABLE, crashed, report, run, wait

STOPPED = Diagnosis("cancelled", "stopped by SIGTERM")
UNFINISHED = wait("Job/seed", "unfinished", "running")


def cases(result):
    (suite,) = JUnitXml.fromstring(junit.render(result).encode())
    return list(suite)


def outcomes(result):
    return [type(case.result[0]).__name__ if case.result else "Pass" for case in cases(result)]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (run("passed", wait()), ["Pass"]),
        (run("passed"), ["Skipped"]),
        (run("passed", wait(status="skipped"), replace(API, blocking=False)), ["Skipped"] * 2),
        (run("failed", API, UNFINISHED), ["Failure", "Skipped"]),
        (run("failed", wait(status="failed", message="")), ["Failure"]),
        (run("timed-out", wait(status="timed-out")), ["Failure"]),
        (run("timed-out", diagnosis=Diagnosis("not-found", "no workloads")), ["Failure"]),
        (run("error", wait(status="error"), diagnosis=UNREACHABLE), ["Error"]),
        (run("error", UNFINISHED, diagnosis=UNREACHABLE), ["Skipped", "Error"]),
        (run("error"), ["Error"]),
        (INVALID, ["Error"]),
        (replace(INVALID, waits=(API,)), ["Failure", "Error"]),
        (run("cancelled", wait(), UNFINISHED, diagnosis=STOPPED), ["Pass", "Skipped", "Error"]),
    ],
)
def test_the_report_is_red_exactly_when_the_exit_code_is(result, expected):
    assert outcomes(result) == expected
    root = ElementTree.fromstring(junit.render(result))
    assert bool(int(root.get("failures")) + int(root.get("errors"))) == bool(result.exit_code)


def test_the_failure_body_is_the_logs_diagnosis():
    failure = cases(FAILED)[1].result[0]
    assert (failure.type, failure.message) == ("crash-loop", API.diagnoses[0].headline)
    assert failure.text.count("\n") == 6
    assert failure.text in report(FAILED).out


def test_every_problem_is_in_the_body_of_an_invalid_run():
    assert cases(INVALID)[0].result[0].text == "ciwait.yaml:2: no such key (timeout)"


def test_a_skipped_case_gives_the_reason():
    assert cases(run("failed", API, UNFINISHED))[1].result[0].message == "unfinished: running"


def test_system_out_holds_the_timeline_and_the_notes():
    assert cases(run("failed", replace(API, notes=("old pods remain",))))[0].system_out == (
        "0:00  waiting  0/3 new pods ready\n"
        "0:02  warning  container api exited 1\n"
        "0:48  FAILED   crash loop\n"
        "0:48  note     old pods remain"
    )


def test_times_are_true_and_in_the_form_that_jenkins_accepts():
    result = run("failed", API, wait(started=2), wait("Pod/a", ended=1e-5), wait("Pod/b", ended=0))
    text = junit.render(result)
    times = ["48.200", "48.200", "48.000", "10.000", "0.000", "0.000"]
    assert re.findall(r' time="([^"]*)"', text) == times
    assert "disabled" not in text


def test_names_stay_unique_after_cleaning():
    result = run("cancelled", wait("a\x00"), wait("a\x01"), wait("ciwait run"))
    assert len({case.name for case in cases(result)}) == 4


def test_a_case_is_identified_the_same_in_another_namespace():
    here, there = (cases(run("passed", wait(namespace=name)))[0] for name in ("pr-1", "pr-2"))
    assert (here.classname, here.name) == (there.classname, there.name)


def test_a_huge_run_stays_under_gitlabs_limit_with_its_first_failures_whole():
    detail = replace(API.diagnoses[0].details[2], quoted=("<&" * 900,) * 20)
    loud = replace(API, diagnoses=(replace(API.diagnoses[0], details=(detail,)),))
    result = run("failed", crashed(0, 500), *(replace(loud, name=f"D/{n}") for n in range(400)))
    text = junit.render(result)
    assert len(text.encode()) < 30_000_000
    assert text.count("<failure ") == 401
    assert text.count("Deployment/api-0 said") == 500


@pytest.mark.parametrize("top", ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"])
def test_a_case_is_placed_where_its_wait_is_written(top, tmp_path):
    (tmp_path / "k8s").mkdir()
    (tmp_path / "k8s/api.yaml").touch()
    written = replace(API, location=Location(str(tmp_path / "k8s/api.yaml"), 7))
    result = run("failed", written, wait(location=Location("command line")))

    def places(**environ):
        root = ElementTree.fromstring(junit.render(result, environ | {top: str(tmp_path)}))
        return [(case.get("file"), case.get("line")) for case in root.iter("testcase")]

    assert places() == [("k8s/api.yaml", "7"), (None, None)]
    workflow = "acme/shop/.github/workflows/deploy.yml@refs/heads/main"
    assert places(GITHUB_WORKFLOW_REF=workflow)[1] == (".github/workflows/deploy.yml", "1")


def test_commands_are_defused_in_a_cases_text_but_not_in_its_name():
    diagnosis = Diagnosis("crash-loop", "said ##[error]x")
    failed = replace(API, name="::a", diagnoses=(diagnosis,), notes=("##[group]x",))
    (case,) = cases(run("failed", failed))
    assert case.name == "::a"
    assert case.result[0].message == "said ## [error]x"
    assert "## [error]x" in case.result[0].text
    assert "## [group]x" in case.system_out
