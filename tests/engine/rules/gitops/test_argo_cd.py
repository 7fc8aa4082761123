"""An Application, followed. Argo CD 3.4.3 wrote the statuses in applications.jsonl."""

import json
import re
from pathlib import Path

import pytest

from ciwait.model.shapes import as_time
from tests.support.deploys import V2, annotated, blames, vendor_kind
from tests.support.manifests import conditions, crd, custom, deployment, job
from tests.support.pods import timestamp
from tests.support.virtual.objects import NAMESPACE, merged
from tests.support.virtual.scripts import cannot_pull, completes, crashes, starts

LINES = (Path(__file__).parent / "applications.jsonl").read_text().splitlines()
STEPS = {step["step"]: step["object"] for step in map(json.loads, LINES)}
PREVIOUS, WANTED, NEXT = "9f59b0d", "3cd13a1", "c5ea12d"
OTHER_WANTED = "e7a4e69"  # the steps from "sync failed" on are of a second repository
APP = "application.argoproj.io/shop"
CRASHES = crashes(log="no DATABASE_URL")
MIGRATION_FAILS = crashes(code=3, log="no table orders")


@pytest.fixture
def argo(cluster):
    """Puts a step as it was recorded, but in the test's namespace, its sync starting at `began`."""
    vendor_kind(cluster, "Application", "argoproj.io")
    start = cluster.time()

    def put(step, name="shop", began=0, **changes):
        shift = start + began - as_time(STEPS[step]["status"]["operationState"]["startedAt"])
        text = json.dumps(STEPS[step])
        text = re.sub(r"\d{4}-[-\dT:]{14}Z", lambda at: timestamp(as_time(at[0]) + shift), text)
        text = re.sub(r'"namespace": "\w+"', f'"namespace": "{NAMESPACE}"', text)
        ours = {"apiVersion": "argoproj.io/v1", "metadata": {"name": name}}
        return cluster.put(merged(merged(json.loads(text), ours), changes))

    return put


def listing(*items):
    keys = "group", "kind", "name"
    entries = (dict(zip(keys, item, strict=True), namespace=NAMESPACE) for item in items)
    return {"resources": [{"status": "Synced", **entry} for entry in entries]}


@pytest.mark.parametrize("arguments", [(), ("--revision", WANTED), ("deploy/api",)])
def test_a_deployment_that_crashes_fails_it_as_early_as_alone(ciwait, site, argo, arguments):
    site.apply(deployment("api", play=CRASHES))
    argo("progressing")
    alone, run = ciwait.start("deploy/api"), ciwait.start(APP, *arguments)
    blames(run, 1, "crash-loop", "deploys Deployment/api, which keeps exiting", "no DATABASE_URL")
    assert run.seconds == pytest.approx(alone.finish(1).seconds, abs=0.5)


def test_an_explicit_check_stays_literal(ciwait, site, argo):
    site.apply(deployment("api", play=CRASHES))
    argo("progressing")
    assert ciwait(APP, "--for=jsonpath={.status.sync.status}=Synced").finish(0).seconds < 1


def test_a_check_beside_ready_is_not_asked_of_the_children(ciwait, site, argo):
    site.apply(deployment("api", play="settled"))
    argo("previous commit")
    ciwait(APP, "--state=ready", "--for=jsonpath={.status.sync.status}=Synced").finish(0)


@pytest.mark.parametrize("step", ["previous commit", "sync starting", "first wave"])
def test_the_old_version_cannot_fail_its_fix(ciwait, cluster, site, argo, step):
    site.apply(deployment("db", play="settled"))
    site.apply(deployment("api", play=CRASHES))
    argo(step)
    cluster.at(100, site.apply, deployment("api", image=V2, play=starts(after=2)))
    cluster.at(100, argo, "last wave")
    cluster.at(103, argo, "healthy")
    assert ciwait(APP, "--revision", WANTED, within=120).finish(0).seconds >= 103


def test_with_no_revision_an_old_failure_has_time_to_be_mended(ciwait, cluster, site, argo):
    site.apply(deployment("api", play=CRASHES))
    argo("progressing")
    cluster.sleep(100)
    run = ciwait(APP, "--timeout=10m", within=600).finish(1)
    assert run.seconds >= 180
    assert "no DATABASE_URL" in run.log


def test_an_early_wave_fails_it_while_the_sync_runs(ciwait, site, argo):
    site.apply(deployment("db", play=cannot_pull()))
    argo("first wave")
    blames(ciwait(APP, "--revision", WANTED), 1, "image-not-found", "Deployment/db")


