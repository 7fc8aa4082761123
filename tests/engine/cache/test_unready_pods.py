"""A custom resource's pods, in a namespace with too many to read them all."""

import pytest

from ciwait.cache import snapshot, unready_pods
from ciwait.kube.client import UNREADY_POD_NAMES
from ciwait.kube.feed import Feed
from ciwait.model.errors import ApiError
from tests.support.deploys import blames, owned_by, target
from tests.support.manifests import conditions, crd, custom, deployment, pod, stateful_set
from tests.support.virtual.scripts import crashes


@pytest.fixture
def widget(monkeypatch, cluster, site):
    monkeypatch.setattr(snapshot, "_FEW_PODS", 5)
    monkeypatch.setattr(unready_pods, "_MOST_BY_NAME", 4)
    site.apply(deployment("well", 6, play="settled"))
    site.apply(stateful_set("stuck", 6, spec={"podManagementPolicy": "Parallel"}))
    definition = cluster.install_crd(crd())
    return site.create(custom(definition, "one", status=conditions(Ready=False)))


def crashing(build, widget, name="db"):
    return build(name, play=crashes(after=2, code=7), **owned_by(widget))


def pods_read(run):
    feeds = (made.read for made in run.reads if isinstance(made.read, Feed))
    return {feed.query.name for feed in feeds if feed.query.kind.name == "Pod"} - {""}


def reads_them_all(run):
    feeds = [made.read for made in run.reads if isinstance(made.read, Feed)]
    return any(f.query.kind.name == "Pod" and not f.query.name and f.most is None for f in feeds)


@pytest.mark.parametrize("build", [pod, stateful_set, deployment])
def test_its_crash_is_red_early_and_one_unready_neighbour_is_read(
    ciwait, cluster, site, widget, build
):
    cluster.at(10, site.apply, crashing(build, widget))
    run = blames(ciwait(target(widget), within=120), 1, "crash-loop", "7")
    assert {name for name in pods_read(run) if not name.startswith("db")} == {"stuck-0"}
    assert not reads_them_all(run)


def test_pods_with_like_names_may_have_different_owners(ciwait, cluster, site, widget):
    site.apply(pod("db-1"))
    site.apply(crashing(pod, widget, "db-2"))
    blames(ciwait(target(widget), within=120), 1, "crash-loop", "db-2")


def test_with_many_to_look_at_all_are_read(ciwait, site, widget):
    for name in "abcd":
        site.apply(pod(name))
    site.apply(crashing(pod, widget))
    assert reads_them_all(blames(ciwait(target(widget), within=120), 1, "crash-loop"))


def test_without_tables_all_are_read(ciwait, cluster, site, widget):
    cluster.faults.fail(UNREADY_POD_NAMES.name, error=ApiError(406, "not acceptable"))
    site.apply(crashing(pod, widget))
    assert reads_them_all(blames(ciwait(target(widget), within=120), 1, "crash-loop"))
