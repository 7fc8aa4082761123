"""When the run as a whole is over, and with which result."""

from tests.support.deploys import (
    statuses,
)
from tests.support.manifests import job


def test_a_wait_that_does_not_block_neither_holds_nor_fails_the_run(ciwait, site, pods):
    site.create(job("seed", play="fail"))
    pods.create("web")
    aside = [{"resource": each, "blocking": False} for each in ("job/seed", "deploy/absent")]
    run = ciwait.start(waits=["pod/web", *aside])
    run.wait_for("FAILED +Job/seed")
    pods.ready("web")
    assert list(run.finish(0).outcomes.values()) == ["passed", "skipped", "skipped"]


def test_keep_going_lets_the_others_finish_and_failure_outranks_timeout(ciwait, site):
    site.create(job("seed", play="fail"))
    site.pods.create("web")
    waits = ["job/seed", "pod/web", {"resource": "pod/absent", "timeout": "1s"}]
    run = ciwait.start("--keep-going", waits=waits)
    run.wait_for("FAILED")
    run.keeps_waiting()
    site.pods.ready("web")
    assert list(statuses(run.finish(1)).values()) == ["failed", "passed", "timed-out"]
