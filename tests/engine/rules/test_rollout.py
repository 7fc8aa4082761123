"""Which pods count for a workload or a Job, and against it."""

import pytest

from tests.support.deploys import (
    SET,
    STRICT,
    V2,
    WAITING,
    blames,
    everything,
    remarks,
    started,
)
from tests.support.manifests import deployment, job, stateful_set

KEY_ERROR = "KeyError: 'DATABASE_URL'"


def test_the_old_revision_crash_loops_while_the_fix_is_deployed(ciwait, site, pods):
    old = site.launch(deployment("web"))
    site.crash(old, 5, KEY_ERROR)
    new = site.launch(deployment("web", image=V2))
    run = ciwait.start("deploy/web", "--failures-allowed=0")
    run.wait_for(WAITING)
    pods.crash(old, KEY_ERROR)
    run.keeps_waiting()
    pods.ready(new)
    run.finish(0)


def test_an_old_pod_that_still_terminates_is_a_note_unless_drained(ciwait, site, cluster):
    site.settled(linger=600)
    (old,) = site.running()
    site.until(site.apply(deployment("web", image=V2, play="settled")), observedGeneration=2)
    assert "terminating" in remarks(ciwait("deploy/web").finish(0), "notes")
    run = ciwait.start("deploy/web", "--drain")
    run.wait_for(WAITING)
    run.keeps_waiting()
    cluster.delete(old, gracePeriodSeconds=0)
    run.finish(0)


def test_a_job_that_succeeds_on_its_retry(ciwait, site, pods):
    spec = {"backoffLimit": 6}
    pod = site.launch(job("web", spec=spec, restartPolicy="OnFailure"))
    run = ciwait.start("job/web")
    run.wait_for(WAITING)
    site.crash(pod, 5, "deadlock detected")
    run.keeps_waiting()
    pods.succeed(pod)
    run.finish(0)


@pytest.mark.parametrize("target", [("deploy/web",), SET], ids=["workload", "pods"])
def test_min_ready_rounds_a_percent_up(ciwait, site, pods, target):
    site.apply(deployment("web", 3))
    first, second, _ = site.running(count=3)
    pods.ready(first)
    run = ciwait.start(*target, "--min-ready=34%")
    run.wait_for(WAITING)
    run.keeps_waiting(0.5)
    pods.ready(second)
    run.finish(0)


def test_a_neighbour_with_the_same_labels_is_not_blamed(ciwait, site, pods):
    ours = site.launch(deployment("web"))
    theirs = site.launch(stateful_set("other", labels={"app": "web"}, image=V2))
    run = started(ciwait, "deploy/web", STRICT)
    pods.crash(theirs, "not ours")
    run.keeps_waiting()
    pods.ready(ours)
    assert "not ours" not in everything(run.finish(0))


def test_a_fault_does_not_fail_a_goal_that_is_still_in_reach(ciwait, site, pods):
    site.apply(deployment("web", 2))
    good, bad = site.running(count=2)
    run = started(ciwait, "deploy/web", "--min-ready=1", STRICT)
    site.crash(bad, 2)
    run.keeps_waiting()
    pods.ready(good)
    run.finish(0)


def test_failures_allowed_overrides_a_jobs_backoff_limit(ciwait, site):
    pod = site.launch(job("web", spec={"backoffLimit": 6}))
    run = started(ciwait, "job/web", STRICT)
    site.pods.crash(pod, "no such table")
    assert "no such table" in run.finish(1).junit


def test_a_deadline_missed_before_the_run_fails_after_the_grace(ciwait, site):
    site.missed_deadline()
    blames(ciwait("deploy/web", "--grace=1s"), 1, "progress-deadline")


@pytest.mark.parametrize(("age", "is_noted"), [(30, False), (3600, True)])
def test_only_a_rollout_of_long_ago_is_noted(ciwait, cluster, site, age, is_noted):
    site.settled()
    cluster.sleep(age)
    assert ("already rolled out" in ciwait("deploy/web").finish(0).log) is is_noted
