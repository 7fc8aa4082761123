"""Flux's objects beside their sources. The statuses follow the source of Flux's controllers."""

import pytest

from tests.support.deploys import blames, vendor_kind
from tests.support.manifests import custom, deployment
from tests.support.pods import timestamp
from tests.support.virtual.objects import NAMESPACE
from tests.support.virtual.scripts import crashes, starts

OLD, NEW, LATER = (f"main@sha1:{letter * 40}" for letter in "abc")
KUSTOMIZATION, RELEASE = "kustomizations/shop", "helmreleases/shop"
READY = {"type": "Ready", "status": "True"}
GROUPS = {"Kustomization": "kustomize", "HelmRelease": "helm"}


@pytest.fixture
def put(cluster):
    kinds = {
        name: vendor_kind(cluster, name, f"{GROUPS.get(name, 'source')}.toolkit.fluxcd.io")
        for name in (*GROUPS, "OCIRepository", "GitRepository", "HelmChart")
    }

    def put(kind, spec=None, **status):
        status = {"conditions": [READY]} | status
        return cluster.put(
            custom(kinds[kind], "shop", spec=spec or {}, status=status, metadata={"generation": 1})
        )

    return put


def applied(revision, *ids, digest="1"):
    return {
        "lastAppliedRevision": revision,
        "lastAttemptedRevision": revision,
        "inventory": {"entries": [{"id": f"{NAMESPACE}_{each}"} for each in ids]},
        "history": [{"digest": digest, "metadata": {"revision": revision}}],
    }


def source(kind):
    return {"kind": kind, "name": "shop"}


def test_a_new_oci_tag_must_be_fetched_and_tried(ciwait, cluster, put):
    def fetched(tag, generation):
        artifact = {"revision": f"{tag}@sha256:{tag}"}
        put(
            "OCIRepository", {"ref": {"tag": "2"}}, artifact=artifact, observedGeneration=generation
        )

    def tried(tag):
        spec = {"chartRef": source("OCIRepository")}
        put("HelmRelease", spec, lastAttemptedRevisionDigest=f"sha256:{tag}")

    fetched("1", -1)
    tried("1")
    put("Kustomization", **applied(NEW, "shop_helm.toolkit.fluxcd.io_HelmRelease"))
    cluster.at(10, fetched, "2", 1)
    cluster.at(20, tried, "2")
    assert round(ciwait(KUSTOMIZATION, "--revision", "b" * 7).finish(0).seconds) == 20


def test_a_chart_in_the_same_repository_must_be_built_and_tried(ciwait, cluster, put):
    def built(commit, version):
        status = {"observedSourceArtifactRevision": commit, "artifact": {"revision": version}}
        put("HelmChart", {"sourceRef": source("GitRepository")}, **status)

    def tried(version):
        put("HelmRelease", helmChart=f"{NAMESPACE}/shop", lastAttemptedRevision=version)

    put("GitRepository", artifact={"revision": NEW})
    built(OLD, "1.0.0")
    tried("1.0.0")
    cluster.at(10, built, NEW, "1.0.1")
    cluster.at(20, tried, "1.0.1")
    assert round(ciwait(RELEASE).finish(0).seconds) == 20


@pytest.mark.parametrize(("tag", "code"), [("release-42", 0), ("api/v12", 0), ("main", 3)])
def test_a_tag_arrives_but_a_branch_does_not(ciwait, put, tag, code):
    put("Kustomization", **applied(f"{tag}@sha1:{'a' * 40}"))
    ciwait(KUSTOMIZATION, "--revision", tag, "--timeout=5s").finish(code)


@pytest.mark.parametrize(("digest", "code"), [("1", 0), ("2", 3)])
def test_a_later_commit_replaces_only_other_manifests(ciwait, cluster, site, put, digest, code):
    site.apply(deployment("api", play=starts(after=5)))
    put("Kustomization", observedGeneration=1, **applied(NEW, "api_apps_Deployment"))
    later = applied(LATER, "api_apps_Deployment", digest=digest)
    cluster.at(2, lambda: put("Kustomization", observedGeneration=1, **later))
    ciwait(KUSTOMIZATION, "--revision", "b" * 7).finish(code)


def test_a_first_build_that_fails_shows_its_error(ciwait, put):
    failed = READY | {"status": "False", "reason": "BuildFailed", "message": "no such file"}
    put("Kustomization", observedGeneration=-1, conditions=[failed | {"observedGeneration": 1}])
    blames(ciwait(KUSTOMIZATION, "--timeout=5s"), 3, "not-ready", "no such file")


@pytest.mark.parametrize(("age", "code"), [(7200, 0), (0, 1)])
def test_a_release_that_stalled_long_ago_waits_for_its_fix(ciwait, cluster, put, age, code):
    stalled = {"type": "Stalled", "status": "True", "reason": "RetriesExceeded"}
    stalled["lastTransitionTime"] = timestamp(cluster.time() - age)
    put("HelmRelease", conditions=[stalled, READY | {"status": "False"}])
    cluster.at(40, put, "HelmRelease")
    ciwait(RELEASE).finish(code)


def test_the_commit_of_an_oci_artifact_leads_to_its_pods(ciwait, site, put):
    site.apply(deployment("api", play=crashes(log="no DATABASE_URL")))
    status = applied("latest@sha256:2", "api_apps_Deployment") | {"lastAppliedRevision": "old"}
    status["history"][0]["metadata"]["originRevision"] = NEW
    failed = READY | {"status": "False", "reason": "HealthCheckFailed"}
    put("Kustomization", conditions=[failed], **status)
    blames(ciwait(KUSTOMIZATION, "--revision", "b" * 7), 1, "crash-loop", "no DATABASE_URL")


def test_a_canary_is_judged_in_place_of_its_idle_deployment(ciwait, cluster, site, put):
    site.apply(deployment("api", 0))
    spec = {"targetRef": {"kind": "Deployment", "name": "api"}}
    kind = vendor_kind(cluster, "Canary", "flagger.app")
    canary = cluster.put(custom(kind, "api", spec=spec, status={"phase": "Succeeded"}))
    ids = "api_apps_Deployment", "api_flagger.app_Canary"
    put("Kustomization", **applied(OLD, *ids))
    cluster.at(90, lambda: put("Kustomization", **applied(NEW, *ids)))
    cluster.at(140, cluster.patch_status, canary, {"phase": "Progressing"})
    cluster.at(160, cluster.patch_status, canary, {"phase": "Failed"})
    blames(ciwait(KUSTOMIZATION, "--revision", "b" * 7, within=170), 1, "resource-failed", "Canary")
