"""Other deploy tools' annotations, each in a whole run."""

import pytest

from tests.support.deploys import annotated, blames
from tests.support.manifests import deployment
from tests.support.virtual.scripts import crashes, starts


def test_what_pulumi_does_not_wait_for_fails_the_run_only_if_it_is_named(ciwait, site):
    site.apply(deployment("web", play=starts(after=50)))
    site.apply(deployment("extra", play=crashes(), **annotated({"pulumi.com/skipAwait": "true"})))
    assert ciwait("--all").finish(0).waits["Deployment/web"].status == "passed"
    ciwait("deploy/extra", within=200).finish(1)


@pytest.mark.parametrize("key", ["werf.io/log-regex-skip", "werf.io/log-regex-skip-for-app"])
def test_nelm_leaves_lines_out_of_a_diagnosis(ciwait, site, key):
    play = crashes(log=["no database", "DEBUG closing"])
    site.apply(deployment("web", play=play, **annotated({key: "^DEBUG"})))
    assert "DEBUG" not in blames(ciwait("deploy/web"), 1, "crash-loop", "no database").log


@pytest.mark.parametrize("count", [0, 2])
def test_nelm_limits_the_pods_that_are_followed(ciwait, site, count):
    limit = annotated({"werf.io/show-logs-only-for-number-of-replicas": str(count)})
    site.apply(deployment("web", 3, play=starts(after=1, ready_after=5, log="hello"), **limit))
    assert ciwait("deploy/web", "--logs=follow").finish(0).log.count("hello") == count
