"""Deadlines, creation windows and the limit on inactivity."""

import pytest

from tests.support.deploys import (
    annotated,
    blames,
    failure,
    settled,
    started,
)
from tests.support.manifests import deployment

MODES = [("--mode=watch",), ("--mode=poll",)]


def test_a_stability_period_is_not_a_lack_of_activity(ciwait, site, pods):
    pods.ready(site.launch(deployment("web")))
    ciwait("deploy/web", "--stable-for=3s", "--no-activity-timeout=2s").finish(0)


def test_no_activity_is_counted_from_the_last_change_or_event(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = started(ciwait, "deploy/web", "--no-activity-timeout=3s")
    for _ in range(8):
        pods.event(pod, "Pulling", "Pulling image", type="Normal")
        run.keeps_waiting(0.5)
    blames(run, 3, "no-activity")


@pytest.mark.parametrize("mode", MODES)
def test_waits_share_one_clock(ciwait, pods):
    names = [f"pod/{pods.create(name)['metadata']['name']}" for name in "abcde"]
    run = ciwait(*names, "--timeout=2s").finish(3)
    assert [wait["status"] for wait in run.report["waits"]] == ["timed-out"] * 5
    assert 2 <= run.report["duration"] < 10


@pytest.mark.parametrize("mode", MODES)
def test_a_selector_that_never_matches_is_named_with_its_namespace(ciwait, pods, namespace):
    settled(pods, "other")
    run = ciwait("pods", "-l", "app=web", "--creation-timeout=1s").finish(3)
    assert "app=web" in failure(run)
    assert namespace in failure(run)


def test_a_live_annotation_may_lengthen_the_timeout(ciwait, site):
    pod = site.launch(deployment("web", **annotated({"ciwait/timeout": "5m"})))
    run = ciwait.start("deploy/web", "--timeout=1s")
    run.keeps_waiting(2)
    site.pods.ready(pod)
    run.finish(0)


@pytest.mark.parametrize("target", ["deploy/web", "--all"])
def test_a_live_annotation_beats_a_flag(ciwait, site, target):
    site.create(deployment("web", **annotated({"ciwait/timeout": "1s"})))
    ciwait.start(target, "--timeout=10m").finish(3, timeout=20)
