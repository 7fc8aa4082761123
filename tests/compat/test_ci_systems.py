"""Workflows and pipelines that use the actions or the GitLab template still work."""

import json
import os
import shlex
import subprocess
import sys

import pytest
import yaml

from tests.compat.baseline import FROZEN, ROOT, frozen, losses
from tests.support.runner import COMMAND

NAMES = frozen("names.json")
RELEASE = str(FROZEN / "inputs/release.yaml")


def read_yaml(path):
    return yaml.safe_load((ROOT / path).read_bytes())


def run_in(folder, command, variables):
    environ = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder)}
    return subprocess.run(
        command, env=environ | variables, cwd=folder, capture_output=True, text=True, timeout=60
    )


def run_action(folder, inputs):
    variables = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    variables |= {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": str(folder / "outputs")}
    return run_in(folder, [sys.executable, ROOT / "entrypoint.py"], variables)


@pytest.mark.parametrize("path", ["action.yml", "runner/action.yml"])
def test_an_action_keeps_its_inputs_and_outputs(path):
    action = read_yaml(path)
    defaults = {name: each.get("default") for name, each in action["inputs"].items()}
    assert losses(NAMES["action inputs"], defaults) == []
    assert [name for name, each in action["inputs"].items() if each.get("required")] == []
    assert set(NAMES["action outputs"]) - set(action["outputs"]) == set()


def test_the_inputs_keep_their_plan(tmp_path):
    inputs = {
        "file": RELEASE,
        "waits": "- resource: job/inline",
        "resources": "pods",
        "context": "staging",
        "namespace": "web",
        "selectors": "app=api\ntier=web",
        "condition": "Ready\nInitialized=True",
        "timeout": "120",
        "creation-timeout": "10s",
        "args": "validate -o json --grace '45s'",
    }
    done = run_action(tmp_path, inputs)
    assert done.returncode == 0, done.stderr
    assert losses(frozen("action-plan.json"), json.loads(done.stdout)) == []


def test_the_outputs_are_still_written(tmp_path, cluster):
    inputs = {"kubeconfig": cluster.kubeconfig.read_text(), "resources": "namespace/default"}
    done = run_action(tmp_path, inputs | {"junit": "j.xml", "report": "r.json"})
    assert done.returncode == 0, done.stdout + done.stderr
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    old = {"result": "passed", "passed": "1", "failed": "0", "junit": "j.xml", "report": "r.json"}
    assert losses(old, outputs) == []
    assert float(outputs["duration"]) >= 0


@pytest.fixture
def template():
    return read_yaml("gitlab/ciwait.yml")[".ciwait"]


def run_template(folder, template, variables, *first_arguments):
    program = folder / "ciwait"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([*COMMAND, *first_arguments])} "$@"\n')
    program.chmod(0o755)
    return run_in(folder, ["sh", "-c", "\n".join(template["script"])], variables)


@pytest.mark.parametrize("namespace", ["CIWAIT_NAMESPACE", "KUBE_NAMESPACE"])
def test_the_templates_variables_keep_their_plan(namespace, template, tmp_path):
    variables = {
        "CIWAIT_FILE": RELEASE,
        "CIWAIT_RESOURCES": "daemonset/agent job/seed",
        "CIWAIT_TIMEOUT": "2m",
        "CIWAIT_ARGS": "--grace 45s",
        "KUBE_CONTEXT": "platform/agents:production",
        namespace: "web",
    }
    done = run_template(tmp_path, template, variables, "validate", "-o", "json")
    assert done.returncode == 0, done.stderr
    assert losses(frozen("gitlab-plan.json"), json.loads(done.stdout)) == []


def test_the_template_keeps_its_image_variable_and_artifacts(template, tmp_path):
    assert template["image"]["name"] == "$CIWAIT_IMAGE"
    assert template["artifacts"]["reports"]["junit"] == "ciwait-junit.xml"
    assert run_template(tmp_path, template, {}).returncode == 2
    for name in ("ciwait-junit.xml", "ciwait-summary.md", "ciwait-report.json"):
        assert name in template["artifacts"]["paths"]
        assert (tmp_path / name).is_file()
