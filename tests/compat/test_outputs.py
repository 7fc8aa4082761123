"""Scripts that read exit codes, causes, JSON and JUnit still find what they found."""

import json
import signal

import pytest

from ciwait.model.causes import Cause
from tests.compat.baseline import fields, frozen, losses
from tests.support.manifests import config_map

FIELDS = frozen("json-fields.json")


def lines_of(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


def assert_keeps_fields(name, *documents):
    assert set(FIELDS[name]) - set().union(*map(fields, documents)) == set()


def assert_ends(run, code, result):
    run.finish(code)
    assert losses({"version": 1, "exit_code": code, "result": result}, run.report) == []


def test_every_cause_keeps_its_identifier():
    assert set(frozen("names.json")["causes"]) - {cause.value for cause in Cause} == set()


def test_a_failed_run(ciwait, pods):
    pod = pods.create("web", restartPolicy="Never")
    pods.start(pod)
    flags = ["-o=json", "--logs=follow", "--progress-interval=100ms", "--v=2"]
    run = ciwait.start(*flags, waits="- pod/web")
    run.wait_for('"outstanding"')
    pods.log(pod, "starting")
    run.wait_for('"logs"')
    pods.crash(pod, "no database")
    assert_ends(run, 1, "failed")
    assert losses([{"status": "failed", "cause": "pod-failed"}], run.report["waits"]) == []
    assert run.outcomes == {"Pod/web": "failure"}
    assert_keeps_fields("report", run.report)
    lines = lines_of(run)
    for kind in ("started", "progress", "outstanding", "logs"):
        assert_keeps_fields(f"{kind} line", *(line for line in lines if line["type"] == kind))
    assert losses(run.report | {"type": "result"}, lines[-1]) == []


def test_a_passed_run(ciwait, cluster, namespace):
    cluster.create(config_map("here", labels={"app": "api"}), namespace)
    waits = [
        "cm/here",
        {"resource": "cm"},
        {"resource": "cm", "selectors": "app=api"},
        {"resource": "cm/absent", "optional": True, "name": "if present"},
    ]
    run = ciwait("wait", waits=waits)
    assert_ends(run, 0, "passed")
    assert [wait["status"] for wait in run.report["waits"]] == [*["passed"] * 3, "skipped"]
    assert list(run.cases) == ["ConfigMap/here", "ConfigMap/*", "ConfigMap[app=api]", "if present"]


def test_a_run_that_times_out(ciwait):
    run = ciwait("job/absent", "--timeout=0")
    assert_ends(run, 3, "timed-out")
    assert losses([{"status": "timed-out", "cause": "not-found"}], run.report["waits"]) == []


def test_a_run_with_bad_input(offline):
    run = offline(waits="- {resource: job/a, timeout: soon}")
    assert_ends(run, 2, "invalid")
    assert run.outcomes == {"ciwait run": "error"}
    assert_keeps_fields("report of bad input", run.report)


def test_a_run_with_no_cluster(offline):
    run = offline("job/a")
    assert_ends(run, 4, "error")
    assert run.report["diagnosis"]["cause"] == "credentials"


def test_a_disabled_run(offline):
    run = offline("job/a", env={"CIWAIT_DISABLE": "1"})
    assert_ends(run, 0, "passed")
    assert run.outcomes == {"Job/a": "skipped"}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_cancelled_run(number, code, ciwait):
    run = ciwait.start("job/absent", "-o=json", process=True)
    run.wait_for('"progress"')
    run.process.send_signal(number)
    assert_ends(run, code, "cancelled")
    assert run.report["waits"][0]["status"] == "unfinished"
    assert_keeps_fields("report of a cancelled run", run.report)


@pytest.mark.parametrize(
    ("phase", "state", "code"),
    [("Bound", "ready", 0), ("Pending", "waiting", 1), ("Lost", "failed", 1)],
)
def test_judge(phase, state, code, offline):
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    saved = json.dumps(claim | {"status": {"phase": phase}})
    (line,) = lines_of(offline("judge", "-f", "-", "-o", "json", stdin=saved).finish(code))
    assert losses({"kind": "PersistentVolumeClaim", "name": "data", "state": state}, line) == []
    assert isinstance(line["message"], str)
