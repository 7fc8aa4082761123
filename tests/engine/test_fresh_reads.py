"""No verdict rests on a read that may be out of date."""

import pytest

from tests.support.deploys import PASSED, blames, statuses
from tests.support.manifests import config_map, deployment
from tests.support.virtual.scripts import starts


def test_a_skip_does_not_turn_the_run_green_on_an_old_read(ciwait, site):
    site.settled()
    late = {"resource": "cm/late", "optional": True, "creation-timeout": 4}
    run = ciwait.start(
        "--mode=poll", "--poll-interval=1h", "--timeout=6s", waits=["deploy/web", late]
    )
    run.wait_for(PASSED)
    site.pods.start(site.running()[0], ready=False)
    assert statuses(run.finish(3))["Deployment/web"] == "timed-out"


def test_a_deadline_behind_a_frozen_watch_sees_what_came_meanwhile(ciwait, cluster, site, pods):
    pod = site.launch(deployment("web"))
    cluster.at(5, cluster.faults.freeze)
    cluster.at(10, pods.ready, pod)
    run = ciwait("deploy/web", "--timeout=1m", within=61).finish(0)
    assert run.seconds == pytest.approx(60, abs=0.1)
    assert {round(made.at) for made in run.reads} == {0, 60}


def test_a_crash_behind_a_frozen_watch_ends_the_stability_period(ciwait, cluster, site, pods):
    pod = site.launch(deployment("web", play="ready"))
    cluster.at(5, cluster.faults.freeze)
    cluster.at(10, pods.crash, pod, "out of luck")
    blames(
        ciwait("deploy/web", "--stable-for=20s", "--timeout=40s"), 3, "crash-loop", "out of luck"
    )


def test_a_passed_wait_is_read_again_before_the_run_is_green(ciwait, cluster, site, pods):
    pod = site.launch(deployment("web", play="settled"))
    cluster.at(5, cluster.faults.freeze, "Deployment", "Pod")
    cluster.at(10, pods.start, pod, ready=False)
    cluster.at(20, site.create, config_map("gate"))
    cluster.at(30, pods.ready, pod)
    run = ciwait("deploy/web", "cm/gate").finish(0)
    first, second, *_, last = ((each.step, round(each.at)) for each in run.steps("Deployment/web"))
    assert [first, second, last] == [("passed", 0), ("waiting", 20), ("passed", 30)]


def test_a_slow_read_at_the_deadline_is_waited_for(ciwait, cluster, site):
    site.launch(deployment("web"))
    cluster.at(5, cluster.faults.delay, "Deployment", by=2)
    assert 12 <= ciwait("deploy/web", "--timeout=10s").finish(3).seconds < 15


@pytest.mark.parametrize(("back_at", "code"), [(50, 0), (90, 4)])
def test_an_outage_is_an_error_only_if_it_outlasts_the_deadline(
    ciwait, cluster, site, back_at, code
):
    site.apply(deployment("web", play=starts(after=20)))
    cluster.at(5, cluster.faults.fail)
    cluster.at(back_at, cluster.faults.heal)
    run = ciwait("deploy/web", "--timeout=1m", within=61).finish(code)
    assert run.log.count("lost contact") == 1
    assert run.seconds == pytest.approx(min(back_at, 60), abs=1)
