import io
import json
import os

import pytest

from ciwait.report.reporter import FORMATS
from tests.report.samples import FAILED, LAST_WORDS, RECORDS, report, saying


def test_a_reports_folder_is_created_and_an_old_report_replaced(tmp_path):
    file = tmp_path / "a" / "b" / "report.json"
    for _ in range(2):
        assert report(FAILED, report=file).err == ""
    assert json.loads(file.read_text())["result"] == "failed"


def test_the_summary_goes_to_its_file_and_after_what_the_step_wrote(tmp_path):
    step, own = tmp_path / "step", tmp_path / "own"
    step.write_text("earlier")
    report(FAILED, environ={"GITHUB_STEP_SUMMARY": str(step)}, summary=own)
    assert step.read_bytes() == b"earlier\n\n" + own.read_bytes()


def test_naming_the_steps_summary_file_neither_empties_nor_doubles_it(tmp_path):
    step = tmp_path / "step"
    step.write_text("earlier")
    report(FAILED, environ={"GITHUB_STEP_SUMMARY": str(step)}, summary=step)
    text = step.read_text(encoding="utf-8")
    assert text.startswith("earlier")
    assert text.count("Failed after") == 1


@pytest.mark.parametrize("name", [".", "file/junit.xml", "nul\0", "x" * 5000], ids=lambda n: n[:3])
def test_a_report_that_cannot_be_written_is_said_and_stops_nothing(tmp_path, name):
    (tmp_path / "file").touch()
    environ = {"CIWAIT_ACTION": "runner", "GITHUB_OUTPUT": str(tmp_path / "output")}
    shown = report(FAILED, environ=environ, junit=tmp_path / name, report=tmp_path / "report")
    assert shown.err.startswith("WARNING: cannot write --junit ")
    assert shown.out.endswith("FAILED after 48s: 1 failed, 1 passed\n")
    assert f"junit=\nreport={tmp_path / 'report'}\n" in (tmp_path / "output").read_text()


def test_a_path_that_names_a_folder_does_not_become_a_file(tmp_path):
    assert "Is a directory" in report(FAILED, junit=f"{tmp_path}/reports/").err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_a_report_on_stdout_follows_the_progress_and_commands_nothing(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = report(saying("::error::x")[1], RECORDS, summary=path).out
    assert out.index("crash loop") < out.index("## ❌ Invalid input") < out.index("INVALID after")
    assert "\n::" not in out


def test_a_renderer_that_breaks_stops_nothing_either(tmp_path, monkeypatch):
    monkeypatch.setitem(FORMATS, "junit", lambda run: 1 / 0)
    shown = report(FAILED, junit=tmp_path / "junit", report=tmp_path / "report")
    assert "cannot write --junit" in shown.err
    assert (tmp_path / "report").exists()


@pytest.mark.parametrize("format", ["text", "json"])
def test_reports_are_written_when_nobody_reads_stdout(tmp_path, format):
    reader, writer = os.pipe()
    os.close(reader)
    with io.TextIOWrapper(io.FileIO(writer, "w"), write_through=True) as broken:
        shown = report(FAILED, RECORDS, stdout=broken, format=format, junit=tmp_path / "junit")
    assert shown.err == ""
    assert LAST_WORDS in (tmp_path / "junit").read_text()


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_console_gets_escapes_and_files_stay_utf8(tmp_path, encoding):
    records, result = saying("日本")
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    report(result, records, stdout=console, summary=tmp_path / "summary")
    assert rb"\u65e5\u672c" in console.buffer.getvalue()
    assert "日本" in (tmp_path / "summary").read_text(encoding="utf-8")


def test_only_the_action_writes_step_outputs(tmp_path):
    output = tmp_path / "output"
    report(FAILED, environ={"GITHUB_OUTPUT": str(output)})
    assert not output.exists()
    report(FAILED, environ={"GITHUB_OUTPUT": str(output), "CIWAIT_ACTION": "container"})
    assert (
        output.read_text()
        == "result=failed\npassed=1\nfailed=1\nduration=48.2\njunit=\nreport=\nvalues={}\n"
    )


def test_what_root_creates_goes_to_the_workspaces_owner(tmp_path, monkeypatch):
    given = {}
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "chown", lambda path, *owner, **_: given.update({path: owner}))
    file = tmp_path / "new" / "junit.xml"
    report(FAILED, environ={"GITHUB_WORKSPACE": str(tmp_path)}, junit=file)
    owner = (tmp_path.stat().st_uid, tmp_path.stat().st_gid)
    assert given == {file: owner, file.parent: owner}
