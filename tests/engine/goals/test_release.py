"""`--release`: a revision, its objects and its hooks."""

import base64
import gzip

import pytest

from ciwait.model.errors import ApiError
from tests.support.deploys import V2, annotated, blames, everything, remarks, statuses
from tests.support.helm_records import SECRET_VALUE, hook, record, stored
from tests.support.manifests import config_map, deployment, job, resource
from tests.support.virtual.commands import deploying
from tests.support.virtual.scripts import completes, crashes, starts

SHOP = "--release=shop"
HEALTHY = deployment("web", play="settled")
LOG = "no column price"
LONG = 400


def broken(log=LOG, **options):
    return deployment("web", image=V2, play=crashes(log=log), **options)


def deploy(site, number, *objects, **options):
    for obj in objects:
        site.apply(obj)
    site.apply(record(number, "deployed", *objects, **options))


def test_the_newest_revision_is_the_highest_number_and_names_the_template(ciwait, site):
    deploy(site, 9, HEALTHY)
    deploy(site, 10, broken(), config_map("settings"))
    run = blames(ciwait(SHOP, within=LONG), 1, "crash-loop", LOG, "shop/templates/web.yaml")
    assert statuses(run) == {
        "Release/shop": "passed",
        "Deployment/web": "failed",
        "ConfigMap/settings": "passed",
    }


def test_a_pending_revision_waits_though_the_old_objects_are_healthy(ciwait, site):
    deploy(site, 1, HEALTHY)
    site.apply(record(2, "pending-upgrade", broken()))
    run = ciwait.start(SHOP)
    run.keeps_waiting(100)
    deploy(site, 2, broken())
    blames(run.finish(timeout=LONG), 1, "crash-loop", LOG)


def test_a_revision_that_stays_pending_times_out(ciwait, site):
    site.apply(record(1, "pending-install", HEALTHY))
    blames(ciwait(SHOP, "--timeout=10s"), 3, "release-pending", "helm", "history shop")


def test_a_failed_hook_leads_with_its_log_though_the_old_version_is_live(ciwait, cluster, site):
    deploy(site, 1, HEALTHY)
    migrate = job("migrate", play=crashes(log=LOG))
    site.apply(record(2, "failed", broken(), hooks=[hook(migrate, "Failed")]))
    site.apply(migrate)
    cluster.sleep(5)
    cluster.faults.delay("Pod", by=3)
    run = blames(ciwait(SHOP), 1, "job-failed", LOG, "shop/templates/migrate.yaml")
    assert run.log.index("error[job-failed]") < run.log.index("error[release-failed]")
    assert "Deployment/web" not in run.waits
    assert "--skip" not in run.log
    assert SECRET_VALUE not in everything(run)


def test_a_failed_hook_is_reported_though_it_cannot_be_read_again(ciwait, cluster, site):
    migrate = job("migrate", play=crashes(after=5, log=LOG))
    site.apply(record(1, "pending-install", HEALTHY, hooks=[hook(migrate, "Running")]))
    site.apply(migrate)
    cluster.after(2, cluster.faults.fail, "Job", error=ApiError(500, "etcd is slow"))
    cluster.after(6, site.apply, record(1, "failed", HEALTHY, hooks=[hook(migrate, "Failed")]))
    run = ciwait(SHOP).finish(1)
    assert (statuses(run)["Job/migrate"], LOG in run.junit) == ("failed", True)


def test_a_hook_that_fails_during_a_short_outage_still_has_its_log(ciwait, cluster, site):
    migrate = job("migrate", play=crashes(after=5, log=LOG))
    site.apply(record(1, "pending-install", HEALTHY, hooks=[hook(migrate, "Running")]))
    site.apply(migrate)
    cluster.after(2, cluster.faults.fail, "Job", "Pod")
    cluster.after(6, site.apply, record(1, "failed", HEALTHY, hooks=[hook(migrate, "Failed")]))
    cluster.after(15, cluster.faults.heal)
    blames(ciwait(SHOP), 1, "job-failed", LOG)


def test_hooks_that_are_gone_have_their_recorded_results(ciwait, site):
    hooks = [hook(job("seed"), "Succeeded"), hook(job("migrate"), "Failed"), hook(job("late"), "")]
    site.apply(record(1, "failed", HEALTHY, hooks=hooks))
    run = blames(ciwait(SHOP), 1, "job-failed", "ciwait run")
    assert statuses(run) == {
        "Release/shop": "failed",
        "Job/seed": "passed",
        "Job/migrate": "failed",
    }
    assert "result unknown" not in run.log


