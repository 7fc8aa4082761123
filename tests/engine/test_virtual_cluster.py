"""The virtual cluster's own scripts and reads, each in a whole run. They double as examples."""

import pytest

from ciwait.kube.watch.feed import Feed
from tests.support import manifests
from tests.support.deploys import V2, blames
from tests.support.manifests import conditions, custom, daemon_set, deployment, job, stateful_set
from tests.support.virtual.scripts import cannot_pull, completes, crashes, starts


@pytest.mark.parametrize("build", [deployment, stateful_set, daemon_set])
def test_a_rollout_replaces_each_pod_in_turn(ciwait, cluster, site, build):
    cluster.nodes, count = 3, () if build is daemon_set else (3,)
    site.apply(build("web", *count, play="settled"))
    new = site.apply(build("web", *count, image=V2, play=starts(after=4, ready_after=6)))
    assert ciwait(f"{new['kind']}/web").finish(0).seconds == pytest.approx(30, abs=0.1)
    assert [pod["spec"]["containers"][0]["image"] for pod in cluster.stored("Pod")] == [V2] * 3


def test_a_crash_loop_follows_the_kubelets_back_off(ciwait, site):
    site.apply(deployment("web", play=crashes(after=2, code=7, log="no database")))
    run = blames(ciwait("deploy/web"), 1, "crash-loop", "code 7", "no database")
    assert run.seconds == pytest.approx(3 * 2 + 1 + 10, abs=0.1)


@pytest.mark.parametrize("fault", [crashes, cannot_pull])
def test_a_fault_can_heal(ciwait, cluster, site, fault):
    site.apply(deployment("web", play=fault(until=lambda: cluster.timeline.now > 5)))
    assert ciwait("deploy/web").finish(0).wait.warnings


def test_an_image_that_cannot_be_pulled(ciwait, site):
    site.apply(stateful_set("web", play=cannot_pull()))
    blames(ciwait("sts/web"), 1, "image-not-found")


def test_a_job_is_tried_again_after_a_pause(ciwait, site):
    site.apply(job("seed", spec={"backoffLimit": 2}, play=crashes(log="no table")))
    run = blames(ciwait("job/seed"), 1, "job-failed", "no table")
    assert run.seconds == pytest.approx(3 * 1 + 10 + 20, abs=0.1)


def test_a_log_is_followed(ciwait, site):
    site.apply(job("seed", play=completes(after=3, log=["one", "two"])))
    run = ciwait("job/seed", "--logs=follow").finish(0)
    assert [line for each in run.records for line in getattr(each, "lines", ())] == ["one", "two"]


def test_a_custom_kind_may_come_late(ciwait, cluster):
    widgets = manifests.crd("Widget", "example.com")
    cluster.at(5, cluster.install_crd, widgets)
    cluster.at(10, cluster.put, custom(widgets, "one", status=conditions(Ready=True)))
    assert ciwait("widget/one").finish(0).seconds == pytest.approx(10, abs=0.1)


def test_a_field_selector_is_honoured(ciwait, pods):
    pods.settle(pods.create("up"))
    pods.create("pending")
    run = ciwait("pods", "--field-selector=status.phase=Running").finish(0)
    feeds = [made.read for made in run.reads if isinstance(made.read, Feed)]
    assert feeds[0].query.fields == "status.phase=Running"
    ciwait("pods", "--field-selector=metadata.name!=up", "--timeout=0").finish(3)
