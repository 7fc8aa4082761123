"""What is said about a wait that did not pass."""

import pytest

from tests.support import manifests
from tests.support.deploys import (
    NO_ROOM,
    blames,
    failure,
    started,
)
from tests.support.manifests import deployment, job


def test_a_job_that_failed_before_the_run_suggests_skipping_it(ciwait, site):
    site.until_reason(site.create(job("seed", play="fail")), "BackoffLimitExceeded")
    site.cluster.sleep(2)  # Timestamps have whole seconds.
    blames(ciwait("--all"), 1, "job-failed", "--skip")


def test_pods_that_keep_being_evicted_explain_the_timeout(ciwait, site):
    pod = site.launch(deployment("web"))
    run = started(ciwait, "deploy/web", "--timeout=3s")
    site.evict(pod)
    assert "low on memory" in run.finish(3).junit


def test_unschedulable_for_ever_times_out_with_the_schedulers_message(ciwait, site):
    site.lack_room(site.launch(deployment("web")))
    blames(ciwait("deploy/web", "--timeout=2s", "--grace=0"), 3, "unschedulable", NO_ROOM)


@pytest.mark.parametrize("mode", [("--mode=watch",), ("--mode=poll",)])
def test_a_missing_object_suggests_a_similar_name(ciwait, cluster, namespace):
    cluster.create(manifests.deployment("checkout-api", 0), namespace)
    run = ciwait("deployment/chekout-api", "--creation-timeout=1s").finish(3)
    assert "checkout-api" in failure(run)