def test_the_previous_releases_failed_hook_does_not_count(ciwait, cluster, site):
    old = site.apply(job("migrate", play=crashes()))
    cluster.sleep(30)
    migrate = job("migrate", play=completes())
    site.apply(record(3, "pending-upgrade", HEALTHY, hooks=[hook(migrate, "Running")]))
    run = ciwait.start(SHOP)
    run.keeps_waiting(10)
    cluster.delete(old)
    deploy(site, 3, HEALTHY, hooks=[hook(migrate, "Succeeded")])
    assert statuses(run.finish(0))["Job/migrate"] == "passed"


def test_a_failed_helm_test_is_no_part_of_the_deploy(ciwait, site):
    deploy(site, 1, HEALTHY, hooks=[hook(job("smoke"), "Failed", "test")])
    assert "Job/smoke" not in ciwait(SHOP).finish(0).waits


def test_what_made_helm_give_up_is_explained(ciwait, site):
    site.lack_room(site.launch(deployment("web")))
    site.apply(record(1, "failed", deployment("web")))
    blames(ciwait(SHOP), 1, "unschedulable", "Insufficient cpu")


def test_a_rollback_gets_a_warning_and_its_copied_hooks_do_not_count(ciwait, site):
    site.apply(record(2, "superseded", broken()))
    deploy(site, 3, HEALTHY, description="Rollback to 1", hooks=[hook(job("migrate"), "Failed")])
    assert "a rollback to 1" in remarks(ciwait(SHOP).finish(0), "warnings")
    blames(ciwait(waits=[{"release": "shop", "revision": 2}]), 1, "rolled-back", "revision 3")


def test_a_revision_that_is_insisted_on_is_waited_for(ciwait, cluster, site):
    deploy(site, 1, HEALTHY)
    cluster.after(100, deploy, site, 2, HEALTHY)
    assert ciwait(SHOP, "--revision=2", within=LONG).finish(0).seconds > 100


def test_a_rollback_during_the_wait_fails_it(ciwait, cluster, site):
    deploy(site, 2, deployment("web", image=V2, play=starts(ready_after=None)))
    cluster.after(10, deploy, site, 3, HEALTHY, description="Rollback to 1")
    assert statuses(ciwait(SHOP).finish(1))["Release/shop"] == "failed"


def test_a_fix_during_the_wait_passes_without_what_it_drops(ciwait, cluster, site):
    stuck = deployment("old", play=starts(ready_after=None))
    deploy(site, 1, stuck)
    cluster.after(10, deploy, site, 2, HEALTHY)
    cluster.after(11, cluster.delete, cluster.find(cluster.path(stuck, site.namespace)))
    assert statuses(ciwait(SHOP).finish(0))["Deployment/old"] == "skipped"


def test_keys_skips_and_annotations_reach_the_objects(ciwait, site):
    aside = job("seed", play=crashes(), **annotated({"ciwait/blocking": "false"}))
    deploy(site, 1, HEALTHY, aside, deployment("db", play=crashes()), config_map("settings"))
    ciwait(SHOP, "--skip=deploy/db").finish(0)
    run = ciwait(SHOP, "--skip=deploy/db", f"--image={V2}", "--timeout=5s").finish(3)
    assert statuses(run)["Deployment/web"] == "timed-out"


def test_the_releases_secrets_are_masked_in_logs(ciwait, site):
    secret = resource("v1", "Secret", "db", stringData={"password": SECRET_VALUE})
    deploy(site, 1, secret, broken(f"cannot log in with {SECRET_VALUE}"))
    run = blames(ciwait(SHOP, within=LONG), 1, "crash-loop", "cannot log in with")
    assert SECRET_VALUE not in everything(run)


def test_a_record_in_a_config_map_needs_no_access_to_secrets(ciwait, cluster, site):
    site.apply(HEALTHY)
    secret = record(1, "deployed", HEALTHY)
    data = {"release": base64.b64decode(secret["data"]["release"]).decode()}
    site.apply(secret | {"kind": "ConfigMap", "data": data})
    cluster.faults.deny("Secret")
    assert "Deployment/web" in ciwait(SHOP).finish(0).waits


