"""Releases whose pods are Ready, with a customer sending requests throughout."""

import functools
from typing import NamedTuple

import pytest

from tests.e2e.apps import api, database, nginx, service, shop, slow_liveness
from tests.e2e.stage import concurrently
from tests.support.deploys import blames, remarks
from tests.support.manifests import config_map, resource
from tests.support.wiring import ingress

USES_DB, NO_PROBE = {"DATABASE": "db:6379"}, {"probed": False}
WEB, WITH_DB = [api(), service()], [api(env=USES_DB), service(), *database()]
PROXIED = [nginx(upstream="api"), service(), api(name="api"), service("api")]
SETTINGS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}
RECREATE = {"spec": {"strategy": {"type": "Recreate"}}}
WORKER = {"name": "worker", "probed": False, "ports": []}


class Case(NamedTuple):
    before: list
    deploy: list | tuple  # objects to apply, or kubectl's arguments
    cause: str | None  # None: it passes
    facts: tuple = ()  # in the diagnosis, or else in the warnings
    by_hand: tuple = ()


CASES = {
    "misspelt host": Case(
        WITH_DB, [api(env={"DATABASE": "dbb:6379"})], "new-errors", ("gaierror", "DATABASE")
    ),
    "rotated password": Case(
        WITH_DB,
        [*WITH_DB[:2], *database(2, "second-s3cret-word")],
        "new-errors",
        ("WRONGPASS", "Secret/db"),
    ),
    "wrong target port": Case([], [api(), service(target=80), ingress("web", 80)], "not-listening"),
    "moved port": Case(WEB, [api(env={"PORT": 9000}, **NO_PROBE)], "not-listening", ("8080",)),
    "loopback only": Case(
        WEB, [api(env={"HOST": "127.0.0.1"}, **NO_PROBE)], "not-listening", ("127.0.0.1",)
    ),
    "service port moved": Case(
        PROXIED, [*PROXIED[:3], service("api", port=81)], "caller-broken", ("Deployment/web",)
    ),
    "service removed": Case(
        PROXIED, ("delete", "service/api"), "caller-broken", ("Deployment/web", "Service/api")
    ),
    "left at zero": Case(
        [*WEB, ingress("web", 80)],
        ("set", "env", "deployment/web", "A=1"),
        "scaled-to-zero",
        by_hand=("scale", "deployment/web", "--replicas=0"),
    ),
    "slow boot": Case(
        [api(livenessProbe=slow_liveness(), **NO_PROBE), service()],
        [api(env={"STARTS_IN": 40}, livenessProbe=slow_liveness(), **NO_PROBE)],
        "liveness-probe",
    ),
    "failing worker": Case(
        [api(env={"WORKER": 1}, **WORKER)],
        [api(env={"WORKER": 1, "FAILS": 1}, **WORKER)],
        "new-errors",
        ("LookupError: no stock",),
    ),
    "dies later": Case(WEB, [api(env={"DIES_AFTER": 15})], "crash-loop"),
    "removed secret": Case(WITH_DB, ("delete", "secret/db"), "cannot-restart", ("Secret/db",)),
    "removed key": Case(
        WITH_DB,
        [resource("v1", "Secret", "db", data={"password": None, "other": "YQ=="})],
        "cannot-restart",
        ("password",),
    ),
    "stateful set": Case(
        [api(kind="StatefulSet"), service()],
        [api(kind="StatefulSet", env={"FAILS": 1, "FORMAT": "java"})],
        "new-errors",
        ("IllegalStateException",),
    ),
    "listens late": Case(
        WEB, [api(env={"STARTS_IN": 30}, **NO_PROBE)], None, ("Ready before it listened",)
    ),
    "no restart": Case(
        [config_map("settings", data={"A": "1"}), api(**SETTINGS)],
        [config_map("settings", data={"A": "2"}), api(**SETTINGS)],
        None,
        ("ConfigMap/settings",),
    ),
    "recreate": Case(
        [api(**RECREATE), service()],
        [api(env={"STARTS_IN": 8}, **RECREATE)],
        None,
        ("Service/web had no ready pod for", "Recreate"),
    ),
}


def play(cluster, folder, case):
    with shop(cluster, folder) as it:
        it.open_with(case.before)
        if case.by_hand:
            it.kubectl(*case.by_hand)
        is_a_list = isinstance(case.deploy, list)
        return it.gate(*(it.apply_command(case.deploy) if is_a_list else case.deploy))


@pytest.fixture(scope="module")
def runs(request, cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    chosen = (item for item in request.session.items if item.module is request.module)
    names = [item.callspec.params["name"] for item in chosen]
    jobs = {name: functools.partial(play, cluster, folder / name, CASES[name]) for name in names}
    with concurrently(jobs, 10) as futures:
        yield futures


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_what_the_customer_got(runs, name):
    run, case = runs[name].result(), CASES[name]
    assert "s3cret" not in run.log + run.junit + run.summary
    if case.cause:
        blames(run, 1, case.cause, *case.facts)
    else:
        warnings = remarks(run.finish(0), "warnings")
        assert [fact for fact in case.facts if fact not in warnings] == []
