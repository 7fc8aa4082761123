"""The runner action under `act`."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.clients.tools import ROOT, WHEELS, search_path
from tests.kube.kubeconfigs import save
from tests.kube.servers import Scripted
from tests.support import binaries

ACTION = yaml.safe_load((ROOT / "runner/action.yml").read_text())
(SETUP_PYTHON,) = (step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step)
PYTHONS = ("python", "python3", "python3.11", "python3.12", "python3.13", "python3.14")
WORKFLOW = """
on: push
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - id: good
        uses: OWNER/ciwait/runner@v1
        with:
          github-oidc: shop
          waits: |
            - {resource: namespace/default, cel: has(status.phase)}
            - {resource: namespace/kube-system, jsonpath: "{.status.phase}=Active"}
      - id: bad
        uses: OWNER/ciwait/runner@v1
        continue-on-error: true
        with: {resources: job/absent, timeout: 1s, junit: bad.xml}
      - uses: OWNER/ciwait/runner@v1
        continue-on-error: true
        with:
          run: kubectl create deployment "web-$RANDOM" --image=app | tee made
          timeout: 1s
          evidence: evidence
          comment: true
          github-token: sesame-sesame
      - id: since
        uses: OWNER/ciwait/runner@v1
        continue-on-error: true
        with: {since: 5m, timeout: 1s, report: since.json}
      - run: |
          ls evidence/index.md evidence/01-Deployment-web-*/*
          echo "since: ${{ steps.since.outputs.result }} $(grep -c '"object": "web' since.json)"
          echo "results: ${{ steps.good.outputs.passed }} ${{ steps.bad.outputs.result }}"
          grep -o 'file="[^"]*"' ${{ steps.bad.outputs.junit }}
          ciwait namespace/kube-public
          echo "python3 is $(command -v python3)"
"""


def stand_in_for_setup_python(folder):
    step = {"shell": "bash", "run": "echo Python was fetched"}
    action = {
        "outputs": {"python-path": {"value": sys.executable}},
        "runs": {"using": "composite", "steps": [step]},
    }
    return Path(save(folder / "action.yml", action)).parent


@pytest.fixture
def github():
    def script(request):
        if request.command == "POST":
            server.comments.append((request.headers["Authorization"], request.body))
        is_for_requests = "/pulls" in request.path
        request.answer(200, b'[{"number": 7, "state": "open"}]' if is_for_requests else b"[]")

    with Scripted(script) as server:
        server.comments = []
        yield server


@pytest.mark.parametrize("has_python", [True, False])
def test_it_gates_and_leaves_its_command(has_python, run_client, cluster, clouds, github, tmp_path):
    checkout, programs = tmp_path / "ciwait", tmp_path / "programs"
    for name in ("runner", "requirements", "src"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "entrypoint.py", checkout)
    for name in PYTHONS:
        script = f'exec "{sys.executable}" "$@"' if has_python else "exit 1"
        Path(save(programs / name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
    variables = {"KUBECONFIG": cluster.kubeconfig, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": WHEELS}
    command = [
        binaries.find("act"),
        "--platform=ubuntu-latest=-self-hosted",
        "--container-daemon-socket=-",
        "--action-offline-mode",
        "--no-cache-server",
        f"--local-repository=OWNER/ciwait@v1={checkout}",
        f"--local-repository={SETUP_PYTHON}={stand_in_for_setup_python(tmp_path / 'setup')}",
        *(f"--env={name}={value}" for name, value in (variables | clouds.github).items()),
        f"--env=GITHUB_API_URL={github.url}",
        "--env=GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/deploy.yml@refs/heads/main",
    ]
    own = {
        "PATH": search_path(programs, binaries.find("kubectl").parent),
        "ACT_DISABLE_VERSION_CHECK": "1",
    }
    reads_before = len(cluster.audit("github:shop"))

    code, log = run_client({".github/workflows/deploy.yml": WORKFLOW}, command, own)
    assert code == 0
    assert "| results: 2 timed-out" in log
    assert '| file=".github/workflows/deploy.yml"' in log
    assert f"| python3 is {programs}/python3" in log
    assert re.search(r"\| evidence/01-Deployment-web-\d+/.+\.json", log)
    assert re.search(r"\| since: timed-out [12]", log)
    ((token, comment),) = github.comments
    assert (token, "What shipped" in comment) == ("Bearer sesame-sesame", True)
    assert ("| Python was fetched" in log) != has_python
    assert len(cluster.audit("github:shop")) > reads_before
