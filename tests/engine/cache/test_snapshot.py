"""What a judgement's questions cause to be read."""

import pytest

from ciwait.kube.watch.feed import Feed
from tests.support.deploys import target
from tests.support.manifests import conditions, crd, custom


@pytest.mark.parametrize("status", [conditions(Ready=True), None], ids=["ready", "no status"])
def test_a_custom_resource_that_is_ready_at_once_reads_no_pods(ciwait, cluster, site, status):
    cluster.status_schemas["Widget"] = "named fields" if status else "nothing"
    definition = cluster.apply(crd("Widget", "example.com"))
    widget = site.apply(custom(definition, "one") | {"status": status})
    cluster.sleep(100)
    run = ciwait(target(widget)).finish(0)
    assert {read.query.kind.name for _, read in run.reads if isinstance(read, Feed)} == {"Widget"}
