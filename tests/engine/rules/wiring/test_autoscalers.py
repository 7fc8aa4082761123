"""An autoscaler against what it scales."""

import pytest

from tests.support import manifests
from tests.support.deploys import blames
from tests.support.manifests import custom, deployment, stateful_set
from tests.support.virtual.scripts import starts
from tests.support.wiring import autoscaler, warnings_of


@pytest.mark.parametrize(
    ("workload", "near"),
    [
        (deployment("web-app", play="settled"), "similar names: web-app"),
        (stateful_set("web", play="settled"), "there is a StatefulSet/web"),
    ],
)
def test_a_missing_target_fails_after_the_grace_with_near_misses(release, workload, near):
    run = release(workload, autoscaler("web")).finish(timeout=70)
    blames(run, 1, "scale-target-not-found", "Deployment/web, which does not exist", near)
    assert run.seconds == pytest.approx(60, abs=1)


def test_an_unknown_kind_fails_only_if_the_controller_agrees(release, cluster):
    scaler = autoscaler(kind="Deploymnet")
    release(scaler).finish(0)
    able = {"type": "AbleToScale", "status": "False", "reason": "FailedGetScale"}
    cluster.patch_status(scaler, {"conditions": [able | {"message": "no matches for kind"}]})
    blames(release(scaler).finish(timeout=70), 1, "scale-target-not-found", "no matches for kind")


def test_a_higher_minimum_passes_once_that_many_pods_serve(release, cluster):
    web = cluster.apply(deployment("web", play=starts(ready_after=20)))
    cluster.sleep(100)
    cluster.after(15, cluster.patch, web, {"spec": {"replicas": 3}})
    run = release(deployment("web", play=starts(ready_after=20)), autoscaler(minimum=3)).finish(0)
    assert run.seconds == pytest.approx(35, abs=1)
    assert "minReplicas is 3; Deployment/web has 1 available" in run.log


def test_a_custom_target_is_taken_at_its_word(release, cluster):
    pool = cluster.put(custom(manifests.crd("Pool"), "web", status={"readyReplicas": 1}))
    cluster.at(9, cluster.patch_status, pool, {"readyReplicas": 2})
    run = release(autoscaler(minimum=2, kind="Pool", api_version=pool["apiVersion"])).finish(0)
    assert run.seconds == pytest.approx(9, abs=1)


@pytest.mark.parametrize("key", [("skip", "true"), ("blocking", "false"), ("min-ready", "1")])
def test_what_the_targets_own_wait_excuses_is_not_asked_for(release, key):
    annotated = {"annotations": {f"ciwait/{key[0]}": key[1]}}
    release(deployment("web", metadata=annotated, play="settled"), autoscaler(minimum=3)).finish(0)


def test_a_target_scaled_to_zero_is_no_finding(release):
    assert warnings_of(release(deployment("web", 0), autoscaler(minimum=3)).finish(0)) == []


def test_a_target_in_a_group_that_is_not_served_fails(release, cluster):
    scaler = autoscaler(api_version="extensions/v1beta1")
    failed = {"type": "AbleToScale", "status": "False", "reason": "FailedGetScale"}
    cluster.at(15, cluster.patch_status, scaler, {"conditions": [failed]})
    run = release(deployment("web", play="settled"), scaler).finish(timeout=90)
    blames(run, 1, "scale-target-not-found", "extensions/v1beta1")
