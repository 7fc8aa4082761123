"""No output of a whole run shows a secret."""

import base64
import json

import pytest

from tests.support.deploys import blames, documents, everything
from tests.support.manifests import deployment, resource
from tests.support.virtual.scripts import crashes

VALUE = 'Zq9 "correct" horse/Xw4'


def secret(**fields):
    return resource("v1", "Secret", "db", **fields)


def crash(ciwait, site, held, log, *args, name="web", env=None):
    objects = held, deployment(name, play=crashes(log=log))
    for obj in objects:
        site.apply(obj)
    return ciwait("-f-", "--failures-allowed=0", *args, stdin=documents(*objects), env=env)


@pytest.mark.parametrize("output", ["text", "json"])
def test_every_output_is_masked(ciwait, site, tmp_path, output):
    held = secret(data={"key": base64.b64encode(VALUE.encode()).decode()})
    log = [json.dumps([VALUE]), f"FATAL {VALUE} for postgres://shop:Xw4pw@db"]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "step")}
    run = crash(ciwait, site, held, log, "--logs=follow", f"-o{output}", env=env).finish(1)
    outputs = everything(run) + (tmp_path / "step").read_text()
    assert "FATAL [redacted] for postgres://shop:[redacted]@db" in run.log
    assert "Zq9" not in outputs
    assert "Xw4" not in outputs


def test_a_long_line_is_masked_before_it_is_cut(ciwait, site):
    log = ["x" * width + VALUE + "y" * 3000 for width in range(960, 985, 5)]
    run = crash(ciwait, site, secret(stringData={"key": VALUE}), log).finish(1)
    assert "characters cut" in run.log
    assert "Zq9" not in everything(run)


def test_a_password_inside_a_secrets_file_is_hidden_alone(ciwait, site):
    held = secret(stringData={"app.yaml": "db:\n  password: Zq9Zq9Zq9Zq9Zq9\n  pool: 5\n"})
    run = crash(ciwait, site, held, "login Zq9Zq9Zq9Zq9Zq9 failed, pool: 5")
    blames(run, 1, "crash-loop", "login [redacted] failed, pool: 5")


def test_a_name_that_a_secret_holds_stays_readable(ciwait, site):
    held = secret(stringData={"host": "shop-database", "user": "short"})
    run = crash(ciwait, site, held, "short cannot be shop-database", name="shop-database")
    facts = "Deployment/shop-database exited", "logs shop-database-", "short cannot be [redacted]"
    blames(run, 1, "crash-loop", *facts)
