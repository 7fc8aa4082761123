"""Which logs a whole run quotes."""

import json

import pytest

from ciwait.kube.watch.updates import Refused
from ciwait.logs.follow import Follower
from ciwait.logs.read import ExcerptRead
from ciwait.model.errors import ApiError
from tests.support.deploys import blames, everything, failure, started
from tests.support.manifests import deployment, job
from tests.support.virtual import api
from tests.support.virtual.scripts import completes, crashes, script

TRACE = ["IllegalStateException: no DATABASE_URL", *(f"\tat a.B.c(B.java:{n})" for n in range(60))]


def test_a_message_above_60_frames_is_quoted(ciwait, site):
    site.apply(job("seed", play=crashes(log=TRACE)))
    blames(ciwait("job/seed"), 1, "job-failed", TRACE[0], "57 more frames")


@pytest.mark.parametrize("logs", ["{tail: 20}", "{regex: java}"])
def test_an_explicit_tail_or_regex_gives_the_last_lines_as_they_are(ciwait, site, logs):
    site.apply(job("seed", play=crashes(log=TRACE)))
    (diagnosis,) = ciwait("job/seed", f"--logs={logs}").finish(1).wait.diagnoses
    assert [list(each.quoted) for each in diagnosis.details if each.label == "logs"] == [
        TRACE[-20:]
    ]


def test_the_count_of_characters_cut_is_right(ciwait, site):
    line = json.dumps(["x" * 50_000])
    site.apply(job("seed", play=crashes(log=line)))
    (quoted,) = (
        row
        for row in failure(ciwait("job/seed").finish(1)).split("\n")
        if "| " in row and "xxx" in row
    )
    cut = int(quoted.split(" [")[-1].split()[0].replace(",", ""))
    assert cut + quoted.count("x") == 50_000


@script
def migrates(pods, pod, attempts):
    pods.start(pod)
    yield 1
    attempts.append(pod)
    pods.crash(pod, "ERROR dirty database" if attempts[1:] else 'ERROR no column "sku"')


@pytest.mark.parametrize("late", [0, 60])
def test_a_jobs_first_error_is_shown_where_retries_differ(ciwait, site, cluster, late):
    site.apply(job("seed", spec={"backoffLimit": 2}, play=migrates(attempts=[])))
    cluster.sleep(late)
    blames(ciwait("job/seed"), 1, "job-failed", "no column", "dirty database")


def test_a_containers_first_error_is_shown_where_restarts_differ(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = started(ciwait, "deploy/web", "--failures-allowed=1")
    pods.crash(pod, "ERROR no column", code=2)
    run.wait_for("no column")
    pods.crash(pod, "ERROR dirty database")
    blames(run, 1, "crash-loop", "no column", "dirty database")


def test_failures_from_before_the_run_are_said_to_be_unseen(ciwait, site, cluster):
    site.apply(deployment("web", play=crashes(log="ERROR dirty database")))
    cluster.sleep(5)
    blames(ciwait("deploy/web"), 1, "crash-loop", "first failure was gone before ciwait looked")


def test_the_same_error_is_quoted_once(ciwait, site):
    site.apply(job("seed", spec={"backoffLimit": 1}, play=crashes(log="ERROR no table")))
    assert failure(ciwait("job/seed").finish(1)).count("| ERROR no table") == 1


def test_the_end_of_a_burst_is_followed(ciwait, site):
    site.apply(job("seed", play=completes(log=[*map("row {}".format, range(1500)), "RESULT 7"])))
    run = ciwait("job/seed", "--logs=follow").finish(0)
    assert "| … 401 more lines\n" in run.log
    assert "| RESULT 7\n" in run.log


@pytest.mark.parametrize(
    ("error", "words"),
    [(KeyError("hunter2"), "ciwait has a bug: KeyError"), (ApiError(401, "expired"), "expired")],
)
def test_a_readers_exception_is_not_taken_for_a_denial(ciwait, site, monkeypatch, error, words):
    for read in (ExcerptRead, Follower):
        monkeypatch.setitem(api._HANDLERS, read, lambda reading, _: reading.post(Refused(error)))
    site.apply(job("seed", play=crashes()))
    run = blames(ciwait("job/seed", "--logs=follow"), 1, "job-failed", f"missing ({words})")
    assert f"could not be read: {words}" in run.log
    assert "Role" not in everything(run)
    assert "hunter2" not in everything(run)
