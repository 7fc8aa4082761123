"""When a flaw is told, when it fails, and what it means for the other waits."""

import pytest
import yaml

from tests.support.deploys import blames
from tests.support.manifests import deployment
from tests.support.virtual.scripts import crashes, starts
from tests.support.wiring import autoscaler, ingress, service, warnings_of

DB, TYPO = deployment("db", play="settled"), service("db", {"app": "bd"})
BOTH_SIDES = "selects app=bd; Deployment/db has app=db"


def causes(run):
    return {name: [each.cause for each in wait.diagnoses] for name, wait in run.waits.items()}


def test_it_is_told_early_and_fails_once_the_workloads_have_passed(release):
    run = release(DB, TYPO, deployment("api", play=starts(ready_after=40))).finish(1)
    (warning,) = (step for step in run.steps("Service/db") if step.step == "warning")
    assert BOTH_SIDES in warning.message
    assert (warning.at, run.seconds) == pytest.approx((10, 40), abs=1)


def test_the_grace_counts_from_the_rollout(release):
    run = release(ingress("gone"), deployment("api", play=starts(ready_after=40)))
    assert run.finish(1, timeout=110).seconds == pytest.approx(100, abs=1)


def test_it_is_diagnosed_beside_a_workload_that_crashes_for_want_of_it(release):
    run = release(DB, TYPO, deployment("api", play=crashes(log="no db"))).finish(1)
    assert causes(run)["Deployment/api"] == ["crash-loop"]
    assert causes(run)["Service/db"] == ["selects-no-pod"]
    assert BOTH_SIDES in run.log.partition("[selects-no-pod]")[2]


def test_it_is_diagnosed_beside_a_workload_that_never_gets_ready(release):
    api = deployment("api", play=starts(ready_after=None))
    run = release(DB, TYPO, api, args=["--timeout=30s"]).finish(3)
    assert causes(run)["Service/db"] == ["selects-no-pod"]


def test_an_autoscaler_does_not_put_off_its_targets_crash(release):
    run = release(deployment("web", play=crashes()), autoscaler()).finish(1)
    assert "put off" not in run.log


def test_keep_going_does_not_sit_out_what_waits_for_a_failed_workload(release):
    run = release(DB, TYPO, deployment("web", play=crashes()), autoscaler(), args=["--keep-going"])
    assert run.finish(1).waits["HorizontalPodAutoscaler/web"].status == "unfinished"
    assert causes(run)["Service/db"] == ["selects-no-pod"]


def test_a_version_that_is_yet_to_be_replaced_cannot_fail(ciwait, cluster):
    cluster.apply(DB)
    cluster.apply(route := ingress("gone"))
    cluster.apply(service("db"))
    cluster.at(100, cluster.apply, ingress("db"))
    cluster.at(100, cluster.patch_status, route, {"loadBalancer": {"ingress": [{"ip": "::1"}]}})
    ciwait("ingress/shop", "--generation=2", within=110).finish(0)


def test_a_route_does_not_keep_the_window_for_its_missing_workload_open(ciwait, site):
    site.apply(route := ingress("api"))
    run = ciwait("-f", "-", stdin=yaml.safe_dump_all([route, deployment("api")]), within=70)
    assert causes(run.finish(3))["Deployment/api"] == ["not-found"]


def test_checking_once_fails_on_a_selector(release):
    blames(release(service(type="NodePort"), args=["--timeout=0"]).finish(), 1, "selects-no-pod")


def test_fail_mode_ignore_only_warns(release):
    assert warnings_of(release(DB, TYPO, args=["--fail-mode=ignore"]).finish(0)) == [BOTH_SIDES]


def test_an_annotation_opts_out(release):
    typo = service("db", {"app": "bd"}, metadata={"annotations": {"ciwait/state": "exists"}})
    assert warnings_of(release(DB, typo).finish(0)) == []


def test_a_load_balancers_address_may_be_what_its_own_pods_need(ciwait, cluster):
    cluster.apply(deployment("kafka", play=crashes(until=lambda: cluster.timeline.now > 60)))
    balancer = cluster.apply(service("kafka", type="LoadBalancer"))
    cluster.at(60, cluster.patch_status, balancer, {"loadBalancer": {"ingress": [{"ip": "::1"}]}})
    assert "put off" in ciwait("deploy/kafka", "service/kafka", within=99).finish(0).log


def test_a_repeated_key_counts_as_it_does_for_kubectl(ciwait, site):
    site.apply(service("relay", {}))
    text = "apiVersion: v1\nkind: Service\nmetadata: {name: relay}\nspec: {selector: {a: b, a: c}}"
    assert "duplicate key 'a'" in ciwait("-f-", stdin=text).finish(0).log
