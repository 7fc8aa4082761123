"""`ciwait run` with real processes: streams, signals and exit codes."""

import json
import signal
import sys

import pytest

from tests.support import binaries
from tests.support.deploys import documents, everything, statuses
from tests.support.manifests import deployment

PASSWORD = "hunter2-of-the-database"
# A script whose shell dies of a signal at once, while its program takes a moment to clean up.
SLOW_TO_STOP = """
import pathlib, signal, sys, time
def stop(number, _):
    time.sleep(0.5)
    pathlib.Path("stopped").write_text(signal.Signals(number).name)
    sys.exit(1)
signal.signal(signal.SIGTERM, stop)
print("deploying", flush=True)
time.sleep(120)
"""
IN_A_SCRIPT = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, SLOW_TO_STOP]


def test_kubectl_reads_our_input_and_its_changes_are_gated(ciwait):
    command = [binaries.find("kubectl"), "apply", "-f", "-"]
    run = ciwait(command=command, stdin=documents(deployment("web", play="settled")), process=True)
    assert "deployment.apps/web created" in run.finish(0).stdout
    assert run.outcomes == {"Deployment/web": "passed", "command": "passed"}


def test_a_failed_command_keeps_its_output_and_code_but_not_its_arguments(ciwait):
    command = ["sh", "-c", "echo out; echo err >&2; exit 7", "--help", "--set", PASSWORD]
    run = ciwait("deploy/web", "-ojson", command=command, process=True).finish(1)
    records = [json.loads(line) for line in run.stdout.splitlines()]
    assert records[-1]["waits"][-1]["cause"] == "command-failed"
    assert run.stderr == "out\nerr\n"
    assert "exited with code 7" in run.junit
    assert statuses(run) == {"Deployment/web": "unfinished", "command": "failed"}
    assert PASSWORD not in everything(run)


@pytest.mark.parametrize(
    ("program", "said"),
    [("no-such-tool", "no-such-tool: No such file"), (f"helm --set pw={PASSWORD}", "sh -c")],
)
def test_a_command_that_cannot_start_says_why(ciwait, program, said):
    run = ciwait(command=[program]).finish(1)
    assert said in run.log
    assert PASSWORD not in everything(run)


def test_a_signal_reaches_a_scripts_program_which_is_then_waited_for(ciwait):
    run = ciwait.start(command=IN_A_SCRIPT, process=True)
    run.wait_for("deploying")
    run.process.send_signal(signal.SIGTERM)
    assert run.process.wait() == 143
    assert (run.folder / "stopped").read_text() == "SIGTERM"


def test_a_command_that_is_slow_to_stop_gets_each_signal_and_holds_no_report_back(ciwait):
    script = "trap 'echo carrying on' INT; echo deploying; while :; do sleep 1; done"
    run = ciwait.start(command=["sh", "-c", script], process=True)
    run.wait_for("deploying")
    run.process.send_signal(signal.SIGINT)
    run.wait_for("CANCELLED after")
    assert "carrying on" in run.log
    assert run.report["waits"][-1]["message"] == "is still running"
    assert run.process.poll() is None
    run.process.send_signal(signal.SIGTERM)
    assert "was ended by signal 15" in run.finish(130).log


def test_bad_input_found_meanwhile_lets_the_command_finish(ciwait, tmp_path):
    bad = deployment("web", metadata={"annotations": {"ciwait/timeout": "soon"}})
    (tmp_path / "web.yaml").write_text(documents(bad))
    script = f"{binaries.find('kubectl')} apply -f {tmp_path}/web.yaml && sleep 1"
    run = ciwait("--interrupt", command=["sh", "-c", script]).finish(2)
    assert statuses(run)["command"] == "passed"


def test_bad_input_deploys_nothing(ciwait, tmp_path):
    run = ciwait("--timeout=soon", command=["touch", tmp_path / "deployed"]).finish(2)
    assert "the command was not run" in run.log
    assert not (tmp_path / "deployed").exists()


@pytest.mark.parametrize("code", [0, 1])
def test_the_emergency_switch_still_deploys_even_with_bad_input(ciwait, tmp_path, code):
    command = ["sh", "-c", f"touch {tmp_path}/deployed; exit {code}"]
    ciwait("--timeout=soon", command=command, env={"CIWAIT_DISABLE": "1"}).finish(code)
    assert (tmp_path / "deployed").exists()
