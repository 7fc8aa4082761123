"""However a run ends, its three reports are written and agree with its exit code."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

from tests.support import manifests
from tests.support.api import eventually
from tests.support.runner import COMMAND
from tests.support.servers.control_plane import free_port


def assert_reports(run, code, result, outcomes):
    run.finish(code)
    assert (run.report["exit_code"], run.report["result"]) == (code, result)
    assert set(run.outcomes.values()) - {"skipped"} == outcomes
    headline = run.summary.strip().splitlines()[0]
    assert result.replace("-", " ") in headline.lower()
    assert run.log.strip().splitlines()[-1].startswith(result.replace("-", " ").upper())


def assert_all_say(run, text):
    for output in (run.log, run.junit, run.summary.replace("\\", ""), json.dumps(run.report)):
        assert text in output


def test_a_pass(ciwait, cluster, namespace):
    cluster.create(manifests.deployment("web", play="settled"), namespace)
    run = ciwait("deployment/web")
    assert_reports(run, 0, "passed", {"passed"})
    assert_all_say(run, "Deployment/web")


def test_a_failure_ends_the_run_and_leaves_other_waits_unfinished(ciwait, cluster, namespace):
    cluster.create(manifests.job("migrate", play="fail"), namespace)
    cluster.create(manifests.deployment("web"), namespace)
    run = ciwait("job/migrate", "deployment/web")
    assert_reports(run, 1, "failed", {"failure"})
    assert run.outcomes == {"Job/migrate": "failure", "Deployment/web": "skipped"}
    cluster.require_throwaway("the stand-in node's logs")
    assert_all_say(run, "FATAL: cannot connect to database")


def test_a_timeout(ciwait, cluster, namespace):
    cluster.create(manifests.deployment("web"), namespace)
    run = ciwait("deployment/web", "--timeout=1s")
    assert_reports(run, 3, "timed-out", {"failure"})
    assert_all_say(run, "Deployment/web")


def test_a_bad_wait_file(ciwait):
    run = ciwait(waits="resource: deployment/web\ntimeuot: 5m\n")
    assert_reports(run, 2, "invalid", {"error"})
    assert_all_say(run, "timeuot")


def test_a_bad_flag(ciwait):
    run = ciwait("deployment/web", "--timeuot=5m")
    assert_reports(run, 2, "invalid", {"error"})
    assert_all_say(run, "timeuot")


def test_no_kubeconfig(ciwait, tmp_path):
    run = ciwait("deployment/web", kubeconfig=tmp_path / "absent")
    assert_reports(run, 4, "error", {"error"})
    assert_all_say(run, "kubeconfig")


def test_no_cluster(ciwait):
    address = f"127.0.0.1:{free_port()}"
    run = ciwait("deployment/web", f"--server=https://{address}", "--connect-timeout=1s")
    assert_reports(run, 4, "error", {"error"})
    assert_all_say(run, address)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM], ids=lambda sent: sent.name)
def test_a_signal_while_waiting(ciwait, pods, sent):
    pods.settle(pods.create("up"))
    pods.create("down")
    run = ciwait.start("pod/up", "pod/down", process=True)
    run.wait_for(r"(?s)\A(?=.*passed +Pod/up)(?=.*waiting +Pod/down)")
    run.process.send_signal(sent)
    assert_reports(run, 128 + sent, "cancelled", {"passed", "error"})
    assert [wait["status"] for wait in run.report["waits"]] == ["passed", "unfinished"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM], ids=lambda sent: sent.name)
def test_a_signal_while_the_program_is_being_imported(ciwait, sent):
    program = f"""
import os, sys
sys.addaudithook(
    lambda event, args: event == "import" and args[0] == "ciwait.config.plan"
    and os.kill(os.getpid(), {sent.value})
)
from ciwait.cli.process import run
run()
"""
    run = ciwait.start("pod/late", process=(sys.executable, "-c", program))
    assert_reports(run, 128 + sent, "cancelled", {"error"})


def test_a_signal_while_nobody_reads_the_log(cluster, namespace, tmp_path):
    names = [f"{'x' * 200}{number}" for number in range(1000)]
    report = tmp_path / "report.json"
    arguments = [f"--kubeconfig={cluster.kubeconfig}", f"--report={report}", f"-n{namespace}"]
    arguments.append("-ojson")  # the text log of so many waits is too short to fill a pipe
    unread, log = os.pipe()
    process = subprocess.Popen([*COMMAND, "configmap", *names, *arguments], stdout=log, env={})
    try:
        eventually(lambda: not select.select([], [log], [], 0)[1], "the pipe to fill")
        process.terminate()
        assert process.wait(20) == 143
    finally:
        process.kill()
        os.close(unread)
        os.close(log)
    assert json.loads(report.read_text())["result"] == "cancelled"


def test_a_signal_before_the_cluster_has_answered(ciwait, cluster, relay):
    relay.answer(503)
    run = ciwait.start("pod/web", kubeconfig=cluster.write_kubeconfig(via=relay), process=True)
    relay.wait_for(lambda request: request.status == 503)
    run.process.terminate()
    assert_reports(run, 143, "cancelled", {"error"})


def test_github_gets_the_summary_after_what_earlier_steps_wrote(ciwait, namespace, tmp_path):
    page = tmp_path / "step-summary"
    page.write_text("earlier\n")
    run = ciwait(f"namespace/{namespace}", env={"GITHUB_STEP_SUMMARY": str(page)}).finish(0)
    assert page.read_text(encoding="utf-8").startswith("earlier\n")
    assert run.summary.strip() in page.read_text(encoding="utf-8")