def test_a_database_that_an_operator_is_starting_may_be_the_cure(ciwait, cluster, site, argo):
    databases = cluster.install_crd(crd("Database", "example.com"))
    cluster.put(custom(databases, "db", status=conditions(Ready=False)))
    cluster.at(90, cluster.put, custom(databases, "db", status=conditions(Ready=True)))
    site.apply(deployment("api", play=crashes(until=lambda: cluster.timeline.now > 90)))
    both = listing(("apps", "Deployment", "api"), ("example.com", "Database", "db"))
    argo("healthy", status=both)
    ciwait(APP, within=300).finish(0)


def test_a_failed_hook_is_shown_at_once_and_fails_with_the_sync(ciwait, cluster, site, argo):
    hook = site.apply(job("migrate", play=MIGRATION_FAILS))
    retrying = {"phase": "Running", "finishedAt": None}
    argo("sync failed", status={"operationState": retrying})
    cluster.at(5, cluster.delete, hook)
    cluster.at(40, argo, "sync failed")
    run = ciwait.start(APP, "--revision", OTHER_WANTED)
    run.wait_for("no table orders")
    assert cluster.timeline.now < 3
    blames(run, 1, "job-failed", "the PreSync hook Job/migrate failed", "no table orders")
    assert run.seconds == pytest.approx(40, abs=1)


def test_a_failed_hook_leads_a_timeout(ciwait, site, argo):
    site.apply(job("migrate", play=MIGRATION_FAILS))
    argo("hook failed")
    run = ciwait(APP, "--revision", WANTED, "--timeout=30s")
    blames(run, 3, "crash-loop", "runs the PreSync hook Job/migrate", "no table orders")


@pytest.mark.parametrize("flag", ["--fail-mode=immediate", "--failures-allowed=0"])
def test_a_retry_need_not_be_waited_for(ciwait, site, argo, flag):
    site.apply(job("migrate", play=MIGRATION_FAILS))
    argo("hook running")
    assert blames(ciwait(APP, "--revision", WANTED, flag), 1, "job-failed", "orders").seconds < 3


def test_a_hook_may_succeed_on_a_retry(ciwait, cluster, site, argo):
    site.apply(deployment("api", play="settled"))
    hook = site.apply(job("migrate", play=MIGRATION_FAILS))
    argo("hook running")
    cluster.at(2, argo, "hook failed")
    cluster.at(20, cluster.delete, hook)
    cluster.at(21, site.apply, job("migrate", play=completes()))
    cluster.at(21, argo, "hook running")
    cluster.at(25, argo, "hook passed on a retry")
    run = ciwait(APP, "--revision", WANTED).finish(0)
    assert "the PreSync hook Job/migrate failed" in run.log


@pytest.mark.parametrize(
    ("step", "revision", "began"),
    [("hook running", WANTED, 30), ("old commit still retried", NEXT, 0)],
)
def test_another_syncs_failed_hook_does_not_count(
    ciwait, cluster, site, argo, step, revision, began
):
    site.apply(job("migrate", play=MIGRATION_FAILS))
    cluster.sleep(30)
    argo(step, began=began)
    run = ciwait(APP, "--revision", revision, "--fail-mode=immediate", "--timeout=20s").finish(3)
    assert "no table orders" not in run.log


def error(cluster, message, type_="ComparisonError", age=0):
    at = timestamp(cluster.time() - age)
    return {"conditions": [{"type": type_, "message": message, "lastTransitionTime": at}]}


@pytest.mark.parametrize("flags", [(), ("--revision", OTHER_WANTED)])
def test_manifests_that_do_not_parse_fail_it(ciwait, argo, flags):
    argo("does not parse")
    assert blames(ciwait(APP, *flags), 1, "resource-failed", "service.yaml", "line 3").seconds < 6


def test_a_commit_that_renders_to_nothing_fails_it(ciwait, cluster, argo):
    message = "Skipping sync attempt to 3cd13a1: auto-sync will wipe out all resources"
    argo("does not parse", status=error(cluster, message, "SyncError"))
    blames(ciwait(APP), 1, "resource-failed", "wipe out")


@pytest.mark.parametrize(
    ("why", "age"), [("rpc error: code = Unavailable", 0), ("line 3: bad YAML", 3600)]
)
def test_an_outage_or_an_earlier_commits_error_is_waited_out(ciwait, cluster, argo, why, age):
    argo("does not parse", status=error(cluster, f"failed to generate manifest: {why}", age=age))
    ciwait(APP, "--timeout=100s", within=110).finish(3)


