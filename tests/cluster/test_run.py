"""`ciwait run` with real processes: streams, signals and exit codes."""

import json
import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support import binaries
from tests.support.api import eventually
from tests.support.deploys import documents, everything, statuses
from tests.support.manifests import config_map, deployment
from tests.support.runner import COMMAND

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


def test_a_call_past_the_stand_in_is_found_beside_a_recorded_one(ciwait):
    kubectl = binaries.find("kubectl")
    script = f"kubectl create configmap first && (sleep 1; cat) | {kubectl} apply -f -"
    run = ciwait(
        command=["sh", "-c", script],
        stdin=documents(deployment("web", play="settled")),
        env={"PATH": f"{kubectl.parent}:{os.environ['PATH']}"},
        process=True,
    )
    assert set(run.finish(0).outcomes) == {"ConfigMap/first", "Deployment/web", "command"}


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


def script(ciwait, text, *arguments, **options):
    """Starts a bash script that has the real kubectl on its PATH."""
    path = f"{binaries.find('kubectl').parent}{os.pathsep}{os.environ['PATH']}"
    options["env"] = {"PATH": path} | options.get("env", {})
    return ciwait.start(*arguments, command=["bash", "-c", text], process=True, **options)


def test_a_script_sees_kubectl_as_it_is_without_ciwait(ciwait):
    text = """
        command -v oc
        kubectl apply -f <(kubectl create configmap a --dry-run=client -o yaml) 2>errors
        echo "$? $(wc -c <errors)"
        kubectl create configmap a 2>&1; echo $?
    """
    run = script(ciwait, text, "-ojson").finish(0)
    assert run.stderr.splitlines() == [
        "configmap/a created",
        "0 0",
        'error: failed to create configmap: configmaps "a" already exists',
        "1",
    ]
    assert statuses(run) == {"ConfigMap/a": "passed", "command": "passed"}


@pytest.mark.parametrize("output", ["name", "yaml"])
def test_what_kubectl_creates_is_found_beside_a_stranger(ciwait, site, output):
    site.create(config_map("strangers"))
    run = script(ciwait, f"kubectl create configmap ours -o {output}").finish(0)
    assert list(statuses(run)) == ["ConfigMap/ours", "command"]


def test_a_script_may_log_in_first_and_remove_its_kubeconfig(ciwait, cluster, namespace):
    text = """
        export KUBECONFIG=$PWD/own; cp "$REAL" own
        kubectl create configmap a; rm own
    """
    real = {"REAL": str(cluster.write_kubeconfig(namespace=namespace))}
    run = script(ciwait, text, kubeconfig="/nowhere", env=real).finish(0)
    assert run.report["waits"][0]["namespace"] == namespace


def test_a_refusal_that_the_script_hides_is_red_with_the_reason(ciwait, site):
    site.create(deployment("web", play="settled"))
    changed = deployment("other") | {"metadata": {"name": "web"}}
    run = script(ciwait, "kubectl apply -f - || true", stdin=documents(changed)).finish(1)
    assert "exited with code 0, but its kubectl apply failed" in run.junit
    assert "field is immutable" in run.summary


def test_a_program_that_refuses_the_flag_still_deploys(ciwait, tmp_path):
    (wrapper := tmp_path / "kubectl").write_text(
        f'#!/bin/sh\ncase "$*" in *vmodule*) exit 1;; esac\nexec {binaries.find("kubectl")} "$@"\n'
    )
    wrapper.chmod(0o755)
    run = ciwait(
        command=[wrapper, "create", "configmap", "a", "--from-literal=k=v"], process=True
    ).finish(0)
    assert statuses(run) == {"ConfigMap/a": "passed", "command": "passed"}


def test_interrupt_stops_only_kubectl_so_that_the_script_rolls_back(ciwait, pods):
    text = "kubectl apply -f -; kubectl rollout status deploy/web || echo rolling back"
    web = documents(deployment("web"))
    run = script(ciwait, text, "--interrupt", "--failures-allowed=0", stdin=web)
    run.wait_for("waiting  Deployment/web")
    pods.crash(pods.matching("app=web")[0], "no config")
    assert "rolling back" in run.finish(1).stdout


def test_a_command_that_is_stopped_ends_at_the_timeout(ciwait):
    run = script(ciwait, "kill -STOP $$", "--timeout=3s").finish(3, timeout=15)
    assert statuses(run)["command"] == "timed-out"


def test_sigint_ends_with_the_script_whatever_it_left_in_the_background(ciwait):
    run = script(ciwait, "sleep 20 >/dev/null 2>&1 & echo deploying; sleep 60")
    run.wait_for("deploying")
    run.process.send_signal(signal.SIGINT)
    run.finish(130, timeout=4)


def test_killing_ciwait_ends_the_deploy_too(ciwait):
    # Its stderr is relayed only once ciwait has finished starting it.
    run = script(ciwait, "sleep 60 & echo child $! >&2; wait")
    child = psutil.Process(int(run.wait_for(r"child (\d+)")[1]))
    run.process.kill()
    eventually(lambda: not child.is_running() or child.status() == "zombie", "its end", 10)


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        (b"#!/bin/sh\r\nexit 0\r\n", 1, "Windows line ends"),
        (b"echo no shebang; exit 9", 1, "code 9"),
    ],
)
def test_a_script_runs_as_a_shell_would_run_it(ciwait, tmp_path, text, code, said):
    (path := tmp_path / "deploy").write_bytes(text)
    path.chmod(0o755)
    assert said in ciwait(command=[path], process=True).finish(code).log


def test_behind_a_pipe_it_can_prompt_on_the_terminal(cluster, namespace):
    ask = "read name </dev/tty; kubectl create configmap $name"
    line = shlex.join([*COMMAND, "run", "--", "sh", "-c", ask]) + " 2>&1 </dev/null | cat"
    path = f"{binaries.find('kubectl').parent}{os.pathsep}{os.environ['PATH']}"
    environ = {"PATH": path, "KUBECONFIG": str(cluster.write_kubeconfig(namespace=namespace))}
    ours, theirs = os.openpty()
    os.write(ours, b"typed\n")
    command = ["setsid", "--ctty", "--wait", "sh", "-c", line]
    ended = subprocess.run(command, stdin=theirs, env=environ, capture_output=True, timeout=30)
    assert b"ConfigMap/typed" in ended.stdout
