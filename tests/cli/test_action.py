import base64
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ciwait.cli.action import DEFAULT_JUNIT, read_action
from ciwait.cli.arguments import parse_arguments
from ciwait.config.plan import build_plan
from ciwait.kube.http.failures import LOOPBACK, advice
from ciwait.report.github import step_outputs
from tests.report.samples import FAILED
from tests.support import binaries
from tests.support.manifests import config_map

ROOT = Path(__file__).parents[2]
CONTAINER = yaml.safe_load((ROOT / "action.yml").read_text())
RUNNER = yaml.safe_load((ROOT / "runner/action.yml").read_text())
KUBECONFIG = (
    "apiVersion: v1\nkind: Config\nusers:\n- name: ci\n  user: {token: MARKER-0123456789}\n"
)


def variables(inputs):
    """As GitHub passes them: every declared input, with its hyphens, empty if unset."""
    defaults = {name: spec.get("default", "") for name, spec in CONTAINER["inputs"].items()}
    return {f"INPUT_{name.upper()}": value for name, value in (defaults | inputs).items()}


def call(inputs, **environ):
    return read_action(variables(inputs) | environ)


def invocation(inputs, **environ):
    return parse_arguments(call(inputs, **environ).argv, {})


def waits(inputs):
    return build_plan(invocation(inputs).request, {}, io.BytesIO()).waits


def test_with_no_inputs_only_junit_is_asked_for():
    assert call({"junit": " "}).argv == [f"--junit={DEFAULT_JUNIT}"]
    assert CONTAINER["inputs"]["junit"]["default"] == DEFAULT_JUNIT


@pytest.mark.parametrize("name", CONTAINER["inputs"])
def test_every_declared_input_has_an_effect_in_both_actions(name):
    step = RUNNER["runs"]["steps"][-1]
    (variable,) = (
        key for key, value in step["env"].items() if value == f"${{{{ inputs.{name} }}}}"
    )
    for action in (call({name: "value"}), read_action({variable: "value"})):
        key = action.environ.get("CIWAIT_COMMENT_KEY")
        assert "value" in f"{action.argv} {action.inline_waits} {action.github_token} {key}"


def test_both_actions_and_the_docs_agree_on_inputs_and_outputs():
    assert RUNNER["inputs"] == CONTAINER["inputs"] | {"run": RUNNER["inputs"]["run"]}
    written = re.findall(r"^(\w+)=", step_outputs(FAILED, {}, {}), re.M)
    assert list(RUNNER["outputs"]) == list(CONTAINER["outputs"]) == written
    for name, output in RUNNER["outputs"].items():
        assert output["value"] == f"${{{{ steps.ciwait.outputs.{name} }}}}"
    page = (ROOT / "docs/github.md").read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"^\| (`.*?`) \|", page, re.M))
    assert {*RUNNER["inputs"], *written} <= set(re.findall(r"`(.*?)`", first_cells))


def test_the_run_input_is_a_script_that_the_timeout_input_does_not_limit():
    action = call({"run": "./deploy.sh --help", "args": "--interrupt", "timeout": "1m"})
    plan = build_plan(parse_arguments(action.argv, {}).request, {}, io.BytesIO())
    assert (plan.command.interrupt, action.limits_the_command) == (True, False)
    assert action.argv[-2:] == ["-c", "./deploy.sh --help"]


def test_the_word_wait_in_args_does_not_drop_the_deploy():
    argv = call({"run": "./deploy.sh", "args": "wait job/migrate"}).argv
    assert (argv[0], argv[-1], "wait" in argv) == ("run", "./deploy.sh", False)


def test_no_input_is_pasted_into_a_script():
    assert not [step for step in RUNNER["runs"]["steps"] if "${{" in step.get("run", "")]


def test_the_container_gets_no_command_line():
    assert (CONTAINER["runs"]["entrypoint"], CONTAINER["runs"]["args"]) == ("/entrypoint.py", [])


