"""Ingresses and Gateway API routes against what they name."""

import pytest

from tests.support.deploys import blames, vendor_kind
from tests.support.manifests import deployment, resource
from tests.support.wiring import http_route, ingress, queries_of, service, warnings_of

WEB = deployment("web", play="settled"), service(ports=[{"port": 80, "targetPort": 8080}])
NGINX = "nginx.ingress.kubernetes.io/"
NO_ADDRESS = "has no address yet"


@pytest.mark.parametrize("route", [ingress, http_route])
def test_a_missing_service_fails_after_the_grace_with_near_misses(release, route):
    run = release(*WEB, route("wbe", 80)).finish(timeout=70)
    blames(run, 1, "backend-not-found", "Service/wbe, which does not exist", "similar names: web")
    assert run.seconds == pytest.approx(60, abs=1)


@pytest.mark.parametrize("route", [ingress(port=8080), ingress(port="http"), http_route()])
def test_a_missing_port_fails_and_shows_both_sides(release, route):
    run = release(*WEB, route, args=["--grace=5s"]).finish(timeout=6)
    blames(run, 1, "backend-not-found", "; Service/web has 80")


def test_the_default_backend_counts(release):
    default = {"service": {"name": "fallback", "port": {"number": 80}}}
    run = release(*WEB, ingress(port=80, defaultBackend=default)).finish(timeout=70)
    blames(run, 1, "backend-not-found", "Service/fallback")


def test_a_service_may_come_within_the_grace(release, cluster):
    cluster.at(50, cluster.apply, service("late", {}))
    assert release(ingress("late")).finish(0).seconds == pytest.approx(50, abs=1)


def test_a_backend_is_looked_for_in_its_own_namespace(release, cluster):
    cluster.apply(service("api", {}), cluster.create_namespace("backends"))
    release(http_route("api", namespace="backends")).finish(0)


@pytest.mark.parametrize(
    "objects",
    [
        [ingress("ssl-redirect", "use-annotation")],
        [ingress("cdn", 443), service("cdn", {}, type="ExternalName")],
        [http_route("bucket", kind="Backend", group="example.com")],
    ],
)
def test_what_is_never_a_finding(release, objects):
    assert set(warnings_of(release(*objects).finish(0))) <= {NO_ADDRESS}


@pytest.mark.parametrize(
    "route",
    [
        http_route("next", weight=0),
        ingress("none", annotations={NGINX + "permanent-redirect": "https://example.com"}),
        ingress("next", annotations={NGINX + "canary": "true", NGINX + "canary-weight": "0"}),
        ingress("web", 8080, annotations={"kubernetes.io/ingress.class": "nginx"}),
    ],
)
def test_a_backend_that_does_no_harm_gets_a_warning(release, route):
    assert [text for text in warnings_of(release(*WEB, route).finish(0)) if "routes to" in text]


def chart(parts, odd, port=8080, managed_by="Helm"):
    """An Ingress with a path for each of `parts`, and one for `odd`."""
    route = ingress(odd, port)
    route["metadata"]["labels"] = {"app.kubernetes.io/managed-by": managed_by}
    route["spec"]["rules"] += [ingress(part)["spec"]["rules"][0] for part in parts]
    return route, *(service(name, {}) for name in (*parts, "shop-admin"))


PARTS = "reader", "writer", "frontend"


@pytest.mark.parametrize("objects", [chart(PARTS, "ruler"), chart(PARTS, "writer", 4318)])
def test_a_large_charts_path_to_a_part_that_is_off_gets_a_warning(release, objects):
    assert [text for text in warnings_of(release(*objects).finish(0)) if "routes to" in text]


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param(chart(PARTS, "shop-amdin"), id="a typo"),
        pytest.param(chart(PARTS, "admin"), id="renamed"),
        pytest.param(chart(PARTS, "shop-admin", 81), id="its only path"),
        pytest.param(chart(PARTS[:2], "ruler"), id="few parts"),
        pytest.param(chart(PARTS, "ruler", managed_by="kubectl"), id="no chart"),
    ],
)
def test_any_other_path_among_working_ones_fails(release, objects):
    blames(release(*objects, args=["--grace=0"]).finish(), 1, "backend-not-found")


def test_a_missing_class_or_certificate_gets_a_warning(release, cluster):
    cluster.put(resource("networking.k8s.io/v1", "IngressClass", "nginx"))
    route = ingress(port=80, ingressClassName="ngnix", tls=[{"secretName": "shop-tls"}])
    run = release(*WEB, route).finish(0)
    assert set(warnings_of(run)) == {
        NO_ADDRESS,
        "its IngressClass ngnix does not exist; similar names: nginx",
        "its TLS Secret shop-tls does not exist",
    }
    assert [(query.name, query.whole) for query in queries_of(run, "Secret")] == [
        ("shop-tls", False)
    ]


def test_what_the_view_role_may_not_read_goes_unmentioned(release, cluster):
    cluster.faults.deny("Secret", "IngressClass")
    route = ingress(port=80, ingressClassName="nginx", tls=[{"secretName": "shop-tls"}])
    assert warnings_of(release(*WEB, route).finish(0)) == [NO_ADDRESS]


def test_services_that_may_not_be_read_fail_nothing(release, cluster):
    cluster.faults.deny("Service")
    run = release(service("web", {"app": "wbe"}), ingress("wbe")).finish(0)
    assert run.outcomes == {"Service/web": "skipped", "Ingress/shop": "passed"}
    assert "may not read services" in run.log


@pytest.mark.parametrize("name", ["public", None])
@pytest.mark.parametrize(("controller", "code"), [("k8s.io/ingress-nginx", 0), ("traefik.io/x", 1)])
def test_the_classs_controller_decides_about_a_target_port(
    release, cluster, name, controller, code
):
    spec = {"controller": controller}
    cluster.put(resource("networking.k8s.io/v1", "IngressClass", "public", spec=spec))
    backend = service(selector={}, ports=[{"port": 80, "targetPort": 8080}])
    release(backend, ingress(ingressClassName=name)).finish(code, timeout=70)


def test_a_route_whose_backend_has_no_endpoints_gets_a_warning(release, cluster):
    vendor_kind(cluster, "HTTPRoute", "gateway.networking.k8s.io")
    route = http_route()
    idle = {"type": "BackendsAvailable", "status": "False", "reason": "EndpointsNotFound"}
    route["status"]["parents"][0]["conditions"].append(idle)
    cluster.put(route)
    assert "EndpointsNotFound" in "".join(
        warnings_of(release(service(selector={}), route).finish(0))
    )


def test_a_global_service_may_have_its_pods_elsewhere(release):
    metadata = {"annotations": {"service.cilium.io/global": "True"}}
    assert "has no pods" in release(service(metadata=metadata), ingress()).finish(0).log


def test_a_selector_finds_a_miswired_service(ciwait, site):
    site.settled()
    site.apply(service("web", {"app": "wbe"}, metadata={"labels": {"team": "shop"}}))
    blames(ciwait("services", "-lteam=shop"), 1, "selects-no-pod")
