"""The schema, the examples and the manual agree with the code."""

import io
import json
import re
from dataclasses import fields

import pytest
import yaml
from jsonschema import Draft7Validator

from ciwait.cli.flags import GROUPS, WITHOUT_EFFECT
from ciwait.cli.offline import print_schema
from ciwait.config import werf
from ciwait.config.keys.table import KEYS
from ciwait.config.keys.values import LANGUAGES
from ciwait.model.plan import Wait
from tests.config.planning import ROOT, plan_of, printed, problems_of

ENVIRON = {"GIT_SHA": "9fceb02", "PR_NUMBER": "41"}
EXAMPLES = sorted((ROOT / "examples").glob("*.yaml"))


@pytest.fixture(scope="module")
def schema():
    out = io.StringIO()
    print_schema(out)
    Draft7Validator.check_schema(json.loads(out.getvalue()))
    return Draft7Validator(json.loads(out.getvalue()))


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def first_column(text):
    cells = re.findall(r"^\| (.+?) \|", text, re.MULTILINE)
    return {word for cell in cells for word in re.findall(r"[\w./-]+", cell)}


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_every_example_is_valid(path, schema):
    plan = plan_of(None, "-f", str(path), environ=ENVIRON)
    assert plan.waits
    assert plan.warnings == ()
    if plan.waits[0].origin == "wait":
        schema.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize("name", ["wait-files.md", "manifests.md"])
def test_every_yaml_block_in_the_manual_is_valid(name):
    blocks = re.findall(r"```yaml\n(.*?)```", page(name), re.DOTALL)
    assert blocks
    assert all(plan_of(block, environ=ENVIRON).waits for block in blocks)


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_a_key_works_alike_in_a_file_a_flag_and_the_schema(key, schema):
    resource = {"revision": "application"}.get(key.name, "deployments")
    body = {"resource": resource, key.name: yaml.safe_load(key.example)}
    if key.name == "release":
        del body["resource"]
    schema.validate(body)
    from_file = printed(plan_of(json.dumps(body)))
    assert from_file != printed(plan_of(None, resource))
    flags = [f"--{name}={value}" for name, value in body.items()]
    assert printed(plan_of(None, *flags)) == from_file


def test_every_key_has_a_field():
    names = {field.name for field in fields(Wait)}
    assert {key.field for key in KEYS.values()} - names == set(LANGUAGES)


@pytest.mark.parametrize(
    "text",
    [
        "waits: [{resource: job/a, timout: 5m}]",
        "waits: [{timeout: 5m}]",
        "wait: [{resource: job/a}]",
        "[{resource: job/a, state: done}]",
        "{resource: job/a, timeout: -5}",
        "{resource: job/a, timeout: 5 minutes}",
        "{resource: job/a, optional: perhaps}",
        "{resource: pods, count: 0}",
        "{resource: pods, min-ready: 150%}",
        "{resource: {name: a}}",
        "{resource: job/a, logs: {mode: all}}",
        "{resource: job/a, fail-on: [{phase: Failed}]}",
        "{waits: [job/a], rules: [{kind: A}]}",
        "[]",
    ],
)
def test_the_schema_refuses_what_ciwait_does(text, schema):
    assert problems_of(text)
    assert not schema.is_valid(yaml.safe_load(text))


def test_the_manual_lists_every_key_flag_and_annotation():
    assert set(KEYS) <= first_column(page("wait-files.md"))
    flags = {flag.name for group in GROUPS.values() for flag in group} - set(KEYS)
    assert {f"--{name}" for name in flags} <= first_column(page("cli.md"))
    assert all(f"`--{flag.name}`" in page("migrating.md") for flag in WITHOUT_EFFECT)
    annotations = {*werf.ANNOTATIONS, *(prefix + "CONTAINER" for prefix in werf.PER_CONTAINER)}
    assert annotations <= first_column(page("migrating.md"))
