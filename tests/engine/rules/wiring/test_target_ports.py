"""A Service's target ports against its pods' ports."""

import pytest

from tests.support.deploys import blames
from tests.support.manifests import conditions, container, crd, custom, deployment, pod
from tests.support.virtual.scripts import starts
from tests.support.wiring import ingress, service, warnings_of

HTTP = {"name": "http", "port": 80, "targetPort": "http"}
METRICS = {"name": "metrics", "port": 9090, "targetPort": "metrics"}


def listening(name="http", number=8080, **fields):
    return container(name, ports=[{"name": name, "containerPort": number}], **fields)


def web(port="http", replicas=1, play="settled", **options):
    return deployment("web", replicas, containers=[listening(port)], play=play, **options)


def test_a_typo_in_the_only_port_fails_and_shows_both_sides(release):
    run = release(web(), service(ports=[HTTP | {"targetPort": "htpp"}])).finish()
    blames(run, 1, "target-port-not-found", "targetPort htpp; its pods have http (8080)")
    assert run.seconds < 1


def test_the_protocol_must_match_too(release):
    run = release(web(), service(ports=[HTTP | {"protocol": "UDP"}])).finish()
    blames(run, 1, "target-port-not-found", "targetPort http/UDP")


@pytest.mark.parametrize("routed", ["metrics", 9090])
def test_one_port_of_several_fails_if_it_is_routed(release, routed):
    run = release(web(), service(ports=[HTTP, METRICS]), ingress(port=routed)).finish()
    blames(run, 1, "target-port-not-found", "Ingress/shop routes to that port")


def test_otherwise_it_is_a_warning(release):
    run = release(web(), service(ports=[HTTP, METRICS]), ingress(port="http")).finish(0)
    assert "port 9090 has targetPort metrics; its pods have http (8080)" in warnings_of(run)


def test_a_number_is_odd_only_beside_a_declared_port_that_goes_unused(release):
    run = release(web(), service(ports=[{"port": 80}])).finish(0)
    assert warnings_of(run) == ["port 80 has targetPort 80; its pods have http (8080)"]
    silent = release(deployment("api", play="settled"), service("api", ports=[{"port": 80}]))
    assert warnings_of(silent.finish(0)) == []
    extra = release(web(), service(ports=[HTTP, {"name": "admin", "port": 9000}]))
    assert warnings_of(extra.finish(0)) == []


def test_a_sidecars_port_counts_and_an_init_containers_does_not(release):
    def with_init(**fields):
        return web(initContainers=[listening("metrics", 9090, probe=False, **fields)])

    release(with_init(restartPolicy="Always"), service(ports=[METRICS])).finish(0)
    blames(release(with_init(), service(ports=[METRICS])).finish(), 1, "target-port-not-found")


def test_a_port_that_only_a_pod_has_counts(release, site):
    injected = [listening(), listening("metrics", 9090)]
    site.apply(pod("injected", labels={"app": "web"}, containers=injected, play="settled"))
    assert warnings_of(release(web(), service(ports=[METRICS])).finish(0)) == []


def test_a_workload_with_no_replicas_is_no_finding(release):
    assert warnings_of(release(web(replicas=0), service(ports=[METRICS])).finish(0)) == []


def test_a_port_renamed_on_both_sides_passes_while_old_pods_are_up(ciwait, site):
    site.apply(web("old"))
    site.apply(web("http", play=starts(after=30)))
    site.apply(service(ports=[HTTP]))
    assert warnings_of(ciwait("service/web").finish(0)) == []


def test_a_port_renamed_in_the_pods_alone_fails_once_the_old_ones_have_gone(release, site):
    site.apply(web("http", linger=60))
    run = release(web("web", play=starts(after=5)), service(ports=[HTTP])).finish()
    blames(run, 1, "target-port-not-found", "its pods have web (8080)")


def test_an_operator_gets_the_grace_to_add_a_port_to_its_pods(release, cluster):
    database = custom(crd("Database"), "db", status=conditions(Ready=True))
    cluster.apply(pod("db-0", labels={"app": "db"}, containers=[listening()], play="settled"))
    updated = pod("db-1", labels={"app": "db"}, containers=[listening("metrics")], play="settled")
    cluster.at(40, cluster.apply, updated)
    release(database, service("db", ports=[METRICS])).finish(0)
    typo = release(database, web(), service(ports=[HTTP | {"targetPort": "htpp"}]))
    assert typo.finish(1).seconds < 1
