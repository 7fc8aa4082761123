"""A release that is undone mid-wait fails, and one that is mended passes."""

import pytest

from tests.support.deploys import SET, V1, V2, blames, documents, owned_by, remarks
from tests.support.manifests import daemon_set, deployment, resource, stateful_set
from tests.support.virtual.commands import deploying
from tests.support.virtual.objects import merged
from tests.support.virtual.scripts import crashes, starts

CRASH = crashes(log="KeyError: DATABASE_URL")
RECREATE = {"strategy": {"type": "Recreate"}}


def release(site, build=deployment, *args, play=CRASH, **options):
    """Applies version 2 over a settled version 1, and gives that one's manifest."""
    site.settled(build, "web", *args, **options)
    site.cluster.sleep(600)
    site.apply(build("web", *args, image=V2, play=play, **options))
    return build("web", *args, play="settled", **options)


@pytest.mark.parametrize(
    ("gate", "build", "options"),
    [
        (["deploy/web"], deployment, {}),
        (["deploy/web"], deployment, {"spec": RECREATE}),
        (["deploy/web", f"--image={V2}"], deployment, {}),
        (["deploy/web", "--condition=Available"], deployment, {"spec": RECREATE}),
        (["--all"], deployment, {}),
        (SET, deployment, {}),
        (["sts/web"], stateful_set, {"replicas": 2}),
    ],
)
def test_it_fails_at_once_with_the_crash_and_the_image(ciwait, cluster, site, gate, build, options):
    before = release(site, build, **options)
    cluster.after(8, lambda: site.apply(before))
    run = blames(ciwait(*gate), 1, "rolled-back", "KeyError: DATABASE_URL", f"from {V2} to {V1}")
    assert run.seconds < 9


def test_a_daemon_set_whose_old_pods_are_gone_is_told_by_its_history(ciwait, cluster, site):
    def record(live, name):
        data = {"spec": {"template": live["spec"]["template"] | {"$patch": "replace"}}}
        labels = {"app": "web"}
        kind = "apps/v1", "ControllerRevision"
        site.create(resource(*kind, name, labels=labels, data=data, **owned_by(live)))

    record(site.settled(daemon_set), "first")
    cluster.sleep(600)
    record(site.apply(daemon_set("web", image=V2, play=CRASH)), "second")
    cluster.after(8, lambda: site.apply(daemon_set("web", play="settled")))
    blames(ciwait("ds/web"), 1, "rolled-back", V2)


def test_one_that_its_controller_never_saw_fails_too(ciwait, cluster, site):
    live = site.settled()
    changed = deployment("web", image=V2)["spec"]["template"]
    cluster.put(merged(live, {"metadata": {"generation": 2}, "spec": {"template": changed}}))
    cluster.after(8, lambda: site.apply(deployment("web", play="settled")))
    blames(ciwait("deploy/web"), 1, "rolled-back", V2)


def test_one_that_was_only_slow_fails_too(ciwait, cluster, site):
    before = release(site, play=starts(ready_after=100))
    cluster.after(8, lambda: site.apply(before))
    blames(ciwait("deploy/web"), 1, "rolled-back", V2)


@pytest.mark.parametrize("gate", [["deploy/web"], SET])
@pytest.mark.parametrize("after", [0.2, 8])
def test_a_fix_passes(ciwait, cluster, site, gate, after):
    release(site)
    cluster.after(after, lambda: site.apply(deployment("web", image="app:3", play=starts())))
    ciwait(*gate).finish(0)


def test_a_revert_of_a_release_that_has_long_been_broken_is_a_fix(ciwait, cluster, site):
    before = release(site)
    cluster.sleep(200)
    cluster.after(8, lambda: site.apply(before))
    assert "template changed" in remarks(ciwait("deploy/web").finish(0), "warnings")


def test_so_is_one_of_a_workload_that_is_scaled_to_zero(ciwait, cluster, site):
    site.apply(deployment("web", 0))
    cluster.sleep(600)
    site.apply(deployment("web", 0, image=V2))
    site.apply(deployment("db", play=starts(ready_after=20)))
    cluster.after(8, lambda: site.apply(deployment("web", 0)))
    ciwait("deploy/web", "deploy/db").finish(0)


def test_an_old_release_that_the_manifests_name_is_still_gated(ciwait, cluster, site):
    before = release(site)
    cluster.sleep(200)
    cluster.after(8, lambda: site.apply(before))
    run = ciwait("-f", "-", stdin=documents(deployment("web", image=V2)))
    blames(run, 1, "rolled-back")


@pytest.mark.parametrize(
    "flag", [f"--image={V1}", f"--jsonpath={{.spec.template.spec.containers[0].image}}={V1}"]
)
def test_a_wait_may_be_for_the_rollback(ciwait, cluster, site, flag):
    before = release(site)
    cluster.after(8, lambda: site.apply(before))
    ciwait("deploy/web", "--state=ready", flag).finish(0)


@pytest.mark.parametrize("gate", [[], ["deploy/web"]])
def test_a_command_may_roll_back_what_was_there_before_it(ciwait, site, gate):
    before = release(site)

    def undo():
        yield 3
        site.apply(before)

    ciwait(*gate, command=deploying(undo)).finish(0)


@pytest.mark.parametrize("gate", [[], ["deploy/web"]])
def test_but_not_its_own_release(ciwait, site, gate):
    site.settled()

    def try_and_undo():
        yield 3
        site.apply(deployment("web", image=V2, play=CRASH))
        yield 8
        site.apply(deployment("web", play="settled"))

    blames(ciwait(*gate, command=deploying(try_and_undo)), 1, "rolled-back", "KeyError")
