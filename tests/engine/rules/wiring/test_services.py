"""A Service's selector against the pods and templates of its namespace."""

import pytest

from tests.support import manifests
from tests.support.deploys import blames
from tests.support.manifests import conditions, custom, deployment, stateful_set, template
from tests.support.virtual.scripts import starts
from tests.support.wiring import cron_job, http_route, ingress, queries_of, service, warnings_of

WEB = deployment("web", play="settled")
CHART = {"app.kubernetes.io/name": "shop", "app.kubernetes.io/instance": "prod"}


def test_a_typo_fails_and_shows_both_sides(release):
    run = release(WEB, service("front", {"app": "wbe"})).finish()
    blames(run, 1, "selects-no-pod", "selects app=wbe; Deployment/web has app=web")
    assert run.seconds < 1


@pytest.mark.parametrize(
    ("name", "selector", "shown"),
    [
        ("front", {"app": "Web"}, "has app=web"),
        ("front", {"app": "web", "teir": "front"}, "has tier=front"),
        ("front", {"app.kubernetes.io/name": "web"}, "has app=web"),
        ("web", {"app": "storefront"}, "has app=web"),
        ("web-svc", {"app": "web", "tier": "backend"}, "has tier=front"),
    ],
)
def test_other_near_misses_fail(release, name, selector, shown):
    web = deployment("web", labels={"app": "web", "tier": "front"}, play="settled")
    blames(release(web, service(name, selector)).finish(), 1, "selects-no-pod", shown)


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        ([service("front", type="LoadBalancer")], "it is a LoadBalancer"),
        ([service("front", type="NodePort")], "it is a NodePort"),
        ([service("front"), ingress("front")], "Ingress/shop routes to it"),
        ([service("front"), http_route("front")], "HTTPRoute/shop routes to it"),
    ],
)
def test_one_that_is_meant_for_traffic_fails(release, objects, why):
    run = release(WEB, *objects).finish()
    blames(run, 1, "selects-no-pod", why, "selects app=front; Deployment/web has app=web")


def test_a_named_service_is_checked_against_what_the_run_does_not_name(ciwait, site):
    for obj in (WEB, service("front"), ingress("front")):
        site.apply(obj)
    blames(ciwait("service/front"), 1, "selects-no-pod", "Ingress/shop routes to it")
    assert not warnings_of(ciwait("service/front", "--state=exists").finish(0))


def test_pods_without_a_workload_are_shown_too(ciwait, site):
    site.apply(manifests.pod("db", play="settled"))
    site.apply(service("db", {"app": "pg"}, type="NodePort"))
    blames(ciwait("service/db"), 1, "selects-no-pod", "selects app=pg; Pod/db has app=db")


def test_a_release_that_takes_the_label_away_fails_though_old_pods_had_it(release, site):
    def web(version, play):
        made = deployment("web", labels={"app": "web", "version": version}, play=play, linger=60)
        made["spec"]["selector"] = {"matchLabels": {"app": "web"}}
        return made

    site.apply(web("v1", "settled"))
    run = release(web("v2", starts(after=5)), service("web", {"app": "web", "version": "v1"}))
    blames(run.finish(), 1, "selects-no-pod", "Deployment/web has version=v2")


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param([service("db", {}, type="NodePort")], id="no selector"),
        pytest.param([service("db", type="ExternalName")], id="ExternalName"),
        pytest.param([service("web", {"app": "wbe"}, clusterIP="None")], id="headless"),
        pytest.param([deployment("idle", 0), service("idle")], id="no replicas"),
        pytest.param(
            [deployment("db", 0), service("db", {"app": "db", "role": "leader"}, type="NodePort")],
            id="the leader of no replicas",
        ),
        pytest.param(
            [cron_job(template({"app": "report"})), service("report", type="NodePort")],
            id="a CronJob between runs",
        ),
    ],
)
def test_what_is_never_a_finding(release, objects):
    assert warnings_of(release(WEB, *objects).finish(0)) == []