def test_a_missing_or_denied_record_names_the_alternative(ciwait, cluster):
    blames(ciwait(SHOP, within=LONG), 3, "not-found", "no record", "ciwait run")
    cluster.faults.deny("Secret")
    blames(ciwait(SHOP), 4, "forbidden", "ciwait run")


@pytest.mark.parametrize(
    ("pack", "said"),
    [
        (lambda: SECRET_VALUE.encode(), "is corrupt"),
        (lambda: gzip.compress(b'{"version": 1}')[:-12], "is corrupt"),
        (lambda: b"[" * 100_000, "is corrupt"),
        (lambda: b'{"version": 1, "info": {"status": []}}', "is not a Helm release"),
        (lambda: gzip.compress(bytes(65 * 2**20), 1), "more than 64 MiB"),
    ],
)
def test_an_unreadable_record_is_never_quoted(ciwait, site, pack, said):
    site.apply(stored(1, pack()))
    run = blames(ciwait(SHOP), 4, "release-unreadable", said, "ciwait run")
    assert SECRET_VALUE not in everything(run)


@pytest.mark.parametrize(
    "metadata",
    [f"{{name: [{SECRET_VALUE}", f"{{name: a, annotations: {{ciwait/timeout: {SECRET_VALUE}}}}}"],
)
def test_an_error_in_the_manifest_names_only_the_template(ciwait, site, metadata):
    text = f"---\n# Source: shop/templates/a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {metadata}"
    site.apply(record(1, "deployed", manifest=text))
    run = ciwait(SHOP).finish(2)
    assert "shop/templates/a.yaml" in run.log
    assert SECRET_VALUE not in everything(run)


def test_what_helm_accepts_is_accepted(ciwait, site):
    site.apply(config_map("a"))
    text = """---
# Source: shop/templates/empty.yaml
# Nothing is enabled.
---
# Source: shop/templates/list.yaml
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: one, b: two}}
"""
    site.apply(record(1, "deployed", manifest=text))
    assert list(ciwait(SHOP).finish(0).waits) == ["Release/shop", "ConfigMap/a"]


@pytest.mark.parametrize("is_broken", [False, True])
def test_under_run_it_gates_the_revision_that_the_command_makes(ciwait, site, is_broken):
    of_shop = annotated({"meta.helm.sh/release-name": "shop"})
    web = broken(**of_shop) if is_broken else deployment("web", play=starts(), **of_shop)
    site.apply(record(1, "failed"))

    def steps():
        site.apply(record(2, "pending-upgrade", web))
        site.apply(web)
        yield 200
        deploy(site, 2, web, config_map("settings"))

    run = ciwait(SHOP, "--interrupt", command=deploying(steps), within=LONG).finish(int(is_broken))
    assert run.deploy.signals == (["SIGTERM"] if is_broken else [])
    assert is_broken or len(run.waits) == 4


def test_under_run_its_secrets_are_masked_though_the_command_fails(ciwait, site):
    secret = resource("v1", "Secret", "db", stringData={"dsn": SECRET_VALUE})
    web = broken(f"cannot use {SECRET_VALUE}", **annotated({"meta.helm.sh/release-name": "shop"}))

    def steps():
        site.apply(record(1, "pending-install", web, secret))
        site.apply(secret)
        site.apply(web)
        yield 20
        return 1

    run = blames(ciwait(SHOP, command=deploying(steps)), 1, "command-failed")
    assert "cannot use" in run.log
    assert SECRET_VALUE not in everything(run)


def test_under_run_a_record_that_the_watch_has_not_brought_is_not_missed(ciwait, cluster, site):
    site.apply(record(1, "failed", config_map("dropped")))

    def steps():
        yield 5
        cluster.faults.freeze()
        deploy(site, 2, HEALTHY)

    run = ciwait(SHOP, command=deploying(steps)).finish(0)
    assert set(run.waits) == {"Release/shop", "Deployment/web", "command"}


def test_under_run_a_denied_record_is_an_error_and_not_done_without(ciwait, cluster, site):
    def steps():
        deploy(site, 1, HEALTHY)
        yield 5

    cluster.faults.deny("Secret")
    run = blames(ciwait(SHOP, command=deploying(steps)), 4, "forbidden", "needs no record")
    assert "does without" not in run.log
