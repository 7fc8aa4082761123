"""Helm 4 and Helm 3 on real pods, under `ciwait run` and before `--release`."""

import contextlib
import json
import os
import subprocess

import pytest

from tests.e2e.stage import Stage
from tests.e2e.workloads import IMAGE, MISSING_IMAGE
from tests.support import binaries
from tests.support.deploys import blames, documents, statuses
from tests.support.runner import Runner

PATIENCE = 330
MIGRATION_ERROR = "column price already exists"
CRASH = "fatal: PAYMENTS_URL is empty"
WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: "{{ .Values.image }}"
          command: [sh, -c, "{{ .Values.serve }}"]
          readinessProbe: {exec: {command: [cat, /tmp/up]}, periodSeconds: 2, timeoutSeconds: 10}
"""
MIGRATE = """\
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: "{{ .Values.policy }}"}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: migrate, image: "{{ .Values.tools }}", command: [sh, -c, "{{ .Values.migrate }}"]}
"""
VALUES = {"image": IMAGE, "tools": IMAGE, "serve": "touch /tmp/up; sleep 3600", "migrate": "true"}
FAILING_HOOK = f"--set=migrate=echo {MIGRATION_ERROR}; exit 3"


class Helm:
    def __init__(self, program, stage, ciwait, folder):
        self.rollback = "--atomic" if program == "helm3" else "--rollback-on-failure"
        self._command = ["helm", f"--kubeconfig={stage.kubeconfig}"]
        self._env = {"PATH": f"{binaries.find(program).parent}:{os.environ['PATH']}"}
        self._ciwait, self._chart = ciwait, folder / "shop"
        (self._chart / "templates").mkdir(parents=True)
        for name, text in {
            "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
            "values.yaml": documents(VALUES | {"policy": "before-hook-creation"}),
            "templates/web.yaml": WEB,
            "templates/migrate.yaml": MIGRATE,
        }.items():
            (self._chart / name).write_text(text)

    def upgrade(self, *flags):
        return [*self._command, "upgrade", "--install", "shop", str(self._chart), *flags]

    def alone(self, command):
        return subprocess.run(
            command, env=self._env | {"HOME": self._chart.parent}, capture_output=True
        )

    def gate(self, *arguments, command=()):
        return self._ciwait(
            *arguments, command=command, process=True, env=self._env, within=PATIENCE
        )

    def is_rolled_back(self):
        newest = json.loads(self.alone([*self._command, "history", "shop", "-ojson"]).stdout)[-1]
        return (newest["status"], newest["description"]) == ("deployed", "Rollback to 1")


@pytest.fixture(params=["helm", "helm3"])
def helm(request, cluster, tmp_path):
    with Stage(cluster) as stage, contextlib.closing(Runner(tmp_path, stage.kubeconfig)) as ciwait:
        helm = Helm(request.param, stage, ciwait, tmp_path)
        helm.gate(command=helm.upgrade()).finish(0)
        yield helm


def test_a_failed_hook_is_explained_afterwards_and_does_not_fail_its_fix(helm):
    assert helm.alone(helm.upgrade(FAILING_HOOK)).returncode == 1
    blames(helm.gate("--release=shop"), 1, "job-failed", MIGRATION_ERROR, "templates/migrate.yaml")
    run = helm.gate("--interrupt", command=helm.upgrade("--reset-values")).finish(0)
    assert statuses(run)["Job/migrate"] == "passed"
    assert statuses(helm.gate("--release=shop").finish(0))["Job/migrate"] == "passed"


@pytest.mark.parametrize("flags", [[], ["--interrupt"]], ids=["left", "stopped"])
def test_a_failed_hook_that_helm_deletes_keeps_its_log(helm, flags):
    command = helm.upgrade(FAILING_HOOK, "--set=policy=hook-failed", helm.rollback)
    blames(helm.gate(*flags, command=command), 1, "job-failed", MIGRATION_ERROR)
    assert helm.is_rolled_back()


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["bare", "script"])
def test_interrupt_has_a_missing_tag_rolled_back(helm, wrapper):
    command = helm.upgrade(f"--set=image={MISSING_IMAGE}", helm.rollback, "--timeout=10m")
    blames(helm.gate("--interrupt", command=wrapper + command), 1, "image-not-found", MISSING_IMAGE)
    assert helm.is_rolled_back()


def test_a_crash_is_red_twice_and_its_fix_passes(helm):
    for _ in range(2):
        run = helm.gate(command=helm.upgrade(f"--set=serve=echo {CRASH}; exit 78"))
        blames(run, 1, "crash-loop", CRASH)
    helm.gate(command=helm.upgrade("--reset-values")).finish(0)
