"""`--release` with `--fail-on log-line=`."""

import pytest

from tests.support.deploys import statuses
from tests.support.helm_records import record
from tests.support.manifests import config_map, deployment
from tests.support.virtual.scripts import starts


@pytest.mark.parametrize(
    ("log", "code", "status"), [("panic: x", 1, "failed"), ("up", 0, "passed")]
)
def test_the_logs_of_its_workloads_are_searched(ciwait, site, log, code, status):
    objects = deployment("web", play=starts(log=log)), config_map("settings")
    for obj in (*objects, record(1, "deployed", *objects)):
        site.apply(obj)
    run = ciwait("--release=shop", "--fail-on=log-line=panic:").finish(code)
    assert statuses(run)["Deployment/web"] == status
