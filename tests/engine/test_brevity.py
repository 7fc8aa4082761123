"""The log and the summary of a large release."""

import pytest

from tests.report.rendering import page, rows
from tests.support.deploys import STRICT, documents
from tests.support.manifests import config_map, deployment, resource
from tests.support.virtual.scripts import crashes, starts


def release(ciwait, site, workloads, *args):
    accounts = [resource("v1", "ServiceAccount", f"a{n}") for n in range(9)]
    objects = [*accounts, *(config_map(f"c{n}") for n in range(31 - len(workloads))), *workloads]
    for obj in objects:
        site.apply(obj)
    return ciwait("-f-", *args, stdin=documents(*objects))


@pytest.mark.parametrize("count", [5, 14])
def test_a_green_release_of_40_objects_is_brief(ciwait, site, count):
    apps = [deployment(f"w{n}", play=starts(after=2, ready_after=25 + n)) for n in range(count)]
    run = release(ciwait, site, apps).finish(0)
    assert len(run.log.splitlines()) <= 15
    assert f"{31 - count} ConfigMaps, 9 ServiceAccounts: in place" in run.log
    names = [row[1] for row in rows(page(run.summary))]
    rest = f"{31 - count} ConfigMaps, 9 ServiceAccounts"
    assert names == [*(f"Deployment/w{n}" for n in range(count)), rest]
    assert len(run.cases) == len(run.report["waits"]) == 40


def test_trouble_is_told_in_the_log_and_only_once_in_the_summary(ciwait, site):
    apps = [deployment("web", play=crashes(log="no licence")), deployment("ok", play="settled")]
    run = release(ciwait, site, apps, STRICT).finish(1)
    assert "FAILED   Deployment/web" in run.log
    assert run.summary.count("no licence") == 1
    assert "⚠️" not in run.summary