def test_the_runner_action_uses_other_actions_only_by_commit():
    (used,) = (step["uses"] for step in RUNNER["runs"]["steps"] if "uses" in step)
    assert re.fullmatch(r"actions/setup-python@[0-9a-f]{40}", used)


def test_the_line_that_the_error_gives_mends_an_invisible_kubeconfig(cluster, tmp_path):
    inputs = {"resources": "namespace/default"}
    done, _ = run_entrypoint(tmp_path, inputs)
    (step,) = yaml.safe_load(re.search(r"`(- run: .*?)`", done.stdout)[1])
    runner = {"KUBECONFIG": cluster.kubeconfig, "PATH": binaries.find("kubectl").parent}
    runner |= {"RUNNER_TEMP": tmp_path, "GITHUB_ENV": tmp_path / "env"}
    subprocess.run(["/bin/sh", "-c", step["run"]], env=runner, check=True)
    exported = dict([(tmp_path / "env").read_text().strip().split("=", 1)])
    assert run_entrypoint(tmp_path, inputs, **exported)[0].returncode == 0


def test_inputs_become_the_waits_settings():
    (wait,) = waits(
        {
            "resources": "pods\n",
            "namespace": "shop\n",
            "context": "staging",
            "selectors": "app=api\r\ntier in (a,b)\n",
            "condition": "Ready\nInitialized=True\n",
            "timeout": "2m",
            "creation-timeout": "10",
        }
    )
    assert (wait.namespace, wait.context) == ("shop", "staging")
    assert (wait.timeout, wait.creation_timeout) == (120, 10)
    assert ",".join(wait.selectors) == "app=api,tier in (a,b)"
    assert [check.text for check in wait.checks] == ["Ready=True", "Initialized=True"]


def test_resources_take_spaces_or_lines_and_files_only_lines():
    request = invocation({"resources": "job/a job/b\njob/c", "file": "my waits.yaml\n-k8s"}).request
    assert request.resources == ("job/a", "job/b", "job/c")
    assert request.files == ("my waits.yaml", "-k8s")


def test_args_are_split_as_a_shell_would_but_not_run():
    args = "# why\n--name 'a b#c' \\\n  $(id) `id` $HOME; *"
    assert call({"args": args}).argv[1:] == ["--name", "a b#c", "$(id)", "`id`", "$HOME;", "*"]


def test_args_can_name_a_command_and_override_an_input():
    parsed = invocation({"resources": "job/a", "args": "validate --junit other.xml"})
    assert (parsed.command, parsed.outputs.junit) == ("validate", "other.xml")


@pytest.mark.parametrize("inputs", [{"args": "--token 'MARKER"}, {"resources": "--token=MARKER"}])
def test_a_bad_input_is_a_problem_that_names_it_without_quoting_it(inputs):
    action = call(inputs)
    (problem,) = action.problems
    assert str(problem.location) in inputs
    assert "MARKER" not in f"{problem} {action.argv}"


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (KUBECONFIG, KUBECONFIG),
        ('{"users":"MARKER"}', '{"users":"MARKER"}'),
        (KUBECONFIG.replace("\n", " "), KUBECONFIG.replace("\n", " ")),
        (base64.b64encode(KUBECONFIG.encode()).decode(), KUBECONFIG),
        (base64.encodebytes(KUBECONFIG.encode()).decode(), KUBECONFIG),
        (base64.b64encode(KUBECONFIG.encode("utf-16")).decode(), KUBECONFIG),
        ("MARKER" * 20 + "A", "MARKER" * 20 + "A"),
    ],
    ids=["yaml", "json", "flattened", "base64", "wrapped base64", "utf-16", "broken base64"],
)
def test_kubeconfig_content_reaches_neither_the_arguments_nor_the_environment(given, text):
    action = call({"kubeconfig": given})
    assert action.kubeconfig_text == text
    assert given not in [*action.environ.values(), repr(action)]
    assert action.argv == [f"--junit={DEFAULT_JUNIT}"]


