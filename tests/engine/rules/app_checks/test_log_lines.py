"""`log-line` and `fail-on: log-line`, in whole runs."""

import pytest

from ciwait.cache.inquiries import MOST_LINGERING
from ciwait.model.errors import ApiError
from ciwait.probes.reads import QuestionRead
from tests.support.deploys import V2, annotated, blames, everything
from tests.support.manifests import deployment, job
from tests.support.virtual.scripts import completes, crashes, starts

JOINED = r"--log-line=consumer \d+ joined"
NO_PANIC = "--fail-on=log-line=panic:"


def test_each_pod_must_print_the_line(ciwait, cluster, site, pods):
    site.apply(deployment("web", 2, play="settled"))
    for at, pod in zip((5, 20), cluster.stored("Pod"), strict=True):
        cluster.at(at, pods.log, pod, "consumer 1 joined")
    assert ciwait("deploy/web", JOINED).finish(0).seconds == pytest.approx(20, abs=0.3)


def test_an_old_pods_line_does_not_count(ciwait, cluster, site):
    site.apply(deployment("web", play=starts(log=["consumer 1 joined", "panic: once"])))
    site.apply(deployment("web", image=V2, play=starts(after=5, log="consumer gave up")))
    run = ciwait("deploy/web", JOINED, NO_PANIC, "--timeout=30")
    blames(run, 3, "log-line-missing", "consumer gave up")


def test_an_earlier_runs_line_does_not_count(ciwait, pods):
    pod = pods.settle(pods.create("web"))
    pods.crash(pod, "consumer 1 joined", "panic: long ago", age=3000)
    pods.start(pod, ready=True, age=2000)
    ciwait("pod/web", NO_PANIC).finish(0)
    blames(ciwait("pod/web", JOINED, "--timeout=5"), 3, "log-line-missing", "it wrote nothing")


def test_a_restart_does_not_lose_a_forbidden_line(ciwait, cluster, pods):
    pod = pods.start(pods.create("web"))
    cluster.at(5, lambda: (pods.crash(pod, "panic: nil map"), pods.start(pod, ready=True)))
    cluster.at(4, lambda: cluster.faults.fail("logs", error=ApiError(500, "the node is busy")))
    cluster.at(30, cluster.faults.heal)
    blames(ciwait("pod/web", NO_PANIC), 1, "fail-on", "panic: nil map")


@pytest.mark.parametrize("goal", ["--state=ready", "--for=condition=Available"])
def test_no_pass_comes_before_the_log_is_read(ciwait, cluster, site, pods, goal):
    site.apply(deployment("web", play="settled"))
    pods.log(cluster.stored("Pod")[0], "panic: nil map")
    cluster.faults.delay("logs", by=8)
    blames(ciwait("deploy/web", goal, NO_PANIC, "--timeout=0"), 1, "fail-on", "panic: nil map")


def test_a_forbidden_line_fails_a_pod_that_is_not_ready(ciwait, site):
    site.apply(deployment("web", play=starts(after=3, ready_after=None, log="panic: hush")))
    run = blames(ciwait("deploy/web", NO_PANIC, "--logs=none"), 1, "fail-on")
    assert run.seconds < 4
    assert "hush" not in everything(run)


def test_a_forbidden_line_turns_a_pass_back(ciwait, cluster, site, pods):
    site.apply(deployment("web", play="settled"))
    cluster.at(20, pods.log, cluster.stored("Pod")[0], "panic: late")
    site.apply(deployment("slow", play=starts(after=40)))
    blames(ciwait("deploy/web", "deploy/slow", NO_PANIC), 1, "fail-on", "panic: late")


def test_a_job_that_has_finished_without_the_line_fails(ciwait, site):
    site.apply(job("seed", play=completes(after=3, log="0 rows")))
    blames(ciwait("job/seed", "--log-line=[1-9] rows"), 1, "already-finished", "0 rows")
    ciwait("job/seed", "--log-line=[0-9] rows", NO_PANIC).finish(0)


def test_an_attempt_that_failed_before_the_wait_does_not_count(ciwait, cluster, site):
    retried = crashes(log="panic: too early", until=lambda: cluster.timeline.now > 5)
    site.apply(job("seed", spec={"backoffLimit": 3}, play=retried))
    cluster.sleep(20)
    run = ciwait("job/seed", NO_PANIC, "--timeout=5")
    assert run.finish(3).report["waits"][0]["cause"] != "fail-on"


def test_a_workload_with_no_pods_says_that_nothing_was_checked(ciwait, site):
    site.apply(deployment("web", 0))
    run = ciwait("deploy/web", JOINED, "--http=/").finish(0)
    assert "logged" not in run.wait.message
    assert [w.split()[0] for w in run.wait.warnings if "not checked" in w] == ["log-line", "http"]


def test_an_annotation_may_ask_for_a_line_but_not_replace_the_command_lines(ciwait, site):
    asks = annotated({"ciwait/log-line": "up"})
    site.apply(deployment("web", play=starts(log="up"), **asks))
    assert "logged /up/" in ciwait("deploy/web").finish(0).wait.message
    blames(ciwait("deploy/web", JOINED, "--timeout=20"), 3, "log-line-missing")


def test_min_ready_does_without_a_pod_that_is_not_ready(ciwait, pods):
    pods.log(pods.settle(pods.create("up")), "consumer 1 joined")
    pods.start(pods.create("starting"))
    ciwait("pods", JOINED, "--min-ready=1").finish(0)


def test_the_streams_are_bounded_and_no_pod_is_left_out(ciwait, cluster, site, pods):
    site.apply(deployment("web", 25, play="settled"))
    for pod in cluster.stored("Pod"):
        cluster.at(5, pods.log, pod, "consumer 1 joined")
    run = ciwait("deploy/web", JOINED).finish(0)
    reads = [made.read for made in run.reads if isinstance(made.read, QuestionRead)]
    assert run.seconds < 7
    assert sum(read.linger for read in reads) == MOST_LINGERING


@pytest.mark.parametrize("check", [JOINED, NO_PANIC])
def test_logs_that_may_not_be_read_are_no_pass(ciwait, cluster, site, check):
    site.apply(deployment("web", play="settled"))
    cluster.faults.deny("logs")
    blames(ciwait("deploy/web", check), 4, "forbidden", "pods/log")


def test_a_forbidden_line_comes_with_its_whole_exception(ciwait, site):
    log = "Traceback (most recent call last):", '  File "a.py", line 1', "KeyError: 'price'"
    site.apply(deployment("web", play=starts(log=log)))
    blames(ciwait("deploy/web", "--fail-on=log-line=Traceback"), 1, "fail-on", *log)
