"""Waiting for a named image."""

import pytest

from tests.support.deploys import (
    ONCE,
    SET,
    V2,
    WAITING,
    documents,
    started,
    statuses,
)
from tests.support.manifests import container, deployment, job


@pytest.mark.parametrize("v1", ["healthy", "crashing", "misnamed"])
def test_gitops_applies_the_named_image_later(ciwait, site, pods, v1):
    old = site.launch(deployment("web"))
    run = ciwait.start("deploy/web", "--image=app:2", "--failures-allowed=0")
    run.wait_for(WAITING)
    {
        "healthy": lambda: pods.settle(old),
        "crashing": lambda: site.crash(old, 2),
        "misnamed": lambda: pods.hold(old, "InvalidImageName", "cannot parse"),
    }[v1]()
    run.keeps_waiting(0.7)
    new = site.launch(deployment("web", image=V2))
    run.keeps_waiting(0.7)
    pods.ready(new)
    run.finish(0)


def test_an_image_matches_by_whole_parts(ciwait, site):
    digest = "sha256:" + "ab" * 32
    images = "registry.example:5000/shop/api:1.2", f"proxy@{digest}"
    site.settled(containers=[container(image=images[0]), container("proxy", images[1])])
    good = [images[0], "shop/api:1.2", ":1.2", f"@{digest}"]
    bad = [
        "shop/api:1",
        "hop/api:1.2",
        ":1",
        ":5000",
        "other.example/shop/api:1.2",
        "proxy:1.2",
    ]
    waits = [{"name": each, "resource": "deploy/web", "image": each} for each in good + bad]
    run = ciwait(ONCE, waits=waits).finish(3)
    assert [name for name, status in statuses(run).items() if status == "passed"] == good


def test_an_image_on_a_set_of_pods_is_not_met_by_the_old_ones(ciwait, site):
    site.settled()
    run = ciwait.start(*SET, "--image=:2")
    run.wait_for(WAITING)
    run.keeps_waiting(0.5)
    site.apply(deployment("web", image=V2, play="ready"))
    run.finish(0)


def test_the_last_releases_failed_job_does_not_fail_a_wait_for_the_next(ciwait, site):
    old = site.create(job("web", play="fail"))
    site.until_reason(old, "BackoffLimitExceeded")
    run = ciwait.start("job/web", "--image=:2")
    run.wait_for(WAITING)
    site.cluster.delete(old)
    run.keeps_waiting(0.5)
    site.create(job("web", image=V2, play="succeed"))
    run.finish(0)


def test_a_job_of_the_old_image_may_be_replaced(ciwait, cluster, site):
    old = site.create(job("seed", spec={"ttlSecondsAfterFinished": 600}))
    run = started(ciwait, "job/seed", f"--image={V2}")
    cluster.delete(old)
    run.wait_for("not found")
    site.create(job("seed", image=V2, play="succeed"))
    run.finish(0)


@pytest.mark.parametrize(
    ("flag", "listed", "meant"),
    [
        ("a/server:abc", "a/server:abc", ["a"]),
        (":abc", "a/server:abc", ["a"]),
        ("a/server:abc", "a/server:old", ["a"]),
        ("a/server:abc", "server", ["a"]),
        (":abc", "a/server:old", ["a", "b"]),
    ],
)
def test_an_image_flag_is_for_the_manifests_most_like_it(ciwait, site, flag, listed, meant):
    for name in "ab":
        site.settled(deployment, name, image=f"{name}/server:1.25")
    manifests = documents(deployment("a", image=listed), deployment("b", image="b/server:1.25"))
    run = ciwait("-f", "-", f"--image={flag}", ONCE, stdin=manifests).finish(3)
    assert [name[-1] for name, status in statuses(run).items() if status != "passed"] == meant
