"""What a summary says shipped, what state a red run leaves, and how to go back."""

import pytest

from ciwait.release.calls import ApiRequest, Call, how_it_was_undone
from tests.support.deploys import V1, V2
from tests.support.manifests import config_map, deployment, resource
from tests.support.virtual.commands import applying
from tests.support.virtual.scripts import crashes, starts
from tests.support.wiring import service

CRASHES = crashes(log="KeyError: 'URL'")


@pytest.fixture
def deploy(ciwait, cluster, site):
    def run(*objects, deleted=()):
        return ciwait(command=applying(site, *objects, deleted=deleted))

    site.settled()
    for obj in (service(), config_map("old")):
        site.apply(obj)
    cluster.sleep(10)
    return run


def test_a_green_summary_has_the_images_and_the_rest_by_category(deploy):
    new = deployment("web", image=V2, play=starts(after=1))
    run = deploy(new, service(), config_map("new"), deleted=[config_map("old")]).finish(0)
    shipped = run.summary.replace("`", "").partition("### What shipped")[2]
    assert f"| Deployment/web | changed | {V1} → <b>{V2}</b> |" in shipped
    assert "- **Networking**: Service/web (unchanged)" in shipped
    assert "- **Configuration**: ConfigMap/new (created); ConfigMap/old (deleted)" in shipped


def test_a_red_one_says_who_serves_and_how_to_go_back(deploy):
    summary = deploy(deployment("web", image=V2, play=CRASHES)).finish(1).summary
    top = summary.partition("### What shipped")[0]
    assert "**Now:** Deployment/web still serves from 1 old pod." in top
    assert "kubectl --context test -n shop rollout undo deployment/web --to-revision=1" in top


def test_a_revision_that_crashes_too_is_no_way_back(deploy):
    deploy(deployment("api", play=CRASHES)).finish(1)
    summary = deploy(deployment("api", image=V2, play=CRASHES)).finish(1).summary
    assert ("revision 1 is not ready either" in summary, "rollout undo" in summary) == (True, False)


def test_a_first_install_has_no_way_back(deploy):
    summary = deploy(deployment("api", play=CRASHES)).finish(1).summary
    assert ("nothing serves" in summary, "To go back" in summary) == (True, False)


@pytest.mark.parametrize("second", ["failed", "superseded"])
def test_helm_goes_back_past_a_revision_that_never_worked(deploy, cluster, site, second):
    def release(number, status, **options):
        labels = {"owner": "helm", "name": "shop", "version": str(number), "status": status}
        site.apply(resource("v1", "Secret", f"sh.helm.release.v1.shop.v{number}", labels=labels))
        helm = {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"}
        return deployment("api", metadata={"annotations": helm}, **options)

    for step in ((9, "superseded", "settled"), (10, second, "")):
        site.apply(release(*step[:2], play=step[2]))
        cluster.sleep(100)
    run = deploy(release(11, "deployed", image=V2, play=CRASHES))
    assert "helm rollback shop 9 -n shop --kube-context test" in run.finish(1).summary


@pytest.mark.parametrize(
    ("verb", "code", "errors", "expected"),
    [
        ("upgrade", 1, "UPGRADE FAILED: context canceled", "None"),
        ("upgrade", 1, "release shop failed, and has been rolled back due to", "has rolled"),
        ("upgrade", 1, "an error occurred while rolling back the release", "failed too"),
        ("rollback", 0, "", "has rolled"),
        ("rollback", 1, "", "None"),
    ],
)
def test_what_helm_undid(verb, code, errors, expected):
    write = ApiRequest("PUT", "https://k/api/v1/namespaces/shop/secrets/a", 200, 0)
    call = Call("helm", [verb], requests=[write], exit_code=code, errors=errors)
    assert expected in str(how_it_was_undone([call]))