def test_paths_on_the_runner_are_found_in_the_containers_mounts(tmp_path):
    workspace, temp = tmp_path / "workspace", tmp_path / "temp"
    workspace.mkdir()
    temp.mkdir()
    mounts = {"GITHUB_WORKSPACE": str(workspace), "RUNNER_TEMP": str(temp)}
    paths = "/srv/work/shop/shop/a:/srv/work/_temp/b:/srv/.kube/config:relative"
    for known in ({}, {"RUNNER_WORKSPACE": "/srv/work/shop"}):
        seen = call({}, KUBECONFIG=paths, **mounts, **known).environ
        assert seen["KUBECONFIG"] == f"{workspace}/a:{temp}/b:/srv/.kube/config:relative"
    inputs = {"kubeconfig": "/srv/work/_temp/b", "args": "-f /srv/work/shop/shop/k8s"}
    parsed = invocation(inputs, **mounts)
    assert parsed.connection.kubeconfig == f"{temp}/b"
    assert parsed.request.files == (f"{workspace}/k8s",)


def test_report_outputs_are_paths_that_later_steps_can_open():
    paths = {"junit": "/github/workspace/out/junit.xml", "report": "/github/runner_temp/r.json"}
    text = step_outputs(FAILED, paths, {"RUNNER_WORKSPACE": "/srv/work/shop"})
    assert text.endswith("junit=out/junit.xml\nreport=/srv/work/_temp/r.json\nvalues={}\n")


def test_the_runner_action_is_not_taken_for_the_container():
    marks = {"CIWAIT_ACTION": RUNNER["runs"]["steps"][-1]["env"]["CIWAIT_ACTION"]}
    assert not advice(LOOPBACK, call({}, **marks).environ)
    used = {"GITHUB_ACTION_REPOSITORY": "acme/ciwait", "GITHUB_ACTION_REF": "v1.2.0"}
    assert "use acme/ciwait/runner@v1.2.0" in advice(LOOPBACK, call({}, **used).environ)


def run_entrypoint(folder, inputs, **exported):
    files = {name: folder / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder), "GITHUB_ACTIONS": "true"}
    done = subprocess.run(
        # GitHub passes this one input twice.
        [sys.executable, ROOT / "entrypoint.py", *inputs.get("args", "").split()],
        env=environ | exported | files | variables(inputs),
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
    return done, outputs


def test_the_action_gates_a_real_cluster_and_leaves_no_credential(cluster, namespace, tmp_path):
    cluster.create(config_map("here"), namespace)
    (tmp_path / "waits.yaml").write_text("# comment\n- {resource: job/absent, timeout: 0}\n")
    inputs = {"kubeconfig": cluster.kubeconfig.read_text(), "namespace": namespace}
    inputs |= {"waits": "resource: configmap/here", "file": "waits.yaml", "args": "--keep-going"}
    done, outputs = run_entrypoint(tmp_path, inputs | {"report": "out/report.json"})
    assert done.returncode == 3, done.stdout + done.stderr
    assert float(outputs.pop("duration")) >= 0
    assert outputs == {
        "values": "{}",
        "result": "timed-out",
        "passed": "1",
        "failed": "1",
        "junit": DEFAULT_JUNIT,
        "report": "out/report.json",
    }
    assert "::error file=waits.yaml,line=2," in done.stdout
    written = [path.read_text(encoding="utf-8") for path in tmp_path.rglob("*") if path.is_file()]
    assert sum("absent" in text for text in written) == 4
    assert cluster.token not in "".join([done.stdout, done.stderr, *written])


def test_bad_inputs_still_give_outputs_and_reports(tmp_path):
    done, outputs = run_entrypoint(tmp_path, {"resources": "job/a", "args": "'unclosed"})
    assert (done.returncode, outputs["result"]) == (2, "invalid")
    assert "no closing quotation" in (tmp_path / DEFAULT_JUNIT).read_text()
