"""Custom resources whose verdict takes time."""

import pytest

from tests.support import manifests
from tests.support.deploys import ONCE, WAITING, blames, documents, owned_by, target, vendor_kind
from tests.support.manifests import conditions, config_map, custom, deployment
from tests.support.pods import timestamp
from tests.support.virtual.commands import deploying

OLD, NEW = "a1" * 20, "b2" * 20


@pytest.fixture
def widgets(cluster):
    return cluster.install_crd(manifests.crd())


@pytest.fixture
def widget(site, widgets):
    return site.create(custom(widgets, "one", spec={"size": 1}))


def test_an_operators_failed_attempt_does_not_fail_its_object(ciwait, site, widget):
    site.cluster.patch_status(widget, conditions(Ready=False))
    run = ciwait.start(target(widget))
    run.wait_for(WAITING)
    attempt = site.create(manifests.job("backup", play="fail", **owned_by(widget)))
    site.until_reason(attempt, "BackoffLimitExceeded")
    run.keeps_waiting()
    site.cluster.patch_status(widget, conditions(Ready=True))
    run.finish(0)


@pytest.mark.parametrize("old", ["Ready", "Stalled"])
def test_flux_must_apply_the_named_revision(ciwait, site, cluster, old):
    kind = vendor_kind(cluster, "Kustomization", "kustomize.toolkit.fluxcd.io")
    before = {"lastAppliedRevision": f"main@sha1:{OLD}", "observedGeneration": 1}
    app = site.create(custom(kind, "shop", status=conditions(**{old: True}) | before))
    run = ciwait.start(target(app), f"--revision={NEW[:7]}")
    run.wait_for(WAITING)
    run.keeps_waiting(0.5)
    cluster.patch_status(app, conditions(Ready=True) | {"lastAppliedRevision": f"main@sha1:{NEW}"})
    run.finish(0)


@pytest.mark.parametrize(
    ("left_over", "end", "code"), [("Succeeded", "Failed", 1), ("Failed", "Succeeded", 0)]
)
def test_a_canarys_left_over_phase_does_not_count(ciwait, site, left_over, end, code):
    kind = vendor_kind(site.cluster, "Canary", "flagger.app")
    site.settled()
    spec = {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
    status = {"phase": left_over, "lastTransitionTime": "2020-01-01T00:00:00Z"}
    canary = site.create(custom(kind, "web", spec=spec, status=status))
    run = ciwait.start(target(canary))
    run.wait_for(WAITING)
    run.keeps_waiting(0.5)
    site.cluster.patch_status(
        canary, {"phase": "Progressing", "lastTransitionTime": timestamp(site.cluster.time())}
    )
    run.wait_for("Progressing")
    site.cluster.patch_status(
        canary, {"phase": end, "lastTransitionTime": timestamp(site.cluster.time())}
    )
    run.finish(code)


def test_a_policy_that_nothing_reports_on_passes_and_an_invalid_one_waits(ciwait, site):
    definition = vendor_kind(site.cluster, "CiliumNetworkPolicy", "cilium.io")
    policy = site.create(custom(definition, "web"))
    ciwait("-f-", stdin=documents(policy)).finish(0)
    site.cluster.patch_status(policy, conditions(Valid=False))
    assert "Valid=False" in ciwait(target(policy), ONCE).finish(3).log


def test_no_status_yet_waits_for_one(ciwait, cluster, widget):
    blames(ciwait(target(widget), ONCE), 3, "no-status", "state: exists")
    run = ciwait.start(target(widget))
    run.wait_for(WAITING)
    cluster.patch_status(widget, conditions(Ready=False))
    run.wait_for("Ready=False")
    run.keeps_waiting(0.5)
    cluster.patch_status(widget, conditions(Ready=True))
    run.finish(0)


@pytest.mark.parametrize("what", ["Deployment", "ConfigMap"])
def test_flaggers_interval_counts_from_the_change(ciwait, cluster, site, what):
    spec = {"targetRef": {"kind": "Deployment", "name": "web"}}
    status = {"phase": "Succeeded", "trackedConfigs": {"configmap/web": "1"}}
    kind = vendor_kind(cluster, "Canary", "flagger.app")
    canary = site.create(custom(kind, "web", spec=spec, status=status))
    cluster.at(140, cluster.patch_status, canary, {"phase": "Progressing"})
    cluster.at(170, cluster.patch_status, canary, {"phase": "Failed"})

    def steps():
        yield 90
        site.apply(deployment("web", 0) if what == "Deployment" else config_map("web"))

    blames(ciwait(command=deploying(steps), within=180), 1, "resource-failed", "Canary")


def test_a_rollouts_status_that_was_only_restamped_does_not_count(ciwait, cluster, site):
    status = {"phase": "Healthy", "currentPodHash": "old", "updatedReplicas": 5}
    kind = vendor_kind(cluster, "Rollout", "argoproj.io")
    rollout = site.create(custom(kind, "web", spec={"replicas": 2}, status=status))
    cluster.at(9, cluster.patch_status, rollout, {"currentPodHash": "new", "updatedReplicas": 2})
    assert round(ciwait(target(rollout)).finish(0).seconds) == 9


def test_a_subscription_waits_until_its_operator_runs(ciwait, cluster, site):
    group, installed = "operators.coreos.com", {"state": "AtLatestKnown", "installedCSV": "db.v1"}
    kind = vendor_kind(cluster, "ClusterServiceVersion", group)
    csv = site.create(custom(kind, "db.v1", status={"phase": "Installing"}))
    wanted = site.create(
        custom(vendor_kind(cluster, "Subscription", group), "db", status=installed)
    )
    cluster.at(9, cluster.patch_status, csv, {"phase": "Succeeded"})
    assert round(ciwait(target(wanted)).finish(0).seconds) == 9
