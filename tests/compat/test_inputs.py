"""Wait files, manifests and command lines still mean what they meant."""

import json
import shlex
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.compat.baseline import FROZEN, frozen, losses
from tests.support.runner import COMMAND

PLANS = sorted(path.stem for path in (FROZEN / "plans").iterdir())
# Each has the part of its plan that differs from the plan of a bare `deployment/api`.
COMMAND_LINES = frozen("command-lines.json")
NAMES = frozen("names.json")


@pytest.mark.parametrize("name", PLANS)
def test_a_file_keeps_its_plan(name, plan):
    assert losses(frozen(f"plans/{name}.json"), plan("-f", FROZEN / f"inputs/{name}.yaml")) == []


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_a_command_line_keeps_its_plan(line, plan, monkeypatch):
    monkeypatch.chdir(FROZEN)
    assert losses(COMMAND_LINES[line], plan(*shlex.split(line))) == []


@pytest.mark.parametrize("flag", NAMES["flags outside the plan"])
def test_a_flag_outside_the_plan_is_still_taken(flag, offline):
    run = offline("validate", *shlex.split(flag), "deployment/api").finish(0)
    assert "Deployment/api" in run.stdout


@pytest.mark.parametrize("name", ["ciwait.yaml", "ciwait.yml"])
def test_the_default_file_is_still_read(name, plan, tmp_path, monkeypatch):
    (tmp_path / name).write_bytes((FROZEN / "inputs/release.yaml").read_bytes())
    monkeypatch.chdir(tmp_path)
    assert losses(frozen("plans/release.json"), plan()) == []


def printed(*arguments):
    return subprocess.check_output([*COMMAND, *arguments], text=True, timeout=60)


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_help_is_still_printed(word):
    assert "--timeout" in printed(word)


@pytest.mark.parametrize("word", ["--version", "version"])
def test_the_version_is_still_printed(word):
    assert printed(word).startswith("ciwait ")


def test_the_schema_keeps_its_keys_and_takes_the_wait_files():
    schema = json.loads(printed("schema"))
    assert set(NAMES["schema definitions"]) - set(schema["definitions"]) == set()
    for name in NAMES["wait files"]:
        for document in yaml.safe_load_all((FROZEN / f"inputs/{name}.yaml").read_bytes()):
            Draft7Validator(schema).validate(document)
