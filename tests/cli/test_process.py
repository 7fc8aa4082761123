"""What a whole process does when its surroundings misbehave. None of it needs a cluster."""

import base64
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from ciwait.cli.action import read_action
from ciwait.cli.flags import split_arguments
from ciwait.report import files
from tests.support.api import PATIENCE
from tests.support.runner import Runner

SECRET = "aHVudGVyMi1odW50ZXIy"
OBJECT = {"apiVersion": "v1", "kind": "Secret", "data": {"password": SECRET}}
MANIFEST = f"---\n# Source: a.yaml\napiVersion: v1\nkind: Secret\ndata:\n  password: {SECRET}"
RUN = "from ciwait.cli.process import run; run()"


def start(folder, before, *argv):
    return subprocess.Popen(
        [sys.executable, "-c", f"{before}\n{RUN}", *argv, "--report=r.json", "--junit=j.xml"],
        cwd=folder,
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    )


def report_of(process, folder, code):
    with process:
        try:
            assert process.wait(PATIENCE) == code
        finally:
            process.kill()
    assert "<testsuite" in (folder / "j.xml").read_text()
    return json.loads((folder / "r.json").read_text())


def on_opening(name, action):
    """Python that acts as ciwait opens the file."""
    hook = f"lambda event, args: event == 'open' and str(args[0]) == {name!r} and {action}"
    return f"import os, sys; sys.addaudithook({hook})"


@pytest.mark.parametrize(("was", "code"), [("SIG_DFL", 128 + signal.SIGHUP), ("SIG_IGN", 2)])
def test_a_hang_up_cancels_the_run_except_under_nohup(tmp_path, was, code):
    before = f"import signal; signal.signal(signal.SIGHUP, signal.{was})\n"
    before += on_opening("absent.yaml", "os.kill(os.getpid(), signal.SIGHUP)")
    report = report_of(start(tmp_path, before, "-f", "absent.yaml"), tmp_path, code)
    assert report["exit_code"] == code


def test_input_that_never_ends_does_not_outlast_the_timeout(tmp_path):
    report = report_of(start(tmp_path, "", "-f", "-", "--timeout=1ms"), tmp_path, 2)
    assert "did not end within --timeout" in json.dumps(report)


def test_reports_are_written_when_descriptors_have_run_out(tmp_path):
    before = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))\n"
    before += on_opening("a.yaml", "[os.dup(0) for _ in range(64)]")
    report = report_of(start(tmp_path, before, "-f", "a.yaml"), tmp_path, 2)
    assert "Too many open files" in json.dumps(report)


def test_reports_are_written_when_threads_have_run_out(tmp_path):
    before = "import threading\ndef refuse(_): raise RuntimeError\nthreading.Thread.start = refuse"
    argv = ("pod/a", "--server=https://127.0.0.1:1", "--token=t", "--timeout=1ms")
    assert report_of(start(tmp_path, before, *argv), tmp_path, 4)["result"] == "error"


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_a_pipe_that_is_not_read_is_given_up(pipe, monkeypatch):
    monkeypatch.setattr(files, "_PIPE_IDLE", 0.2)
    with pytest.raises(OSError, match="has no reader"):
        files.write(str(pipe), "text", {})
    stalled = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(OSError, match="is not being read"):
        files.write(str(pipe), "x" * 2_000_000, {})
    os.close(stalled)


def test_a_pipe_whose_reader_comes_late_gets_it_all(pipe, monkeypatch):
    monkeypatch.setattr(files, "_PIPE_IDLE", PATIENCE)
    read = []
    reader = threading.Timer(0.1, lambda: read.append(pipe.read_text()))
    reader.start()
    files.write(str(pipe), "x" * 300_000, {})
    reader.join()
    assert read == ["x" * 300_000]


def refuses_unseen(folder, *argv):
    run = Runner(folder, "unused", ())(*argv).finish(2)
    assert "looks like a file's content" in run.log
    assert SECRET not in run.log + json.dumps(run.report) + run.junit


@pytest.mark.parametrize("text", [MANIFEST, MANIFEST[4:], json.dumps(OBJECT)])
@pytest.mark.parametrize("flag", [["-f"], [], ["--kubeconfig"], ["--summary"], ["--client-key"]])
def test_text_where_a_path_belongs_is_not_shown(tmp_path, flag, text):
    refuses_unseen(tmp_path, "secret", *flag, text)


def test_nor_is_it_without_quotes_or_in_base64(tmp_path):
    refuses_unseen(tmp_path / "words", "-f", *MANIFEST.split())
    refuses_unseen(tmp_path, "--kubeconfig", SECRET + base64.b64encode(b"abc" * 99).decode())


def test_a_mapping_for_http_is_no_files_content():
    assert not split_arguments(["--http={path: /a, port: 80}"]).problems


def test_nor_in_the_actions_file_input():
    call = read_action({"INPUT_FILE": MANIFEST})
    assert "looks like a file's content" in str(call.problems)
    assert SECRET not in str(call.argv)
