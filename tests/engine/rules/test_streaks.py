"""How soon a container's deaths fail a wait, by what it dies of."""

import pytest

from ciwait.logs.crashed_run import CrashedRunRead
from tests.support.deploys import blames, everything, started
from tests.support.manifests import container, deployment
from tests.support.virtual.scripts import crashes

NO_MODULE = "ModuleNotFoundError: No module named 'flask'"
REFUSED = "dial tcp 10.0.0.7:5432: connect: connection refused"
SECOND, THIRD, FOURTH, FIFTH = (pytest.approx(at, abs=0.2) for at in (3, 14, 35, 76))
MOUNT = {"volumeMounts": [{"name": "code", "mountPath": "/code"}]}
CODE = [{"name": "code", "emptyDir": {}}]


def log_reads(run):
    return [made for made in run.reads if isinstance(made.read, CrashedRunRead)]


@pytest.mark.parametrize(
    ("death", "flags", "expected"),
    [
        ({"log": NO_MODULE}, (), SECOND),
        ({"log": "sh: serve: not found", "code": 127}, (), SECOND),
        ({"log": "lock: not found"}, (), THIRD),
        ({"log": "no luck", "code": 127}, (), THIRD),
        ({"log": NO_MODULE}, ("--fail-mode=immediate",), SECOND),
        ({"log": NO_MODULE}, ("--failures-allowed=3",), FOURTH),
        ({"log": NO_MODULE, "code": 137}, (), THIRD),
        ({"log": "KeyError: 'URL'"}, (), THIRD),
        ({"log": []}, (), FOURTH),
        ({"reason": "OOMKilled", "code": 137}, (), THIRD),
        ({"log": REFUSED}, (), FIFTH),
        ({"log": [REFUSED, NO_MODULE]}, (), FIFTH),
        ({"log": REFUSED}, ("--failures-allowed=3",), FOURTH),
        ({"log": REFUSED}, ("--fail-mode=immediate",), FOURTH),
    ],
)
def test_the_log_decides_unless_a_key_does(ciwait, site, death, flags, expected):
    site.apply(deployment("web", play=crashes(**death)))
    assert ciwait("deploy/web", *flags, within=99).finish(1).seconds == expected


def test_what_needs_a_new_image_is_not_put_off(ciwait, site):
    site.apply(deployment("web", play=crashes(log=NO_MODULE)))
    site.apply(deployment("db"))
    run = blames(ciwait("deploy/web", "deploy/db"), 1, "crash-loop", "flask", "library is missing")
    assert run.seconds == SECOND


@pytest.mark.parametrize(
    ("pod", "expected"),
    [
        ({"containers": [container(**MOUNT), container("sync", **MOUNT)]}, FOURTH),
        ({"containers": [container(**MOUNT), container("proxy")]}, SECOND),
        ({"volumes": [{"name": "code", "persistentVolumeClaim": {"claimName": "code"}}]}, FOURTH),
    ],
)
def test_files_may_still_be_on_their_way(ciwait, site, pod, expected):
    site.apply(deployment("web", play=crashes(log=NO_MODULE), **{"volumes": CODE} | pod))
    assert ciwait("deploy/web").finish(1).seconds == expected


@pytest.mark.parametrize(("log", "back_at"), [(REFUSED, 60), ([], 20), (NO_MODULE, 1)])
@pytest.mark.parametrize("delay", [0, 8])
def test_an_app_that_comes_up_in_time_passes(ciwait, cluster, site, log, back_at, delay):
    cluster.faults.delay("logs", by=delay)
    site.apply(
        deployment("web", play=crashes(log=log, until=lambda: cluster.timeline.now > back_at))
    )
    ciwait("deploy/web", within=160).finish(0)


def test_the_progress_line_counts_the_failures(ciwait, site):
    site.apply(deployment("web", play=crashes(log="no luck")))
    assert "; failure 2 of 4" in ciwait("deploy/web").finish(1).log


def test_restarts_of_a_month_ago_do_not_count(ciwait, cluster, site, pods):
    pod, month = site.launch(deployment("web")), 30 * 86400
    site.crash(pod, 3, age=month)
    pods.start(pod, ready=True, age=month)
    run = started(ciwait, "deploy/web", "--stable-for=20s")
    pods.crash(pod)
    run.wait_for("failure 1 of 4")
    pods.ready(pod)
    run.finish(0)


@pytest.mark.parametrize(("last", "code"), [("ready", 0), ("crash", 1)])
def test_a_short_back_off_still_gets_30_seconds(ciwait, cluster, site, pods, last, code):
    pod = site.launch(deployment("web"))
    for at in (1, 2, 4, 8, 16):
        cluster.at(at, pods.crash, pod)
    cluster.at(32, getattr(pods, last), pod)
    run = ciwait("deploy/web").finish(code)
    assert run.seconds >= 32
    assert "failure 5, but all within 30s" in run.log


def test_a_log_that_never_comes_holds_the_verdict_for_five_seconds(ciwait, cluster, site):
    cluster.faults.delay("logs", by=999)
    site.apply(deployment("web", play=crashes(log=NO_MODULE)))
    assert ciwait("deploy/web").finish(1).wait.ended == pytest.approx(40, abs=0.2)


def test_logs_that_an_expired_token_hides_get_the_benefit_of_the_doubt(ciwait, cluster, site):
    cluster.after(0.5, cluster.faults.expire_token)
    site.apply(
        deployment("web", play=crashes(log=REFUSED, until=lambda: cluster.timeline.now > 60))
    )
    ciwait("deploy/web", within=160).finish(0)


def test_a_log_that_is_denied_is_asked_for_once(ciwait, cluster, site):
    cluster.faults.deny("logs")
    site.apply(deployment("web", play=crashes(log=NO_MODULE)))
    run = ciwait("deploy/web").finish(1)
    assert (run.seconds, len(log_reads(run))) == (FOURTH, 1)


@pytest.mark.parametrize(("logs", "expected"), [("none", FOURTH), ({"regex": "WARN"}, SECOND)])
def test_a_log_that_is_filtered_stays_unseen(ciwait, site, logs, expected):
    site.apply(deployment("web", play=crashes(log=NO_MODULE)))
    run = ciwait(waits=[{"resource": "deploy/web", "logs": logs}]).finish(1)
    assert run.seconds == expected
    assert "flask" not in everything(run)
    assert bool(log_reads(run)) == (logs != "none")


def test_three_pods_are_read_for_all_that_die_alike(ciwait, site):
    site.apply(deployment("web", 8, play=crashes(log=REFUSED)))
    run = ciwait("deploy/web", within=99).finish(1)
    assert (run.seconds, len(log_reads(run))) == (FIFTH, 3 * 5)
