"""No verdict rests on a read that may be out of date."""

import pytest

from ciwait.model.errors import ApiError
from tests.support.deploys import PASSED, blames, statuses
from tests.support.manifests import config_map, deployment, job
from tests.support.virtual.scripts import crashes, starts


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


@pytest.mark.parametrize(("seconds", "timeout"), [(13, "5m"), (13, "5s"), (6, "0")])
def test_a_slow_list_is_not_a_cluster_that_is_down(ciwait, cluster, site, seconds, timeout):
    site.settled()
    cluster.faults.delay("Pod", by=seconds)
    assert ciwait("deploy/web", f"--timeout={timeout}").finish(0).seconds < seconds + 1


@pytest.mark.parametrize(("ready_at", "code"), [(50, 0), (500, 3)])
def test_a_server_that_has_been_slow_gets_longer_at_the_deadline(
    ciwait, cluster, site, pods, ready_at, code
):
    pod = site.launch(deployment("web"))
    cluster.faults.delay("Pod", by=4)
    cluster.at(10, cluster.faults.heal)
    cluster.at(40, cluster.faults.freeze)
    cluster.at(40, cluster.faults.delay, "Deployment", by=12)
    cluster.at(ready_at, pods.settle, pod)
    assert ciwait("deploy/web", "--timeout=1m", within=90).finish(code).seconds >= 72


@pytest.mark.parametrize("timeout", ["0", "20s", "30s"])
def test_slow_reads_that_follow_one_another_end_in_a_verdict(ciwait, cluster, site, timeout):
    site.launch(deployment("web"))
    cluster.faults.delay(by=13)
    ciwait("deploy/web", f"--timeout={timeout}", within=120).finish(3)


@pytest.mark.parametrize(("took", "late_by"), [(0, 5), (2, 11), (13, 31)])
def test_a_frozen_server_is_given_up_on_by_how_slow_it_was(ciwait, cluster, site, took, late_by):
    site.launch(deployment("web"))
    cluster.faults.delay("Pod", by=took)
    cluster.at(20, cluster.faults.heal)
    cluster.at(30, cluster.faults.delay, by=1000)
    run = ciwait("deploy/web", "--timeout=1m", within=100).finish(4)
    assert run.seconds == pytest.approx(60 + late_by, abs=1)


def test_a_read_that_failed_and_then_froze_gets_a_fresh_attempt(ciwait, cluster, site, pods):
    pod = site.launch(deployment("web"))
    cluster.at(50, cluster.faults.freeze)
    cluster.at(51, pods.settle, pod)
    cluster.at(59.9, cluster.faults.fail, "Pod", error=ApiError(429, "too many requests"))
    cluster.at(60.1, cluster.faults.heal)
    cluster.at(60.1, cluster.faults.delay, "Pod", by=600)
    cluster.at(61, cluster.faults.heal)
    assert ciwait("deploy/web", "--timeout=1m", within=70).finish(0).seconds < 65


class TestATokenThatExpires:
    def test_a_job_that_completes_later_passes(self, ciwait, cluster, site, pods):
        pod = site.launch(job("migrate"))
        cluster.at(15, cluster.faults.expire_token)
        cluster.at(60, pods.succeed, pod)
        assert ciwait("job/migrate", within=62).finish(0).seconds < 61

    def test_a_hold_ends_on_the_word_of_a_living_watch(self, ciwait, cluster, site):
        site.apply(deployment("web", play=starts(after=40), probe=False))
        cluster.at(15, cluster.faults.expire_token)
        run = ciwait("deploy/web", within=120).finish(0)
        assert 45 <= run.seconds < 110
        assert "lost contact" not in run.log

    def test_a_crash_still_fails(self, ciwait, cluster, site):
        site.apply(deployment("web", play=crashes(after=2, code=7)))
        cluster.at(1, cluster.faults.expire_token)
        blames(ciwait("deploy/web", within=120), 1, "crash-loop")

    def test_a_silent_watch_is_no_proof(self, ciwait, cluster, site):
        site.launch(deployment("web"))
        cluster.at(15, cluster.faults.expire_token)
        cluster.at(15, cluster.faults.freeze)
        run = ciwait("deploy/web", "--timeout=2m", within=130).finish(4)
        assert run.wait.diagnoses[0].cause == "credentials"
        assert "the token expired at noon" in run.log

    @pytest.mark.parametrize("flags", [(), ["--stable-for=30s"]])
    def test_no_hold_ends_on_watches_that_froze(self, ciwait, cluster, site, pods, flags):
        pod = site.launch(deployment("web", play="ready"))
        cluster.at(1, cluster.faults.expire_token)
        cluster.at(2, cluster.faults.freeze)
        cluster.at(3, pods.crash, pod, "out of luck")
        run = ciwait("deploy/web", *flags, within=120).finish(4)
        assert run.wait.diagnoses[0].cause == "credentials"

    def test_a_long_hold_ends_at_the_next_bookmark(self, ciwait, cluster, site):
        site.launch(deployment("web", play="ready"))
        cluster.at(3, cluster.faults.expire_token)
        assert 60 <= ciwait("deploy/web", "--stable-for=30s", within=120).finish(0).seconds < 65

    def test_earlier_trouble_with_a_fresh_read_is_over(self, ciwait, cluster, site):
        site.apply(deployment("web", play=starts(after=40), probe=False))
        cluster.at(40, cluster.faults.throttle)
        cluster.at(50, cluster.faults.expire_token)
        run = ciwait("deploy/web", within=120).finish(0)
        assert run.log.index("lost contact") < run.log.index("is back")


@pytest.mark.parametrize(("back_at", "code", "ends_at"), [(40, 0, 40), (200, 4, 60)])
def test_a_server_that_throttles_from_the_start_gets_the_whole_timeout(
    ciwait, cluster, site, back_at, code, ends_at
):
    site.create(config_map("settings"))
    cluster.faults.throttle()
    cluster.after(back_at, cluster.faults.heal)
    run = ciwait("cm/settings", "--timeout=1m", within=70).finish(code)
    assert run.seconds == pytest.approx(ends_at, abs=1)


def test_trouble_that_is_over_is_not_blamed_for_a_silent_server(ciwait, cluster, pods):
    pods.create("web")
    cluster.after(1, cluster.faults.fail)
    cluster.after(3, cluster.faults.heal)
    cluster.after(10, cluster.faults.delay, by=1000)
    run = ciwait("pod/web", "--timeout=20s").finish(4)
    assert run.wait.message == "the cluster is out of reach: no answer"


@pytest.mark.parametrize(("timeout", "second_try"), [("15s", 10), ("5m", 25)])
def test_a_frozen_first_request_gets_a_second_try(ciwait, cluster, site, timeout, second_try):
    site.create(config_map("settings"))
    cluster.faults.delay(by=1000)
    cluster.after(1, cluster.faults.heal)
    run = ciwait.start("cm/settings", f"--timeout={timeout}")
    assert run.finish(0).seconds == pytest.approx(second_try, abs=1)
