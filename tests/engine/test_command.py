"""`ciwait run`: when its command starts and is stopped, and what that means for the waits."""

import pytest

from tests.support.deploys import V2, annotated, blames, statuses
from tests.support.manifests import config_map, deployment, job
from tests.support.virtual.apps import says
from tests.support.virtual.commands import Signalled, deploying
from tests.support.virtual.scripts import cannot_pull, completes, crashes, starts

LONG = 1000
GIVEN_OR_FOUND = pytest.mark.parametrize("waits", [(), ["deployment/web"]], ids=["found", "given"])


def upgrade(site, play, *, lasts, code=0):
    """As `helm upgrade --wait --rollback-on-failure`, which gives up after `lasts`."""

    def steps():
        site.apply(deployment("web", image=V2, play=play))
        try:
            yield lasts
        except Signalled:
            site.apply(deployment("web", play="settled"))
            yield 3
            return 1
        return code

    site.settled()
    return deploying(steps)


@GIVEN_OR_FOUND
def test_nothing_passes_before_the_command_has_ended(ciwait, site, waits):
    run = ciwait(*waits, command=upgrade(site, starts(), lasts=400), within=LONG).finish(0)
    assert min(step.at for step in run.steps() if step.step == "passed") >= 400
    assert not run.deploy.signals


@GIVEN_OR_FOUND
def test_the_default_deadline_counts_from_the_commands_end(ciwait, site, waits):
    command = upgrade(site, starts(ready_after=None), lasts=250)
    run = ciwait(*waits, command=command, within=LONG).finish(3)
    assert run.seconds == pytest.approx(550, abs=5)


@GIVEN_OR_FOUND
def test_interrupt_has_a_missing_tag_rolled_back_in_seconds(ciwait, site, waits):
    run = ciwait("--interrupt", *waits, command=upgrade(site, cannot_pull(), lasts=300))
    blames(run, 1, "image-not-found", V2)
    assert (run.deploy.signals, run.deploy.exit_code) == (["SIGTERM"], 1)
    assert run.log.index("error[image-not-found]") < run.log.index("error[command-failed]")


def test_without_interrupt_a_failed_wait_leaves_the_command_alone(ciwait, site):
    run = ciwait(command=upgrade(site, crashes(log="no config"), lasts=300), within=LONG)
    blames(run, 1, "crash-loop", "no config")
    assert (run.deploy.signals, run.deploy.exit_code) == ([], 0)
    assert min(step.at for step in run.steps() if step.step == "failed") < 100


def test_a_fault_that_the_command_goes_on_to_cure_fails_nothing(ciwait, cluster, site):
    play = crashes(until=lambda: cluster.timeline.now > 100)
    run = ciwait(command=upgrade(site, play, lasts=300), within=LONG).finish(0)
    assert "judged again" in run.log


def test_a_command_that_exits_0_when_interrupted_is_still_red(ciwait, site):
    def steps():
        site.apply(deployment("web", play=cannot_pull()))
        try:
            yield 300
        except Signalled:
            site.apply(deployment("web", image=V2, play="settled"))

    ciwait("--interrupt", command=deploying(steps)).finish(1)


def test_a_wait_that_does_not_block_interrupts_nothing(ciwait, site):
    def steps():
        site.apply(job("seed", play=crashes(), **annotated({"ciwait/blocking": "false"})))
        yield 30

    assert not ciwait("--interrupt", command=deploying(steps)).finish(0).deploy.signals


def test_an_explicit_timeout_stops_the_command_and_reports_at_once(ciwait, site):
    run = ciwait("--timeout=20s", command=upgrade(site, starts(ready_after=None), lasts=300))
    assert statuses(run.finish(3)) == {"Deployment/web": "timed-out", "command": "timed-out"}
    assert run.deploy.signals == ["SIGTERM"]
    assert run.seconds == pytest.approx(21, abs=1)


def test_a_timeout_of_0_checks_once_after_the_command(ciwait, site):
    run = ciwait("--timeout=0", command=upgrade(site, starts(), lasts=30)).finish(0)
    assert not run.deploy.signals


def test_a_failed_command_is_red_with_its_exit_code(ciwait, site):
    run = ciwait(command=upgrade(site, starts(), lasts=20, code=7))
    blames(run, 1, "command-failed", "exited with code 7")


def test_what_held_a_command_that_gave_up_is_explained_first(ciwait, cluster, site):
    command = upgrade(site, None, lasts=20, code=1)
    cluster.after(2, lambda: site.lack_room(site.running(V2)[0]))
    run = ciwait(command=command).finish(1)
    assert run.log.index("[unschedulable]") < run.log.index("error[command-failed]")


def test_a_given_wait_does_not_count_the_old_version(ciwait, cluster, site):
    old = site.apply(job("migrate", play=crashes()))
    cluster.sleep(5)

    def steps():
        yield 100
        cluster.delete(old)
        site.apply(job("migrate", play=completes()))

    ciwait("job/migrate", "--interrupt", command=deploying(steps), within=LONG).finish(0)


def test_a_given_wait_that_is_left_as_it_was_holds_no_verdict_back(ciwait, site):
    site.settled(name="db")
    command = upgrade(site, crashes(), lasts=LONG)
    run = ciwait("deploy/web", "deploy/db", "--interrupt", command=command, within=100)
    assert statuses(run.finish(1))["Deployment/web"] == "failed"


def test_a_creation_window_opens_when_the_command_ends(ciwait, cluster, site):
    cluster.after(105, site.create, config_map("late"))
    command = upgrade(site, starts(), lasts=100)
    ciwait("cm/late", "--creation-timeout=10s", command=command, within=LONG).finish(0)


def test_a_cluster_that_cannot_be_read_beforehand_does_not_stop_the_command(ciwait, cluster, site):
    command = upgrade(site, starts(), lasts=5)
    cluster.faults.fail()
    assert ciwait(command=command).finish(4).deploy.exit_code == 0


def test_a_url_is_asked_only_once_the_command_has_ended(ciwait, cluster, site):
    asked_at = []
    cluster.app = lambda get: asked_at.append(cluster.timeline.now) or says()
    run = ciwait("http://shop.test/", command=upgrade(site, starts(), lasts=20)).finish(0)
    assert min(asked_at) >= run.deploy.ended_at


def test_a_lost_cluster_interrupts_nothing(ciwait, cluster, site):
    command = upgrade(site, starts(ready_after=None), lasts=400)
    cluster.after(5, cluster.faults.fail)
    run = ciwait("--interrupt", command=command, within=LONG).finish(4)
    assert (run.deploy.signals, run.deploy.exit_code) == ([], 0)
