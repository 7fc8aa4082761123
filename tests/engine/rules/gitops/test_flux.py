"""Flux's objects, followed. The statuses are written after its API types, not by Flux."""

import pytest

from tests.support.deploys import V2, annotated, blames, vendor_kind
from tests.support.manifests import custom, deployment, job, stateful_set
from tests.support.pods import timestamp
from tests.support.virtual.objects import NAMESPACE
from tests.support.virtual.scripts import cannot_pull, completes, crashes, starts

OLD, NEW = "a" * 40, "b" * 40
CRASHES = crashes(log="no DATABASE_URL")
READY = {"type": "Ready", "status": "True"}
BUSY = {"type": "Ready", "status": "Unknown", "reason": "Progressing"}
LABELS = {"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": NAMESPACE}


def inventory(*ids):
    return {"entries": [{"id": f"{NAMESPACE}_{each}", "v": "v1"} for each in ids]}


@pytest.fixture
def kustomization(cluster):
    kind = vendor_kind(cluster, "Kustomization", "kustomize.toolkit.fluxcd.io")

    def put(applied, attempted=None, conditions=(READY,), ids=("api_apps_Deployment",), **spec):
        status = {
            "lastAppliedRevision": f"main@sha1:{applied}",
            "lastAttemptedRevision": f"main@sha1:{attempted or applied}",
            "conditions": list(conditions),
            "inventory": inventory("settings__ConfigMap", *ids),
        }
        cluster.put(custom(kind, "shop", spec=spec, status=status))

    return put


@pytest.fixture
def helm_release(cluster):
    kind = vendor_kind(cluster, "HelmRelease", "helm.toolkit.fluxcd.io")

    def put(deployed, attempted=None, summary=READY, **more):
        status = {
            "history": [{"version": 1, "status": "deployed", "chartVersion": deployed}],
            "lastAttemptedRevision": attempted or deployed,
            "conditions": [summary | {"lastTransitionTime": timestamp(cluster.time())}],
        }
        cluster.put(custom(kind, "shop", spec={}, status=status | more))

    return put


@pytest.mark.parametrize("arguments", [(), ("--revision", NEW)])
def test_ready_only_means_applied(ciwait, site, kustomization, arguments):
    site.apply(deployment("api", play=CRASHES))
    kustomization(NEW)
    run = ciwait("kustomization/shop", *arguments)
    blames(run, 1, "crash-loop", "Deployment/api", "no DATABASE_URL")


def test_it_passes_once_its_workloads_do(ciwait, site, kustomization):
    site.apply(deployment("api", play=starts(after=20)))
    kustomization(NEW, ids=("api_apps_Deployment", "cleaned-up_batch_Job"))
    assert ciwait("kustomization/shop").finish(0).seconds >= 20


def test_a_workload_that_is_missing_holds_it(ciwait, kustomization):
    kustomization(NEW)
    blames(ciwait("kustomization/shop", "--timeout=9s"), 3, "not-found", "Deployment/api")


def test_a_watch_that_lags_cannot_pass_the_old_version(ciwait, cluster, site, kustomization):
    site.apply(deployment("api", play="settled"))
    kustomization(OLD)
    run = ciwait.start("kustomization/shop", "--revision", NEW, "deploy/api")
    cluster.at(5, cluster.faults.freeze, "Deployment", "ReplicaSet", "Pod")
    cluster.at(6, site.apply, deployment("api", image=V2, play=starts(ready_after=None)))
    cluster.at(6, kustomization, NEW)
    cluster.sleep(30)
    assert run.code is None


@pytest.mark.parametrize(("checked", "code"), [(NEW, 1), (OLD, 3)])
def test_health_checks_say_which_revision_is_applied(ciwait, site, kustomization, checked, code):
    site.apply(deployment("api", play=CRASHES))
    message = f"Running health checks for revision main@sha1:{checked} with a timeout of 5m0s"
    kustomization(OLD, NEW, [BUSY, BUSY | {"type": "Healthy", "message": message}])
    ciwait("kustomization/shop", "--revision", NEW, "--timeout=50s").finish(code)


