"""What a summary says shipped, what state a red run leaves, and how to go back."""

import pytest

from ciwait.release.calls import ApiRequest, Call, how_it_was_undone
from tests.support.deploys import V1, V2
from tests.support.manifests import config_map, deployment, resource
from tests.support.virtual.commands import deploying
from tests.support.virtual.scripts import crashes, starts
from tests.support.wiring import service

CRASHES = crashes(log="KeyError: 'URL'")


@pytest.fixture
def deploy(ciwait, cluster, site):
    def run(*objects, deleted=()):
        def steps():
            for obj in objects:
                site.apply(obj)
            for obj in deleted:
                cluster.delete(obj)
            yield 0

        return ciwait(command=deploying(steps))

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


def test_a_first_install_has_no_way_back(deploy):
    summary = deploy(deployment("api", play=CRASHES)).finish(1).summary
    assert ("nothing serves" in summary, "To go back" in summary) == (True, False)


def test_helm_goes_back_past_a_revision_that_failed(deploy, site):
    for number, status in ((9, "superseded"), (10, "failed"), (11, "deployed")):
        labels = {"owner": "helm", "name": "shop", "version": str(number), "status": status}
        site.apply(resource("v1", "Secret", f"sh.helm.release.v1.shop.v{number}", labels=labels))
    helm = {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"}
    run = deploy(deployment("web", image=V2, play=CRASHES, metadata={"annotations": helm}))
    assert "helm rollback shop 9 -n shop --kube-context test" in run.finish(1).summary


@pytest.mark.parametrize(
    ("verb", "code", "requests", "expected"),
    [
        ("upgrade", 0, "PUT4 PUT5", None),
        ("upgrade", 1, "DELETE1 PUT5", None),
        ("upgrade", 1, "PUT5 PUT4 PUT6", "Helm has rolled the release back"),
        ("install", 1, "PUT1 DELETE1", "Helm has uninstalled the release"),
        ("rollback", 0, "PUT5 PUT6", "helm rollback has rolled the release back"),
    ],
)
def test_helms_own_undoing_shows_in_its_requests(verb, code, requests, expected):
    record = "https://k/api/v1/namespaces/shop/secrets/sh.helm.release.v1.shop.v"
    made = [ApiRequest(each[:-1], record + each[-1], 200, 0) for each in requests.split()]
    assert how_it_was_undone([Call("helm", [verb], requests=made, exit_code=code)]) == expected
