"""Questions to an app in the cluster, once the token has expired."""

import pytest

from tests.support.deploys import blames
from tests.support.virtual.apps import says

pytestmark = pytest.mark.parametrize("check", ["--log-line=joined", "--http={contains: joined}"])


@pytest.fixture(autouse=True)
def joins_after_a_minute(cluster, site, pods):
    site.settled()
    cluster.app = lambda get: says(body="joined" if cluster.timeline.now > 60 else "starting")
    cluster.at(60, pods.log, cluster.stored("Pod")[0], "joined")
    cluster.at(10, cluster.faults.expire_token)


def test_it_ends_soon_and_says_why(ciwait, check):
    run = blames(ciwait("deploy/web", check), 4, "credentials", "the token expired at noon")
    assert 25 <= run.seconds < 35


def test_a_deadline_that_comes_first_is_no_timeout(ciwait, check):
    blames(ciwait("deploy/web", check, "--timeout=20s"), 4, "credentials", "the token expired")


def test_a_token_that_is_renewed_is_borne_with_each_time(ciwait, cluster, check):
    cluster.at(22, cluster.faults.heal)
    cluster.at(40, cluster.faults.expire_token)
    cluster.at(52, cluster.faults.heal)
    assert ciwait("deploy/web", check, within=70).finish(0).seconds >= 60