def test_a_revision_that_is_replaced_during_the_run(ciwait, cluster, site, kustomization):
    site.apply(deployment("api", play=starts(after=40)))
    kustomization(OLD)
    cluster.at(10, kustomization, NEW)
    run = ciwait("kustomization/shop", "--revision", OLD)
    assert blames(run, 3, "version-not-arrived", "replaced during the run").seconds < 11


def test_a_kubeconfig_means_another_cluster(ciwait, kustomization):
    kustomization(NEW, kubeConfig={"secretRef": {"name": "prod"}})
    assert "in another cluster" in ciwait("kustomization/shop").finish(0).log


@pytest.mark.parametrize("listed", [True, False])
def test_a_helm_release_by_inventory_or_labels(ciwait, site, kustomization, helm_release, listed):
    site.apply(deployment("api", labels=None if listed else LABELS, play=CRASHES))
    helm_release("2.0.0", **({"inventory": inventory("api_apps_Deployment")} if listed else {}))
    kustomization(NEW, ids=["shop_helm.toolkit.fluxcd.io_HelmRelease"])
    blames(ciwait("kustomization/shop", "--revision", NEW), 1, "crash-loop", "no DATABASE_URL")


def test_an_upgrade_is_judged_by_its_own_pods_only(ciwait, cluster, site, helm_release):
    site.apply(deployment("api", labels=LABELS, play=CRASHES))
    cluster.sleep(5)
    helm_release("1.0.0", "2.0.0", BUSY)
    cluster.at(100, site.apply, deployment("api", labels=LABELS, image=V2, play=cannot_pull()))
    run = ciwait("helmrelease/shop", "--revision=2.0.0", within=150).finish(1)
    blames(run, 1, "image-not-found", "Deployment/api")


def helm_hook(name, release, stage, play):
    labels = {"app.kubernetes.io/instance": release}
    return job(name, labels=labels, play=play, **annotated({"helm.sh/hook": stage}))


def test_a_helm_hook_fails_it_once_flux_gives_up(ciwait, cluster, site, helm_release):
    helm_release("1.0.0", "2.0.0", BUSY)
    site.apply(helm_hook("theirs", "other", "pre-upgrade", crashes(code=9, log="not ours")))
    site.apply(helm_hook("migrate", "shop", "pre-upgrade", crashes(log="no table orders")))
    began = timestamp(cluster.time())
    history = [{"version": 2, "status": "failed", "chartVersion": "2.0.0", "lastDeployed": began}]
    gave_up = [READY | {"status": "False"}, READY | {"type": "Stalled"}]
    cluster.at(20, helm_release, "1.0.0", "2.0.0", history=history, conditions=gave_up)
    run = ciwait("helmrelease/shop", "--revision=2.0.0")
    blames(run, 1, "job-failed", "the pre-upgrade hook Job/migrate", "no table orders")
    assert run.seconds >= 20
    assert "not ours" not in run.log


def test_a_helm_hook_that_is_running_may_be_the_cure(ciwait, cluster, site, helm_release):
    helm_release("1.0.0", "2.0.0", BUSY)
    until_migrated = crashes(until=lambda: cluster.timeline.now > 90)
    site.apply(deployment("api", labels=LABELS, play=until_migrated))
    site.apply(helm_hook("migrate", "shop", "post-upgrade", completes(after=90)))
    cluster.at(91, helm_release, "2.0.0")
    ciwait("helmrelease/shop", "--revision=2.0.0", within=300).finish(0)


def test_what_no_sync_would_finish_does_not_hold_it(ciwait, site, kustomization):
    on_delete = {"updateStrategy": {"type": "OnDelete"}}
    site.apply(stateful_set("vault", spec=on_delete, play="settled"))
    site.apply(stateful_set("vault", spec=on_delete, image=V2, play="settled"))
    site.apply(job("restore", spec={"suspend": True}))
    kustomization(NEW, ids=("vault_apps_StatefulSet", "restore_batch_Job"))
    log = ciwait("kustomization/shop").finish(0).log
    assert "with OnDelete, delete vault-0" in log
    assert "suspended: Job/restore" in log


def test_a_name_that_no_label_can_hold(ciwait, cluster):
    kind = vendor_kind(cluster, "HelmRelease", "helm.toolkit.fluxcd.io")
    cluster.put(custom(kind, "x" * 64, status={"conditions": [READY]}))
    ciwait(f"helmrelease/{'x' * 64}").finish(0)