@pytest.mark.parametrize(
    ("objects", "warning"),
    [
        ([service("metrics")], "has no pods: it selects app=metrics"),
        ([service("web"), service("preview", {"app": "web2"})], "Deployment/web has app=web"),
        (
            [service("web", {"app": "web", "role": "leader"}, type="NodePort")],
            "role=leader, which no pod has just now; Deployment/web has no label role",
        ),
        (
            [
                stateful_set("db", play="settled"),
                service("db-2", {"statefulset.kubernetes.io/pod-name": "db-2"}, type="NodePort"),
            ],
            "which no pod has just now; StatefulSet/db",
        ),
        (
            [
                deployment("shop-worker", labels=CHART | {"component": "worker"}, play="settled"),
                service("shop-metrics", CHART | {"component": "metrics"}),
            ],
            "Deployment/shop-worker has component=worker",
        ),
        ([service("canary"), http_route("canary", weight=0)], "selects app=canary"),
    ],
)
def test_what_is_only_odd_gets_a_warning_and_costs_no_time(release, objects, warning):
    run = release(WEB, *objects).finish(0)
    assert [text for text in warnings_of(run) if warning in text], warnings_of(run)
    assert run.seconds < 1
    assert all(query.labels for query in queries_of(run, "Pod"))


def test_a_leader_among_an_operators_pods_is_only_odd(release, site):
    site.apply(manifests.pod("db-1", labels={"cluster": "db"}, play="settled"))
    run = release(service("rw", {"cluster": "db", "role": "primary"}, type="NodePort")).finish(0)
    assert "which no pod has just now" in warnings_of(run)[0]


@pytest.mark.parametrize(
    "spec",
    [
        {"template": template({"app": "db"})},
        {"podMetadata": {"labels": {"app": "db"}}},
        {"groups": [{"podTemplate": template({"app": "db"})}]},
    ],
)
def test_a_custom_resources_template_counts(release, spec):
    database = custom(manifests.crd("Database"), "db", spec=spec, status=conditions(Ready=True))
    assert warnings_of(release(database, service("db", type="NodePort")).finish(0)) == []


def test_an_operator_has_until_its_resource_passes_to_make_the_pods(release, cluster):
    database = custom(manifests.crd("Database"), "db", status=conditions(Ready=False))
    cluster.at(200, cluster.apply, manifests.pod("db", play="settled"))
    cluster.at(210, cluster.patch_status, database, conditions(Ready=True))
    release(database, service("db", type="NodePort")).finish(0, timeout=220)


def test_a_resource_that_passes_before_its_operator_acts_gets_the_grace(release, cluster):
    database = custom(manifests.crd("Database"), "db", status=conditions(Ready=True))
    cluster.at(40, cluster.apply, manifests.pod("db", play="settled"))
    release(database, service("db", type="NodePort")).finish(0)


def test_a_healthy_service_adds_no_read(release, site):
    site.apply(manifests.pod("neighbour", play="settled"))
    web = deployment("web", labels={"app": "web", "tier": "front"}, play=starts(after=3))
    run = release(web, service("front", {"app": "web"})).finish(0)
    kinds = sorted(query.kind.name for query in queries_of(run))
    assert kinds == ["Deployment", "Event", "Pod", "ReplicaSet", "Service"]
    assert warnings_of(run) == []


def test_a_healthy_service_alone_reads_only_its_own_pods(ciwait, site):
    site.apply(WEB)
    site.apply(service("web"))
    asked = {(query.kind.name, query.labels) for query in queries_of(ciwait("svc/web").finish(0))}
    assert asked == {("Service", ""), ("Pod", "app=web")}


@pytest.mark.parametrize("denied", ["Pod", "StatefulSet", "CronJob"])
def test_a_denied_read_warns_and_never_fails(release, cluster, denied):
    cluster.faults.deny(denied)
    run = release(WEB, service("web", {"app": "wbe"}, type="NodePort")).finish(0)
    assert f"may not read {denied.lower()}s" in run.log


def test_a_resource_in_another_namespace_gets_the_grace_too(release, cluster):
    elsewhere = {"namespace": cluster.create_namespace()}
    mesh = custom(manifests.crd("Mesh"), "m", metadata=elsewhere, status=conditions(Ready=True))
    cluster.at(40, cluster.apply, manifests.pod("gateway", play="settled"))
    release(mesh, service("gateway", type="NodePort")).finish(0)


def test_an_operators_pods_may_be_named_like_a_served_workload(release, cluster):
    database = custom(manifests.crd("Database"), "db", status=conditions(Ready=True))
    cluster.at(40, cluster.apply, manifests.pod("web2", play="settled"))
    release(WEB, service("web"), database, service("web2", type="NodePort")).finish(0)