def application(kind, tag, *items, name="shop"):
    source = {"repoURL": "https://git.example/shop", "targetRevision": tag}
    sync = {"status": "Synced", "revisions": ["1.0.0", "c" * 40]}
    sync["comparedTo"] = {"sources": [{"chart": "db", "targetRevision": "1.0.0"}, source]}
    status = {"sync": sync, "health": {"status": "Healthy"}, **listing(*items)}
    spec = {"destination": {"name": "in-cluster"}, "syncPolicy": {"automated": {}}}
    return custom(kind, name, spec=spec | sync["comparedTo"], status=status)


@pytest.mark.parametrize("tag", ["v1.2.3", "release-42", "api/v12"])
def test_a_tag_of_any_source_arrives(ciwait, cluster, tag):
    kind = vendor_kind(cluster, "Application", "argoproj.io")
    cluster.put(application(kind, "v0"))
    cluster.at(20, cluster.put, application(kind, tag))
    run = ciwait(APP, "--revision", tag).finish(0)
    assert (round(run.seconds), "it deploys nothing" in run.log) == (20, True)


def test_an_application_set_is_followed_to_its_workloads(ciwait, cluster, site):
    kind = vendor_kind(cluster, "Application", "argoproj.io")
    site.apply(deployment("api", play=CRASHES))
    cluster.put(application(kind, "main", ("apps", "Deployment", "api")))
    status = conditions(ResourcesUpToDate=True) | {"resources": [{"name": "shop"}]}
    cluster.put(custom(vendor_kind(cluster, "ApplicationSet", "argoproj.io"), "all", status=status))
    blames(ciwait("applicationset.argoproj.io/all"), 1, "crash-loop", "no DATABASE_URL")


def test_a_commit_that_was_replaced_ends_it_at_once(ciwait, argo):
    argo("healthy")
    run = blames(ciwait(APP, "--revision", PREVIOUS), 3, "version-not-arrived", "been replaced")
    assert run.seconds < 1


def test_a_pinned_revision_may_be_about_to_be_set_back(ciwait, argo):
    pinned = {"source": {"targetRevision": WANTED}}
    argo("healthy", spec=pinned, status={"sync": {"comparedTo": pinned}})
    assert ciwait(APP, "--revision", PREVIOUS, "--timeout=20s").finish(3).seconds >= 20


def test_a_later_commit_that_changed_nothing_replaces_nothing(ciwait, site, argo):
    site.apply(deployment("api", play="settled"))
    argo("later commit changed nothing")
    ciwait(APP, "--revision", WANTED).finish(0)


def test_an_app_of_apps_passes_its_commit_on_and_may_list_itself(ciwait, cluster, site, argo):
    site.apply(deployment("api", play=CRASHES))
    apps = listing(("argoproj.io", "Application", "shop"), ("argoproj.io", "Application", "api"))
    argo("healthy", status=apps)
    argo("previous commit", "api")
    cluster.at(100, site.apply, deployment("api", image=V2, play=cannot_pull()))
    cluster.at(100, argo, "progressing", "api")
    run = ciwait(APP, "--revision", WANTED, within=150).finish(1)
    blames(run, 1, "image-not-found", "Deployment/api")


def test_an_application_that_is_synced_by_hand_is_left_out(ciwait, argo):
    argo("app of apps")
    argo("sync starting", "crash", spec={"syncPolicy": None})
    assert "synced by hand: Application/crash" in ciwait(APP).finish(0).log


def test_what_is_to_be_pruned_is_not_judged(ciwait, site, argo):
    site.apply(deployment("api", play=CRASHES))
    (entry,) = listing(("apps", "Deployment", "api"))["resources"]
    argo("healthy", status={"resources": [entry | {"requiresPruning": True}]})
    ciwait(APP).finish(0)


@pytest.mark.parametrize(
    "annotation",
    [{"ciwait/skip": "true"}, {"argocd.argoproj.io/ignore-healthcheck": "true"}],
)
def test_an_annotation_leaves_a_child_out(ciwait, site, argo, annotation):
    site.apply(deployment("api", play=CRASHES, **annotated(annotation)))
    argo("previous commit")
    assert "skipped by annotation: Deployment/api" in ciwait(APP).finish(0).log


def test_a_namesake_of_a_child_in_another_cluster_is_not_judged(ciwait, site, argo):
    site.apply(deployment("api", play=CRASHES))
    elsewhere = {"destination": {"server": "https://prod.example"}}
    argo("previous commit", spec=elsewhere, status={"sync": {"comparedTo": elsewhere}})
    assert "in another cluster" in ciwait(APP).finish(0).log


def test_children_that_may_not_be_read_get_a_note(ciwait, cluster, argo):
    cluster.faults.deny("Deployment")
    argo("previous commit")
    assert "may not be read: Deployment/api" in ciwait(APP).finish(0).log
