"""Wiring on real pods, with the real controllers of endpoints and autoscalers."""

import contextlib
import time

import pytest
import yaml

from tests.e2e.scenario import serving
from tests.e2e.stage import Stage
from tests.e2e.workloads import migration, template, web, workload
from tests.support.deploys import blames
from tests.support.manifests import config_map
from tests.support.runner import Runner
from tests.support.wiring import autoscaler, cron_job, disruption_budget, ingress, service

PORTS = [{"name": "http", "containerPort": 8080}]
HTTP = {"name": "http", "port": 80, "targetPort": "http"}
WEB, PATIENCE = web(ports=PORTS), 240


@pytest.fixture
def stage(cluster):
    with Stage(cluster) as stage:
        yield stage


@pytest.fixture
def release(stage, tmp_path):
    def gate(*objects, args=()):
        stage.apply(objects)
        return ciwait("-f-", *args, stdin=yaml.safe_dump_all(objects), within=PATIENCE)

    with contextlib.closing(Runner(tmp_path, stage.kubeconfig)) as ciwait:
        yield gate


def has_endpoints(stage):
    owned = {"labelSelector": "kubernetes.io/service-name=web"}
    slices = stage.list("discovery.k8s.io/v1", "EndpointSlice", **owned)
    return any(each.get("endpoints") and each.get("ports") for each in slices)


@pytest.mark.parametrize(
    ("miswired", "cause", "both_sides"),
    [
        (service("web", {"app": "wbe"}), "selects-no-pod", "app=wbe; Deployment/web has app=web"),
        (
            service(ports=[HTTP | {"targetPort": "htpp"}]),
            "target-port-not-found",
            "htpp; its pods have http (8080)",
        ),
    ],
    ids=["selector", "target-port"],
)
def test_a_typo_is_red_until_it_is_mended(stage, release, miswired, cause, both_sides):
    run = blames(release(WEB, miswired), 1, cause, both_sides)
    assert both_sides in run.summary.replace("\\", "")
    assert not has_endpoints(stage)
    assert "warning" not in release(WEB, service(ports=[HTTP])).finish(0).log
    stage.wait_until(has_endpoints)


def test_what_points_at_nothing_is_red_with_near_misses(release):
    objects = WEB, service(ports=[HTTP]), ingress("wbe", 80), autoscaler("web-app")
    run = release(*objects, args=["--grace=3s", "--keep-going"]).finish(1)
    causes = {wait["cause"] for wait in run.report["waits"] if wait["status"] == "failed"}
    assert causes == {"backend-not-found", "scale-target-not-found"}
    assert run.junit.count("similar names: web") >= 2


def test_a_higher_minimum_passes_once_that_many_pods_serve(stage, release):
    release(WEB, autoscaler(minimum=1)).finish(0)
    release(WEB, autoscaler(minimum=3)).finish(0)
    assert serving(count=3)(stage)


def test_harmless_oddities_pass(release):
    nightly = template("report", probed=False, pod={"restartPolicy": "Never"})
    nightly["spec"]["serviceAccountName"] = "reporter"
    run = release(
        WEB,
        migration("true"),
        workload("Deployment", "idle", spec={"replicas": 0}),
        service(ports=[HTTP, {"name": "metrics", "port": 9090, "targetPort": "metrics"}]),
        service("idle", type="NodePort"),
        service("leader", {"app": "web", "role": "leader"}, type="NodePort"),
        service("preview", {"app": "web", "version": "2"}),
        service("peers", clusterIP="None"),
        service("manual", {}),
        service("cdn", {}, type="ExternalName", externalName="cdn.example.com"),
        ingress("ssl-redirect", "use-annotation", tls=[{"secretName": "later"}]),
        disruption_budget("none"),
        cron_job(nightly),
    ).finish(0)
    warned = {wait["name"] for wait in run.report["waits"] if wait["warnings"]}
    odd = {"Ingress/shop", "PodDisruptionBudget/web", "CronJob/report"}
    assert warned == odd | {"Service/web", "Service/leader", "Service/preview", "Deployment/idle"}


def test_a_changed_config_map_that_restarts_nothing_gets_a_warning(release):
    reader = web(envFrom=[{"configMapRef": {"name": "app"}}])
    assert "warning" not in release(config_map("app", data={"A": "1"}), reader).finish(0).log
    time.sleep(1)  # the times are whole seconds
    run = release(config_map("app", data={"A": "2"}), reader).finish(0)
    assert "1 pod started before ConfigMap/app was last written" in run.log
