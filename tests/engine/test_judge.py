"""An expired token is not a narrow role: what it hides is never green."""

import pytest

from tests.support.deploys import V2, blames, documents
from tests.support.manifests import container, deployment, job
from tests.support.virtual.commands import deploying
from tests.support.virtual.scripts import completes, starts
from tests.support.wiring import ingress, service


def web(port="http", after=40, **options):
    app = container("app", ports=[{"name": port, "containerPort": 8080}], **options)
    return deployment("web", containers=[app], play=starts(after=after))


def sends_to(port):
    return service(ports=[{"port": 8080, "targetPort": port}])


def once_expired(cluster, site, *objects):
    def steps():
        for obj in objects:
            site.apply(obj)
        yield 0.5
        cluster.faults.expire_token()
        yield 5

    return deploying(steps)


@pytest.mark.parametrize(("port", "code"), [("http", 0), (8080, 0), (9000, 0), ("htpp", 1)])
def test_manifests_are_judged_by_the_watches_opened_at_the_start(ciwait, cluster, site, port, code):
    objects = web(), sends_to(port), ingress()
    for obj in objects:
        site.apply(obj)
    cluster.at(15, cluster.faults.expire_token)
    assert ciwait("-f-", stdin=documents(*objects), within=120).finish(code).seconds < 110


@pytest.mark.parametrize(("port", "code"), [("http", 0), ("htpp", 1)])
def test_a_command_that_outlives_the_token_has_its_wiring_checked(
    ciwait, cluster, site, port, code
):
    command = once_expired(cluster, site, web(after=1), sends_to(port), ingress())
    ciwait(command=command, within=120).finish(code)


def test_an_upgrade_by_a_command_that_outlives_the_token_passes(ciwait, cluster, site):
    site.apply(web(after=0))
    objects = web(after=1, image=V2), sends_to("http"), ingress()
    command = once_expired(cluster, site, *objects)
    ciwait("-f-", stdin=documents(*objects), command=command, within=120).finish(0)


@pytest.mark.parametrize("late", [sends_to("htpp"), ingress("wbe")], ids=["service", "ingress"])
def test_wiring_that_cannot_be_read_any_more_is_an_error(ciwait, cluster, site, late):
    site.apply(web(after=0))
    cluster.at(5, cluster.faults.expire_token)
    cluster.at(10, site.apply, late)
    run = ciwait("-f-", stdin=documents(web(), late))
    assert blames(run, 4, "credentials", "the token expired").seconds < 30


@pytest.mark.parametrize(
    ("late", "code"), [(web(after=1), 4), (job("seed", play=completes()), 0)], ids=["web", "job"]
)
def test_pods_that_cannot_be_read_any_more_matter_until_the_end(ciwait, cluster, site, late, code):
    cluster.at(5, cluster.faults.expire_token)
    cluster.at(10, site.apply, late)
    assert ciwait("-f-", stdin=documents(late)).finish(code).seconds < 35


def test_a_workload_whose_pods_are_hidden_does_not_wait_for_its_timeout(ciwait, cluster, site):
    late = web(after=1000)
    cluster.at(5, cluster.faults.expire_token)
    cluster.at(10, site.apply, late)
    blames(ciwait("-f-", stdin=documents(late), within=35), 4, "credentials", "the token expired")


def test_nor_does_it_interrupt_the_command(ciwait, cluster, site):
    late = web(after=60)

    def steps():
        yield 5
        cluster.faults.expire_token()
        site.apply(late)
        yield 70

    run = ciwait("-f-", "--interrupt", stdin=documents(late), command=deploying(steps), within=120)
    assert run.finish(4).waits["command"].status == "passed"
