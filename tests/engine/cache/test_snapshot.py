"""What a judgement's questions cause to be read."""

from ciwait.kube.watch.feed import Feed
from tests.support.deploys import target
from tests.support.manifests import crd, custom


def test_a_custom_resource_that_is_plain_configuration_reads_no_pods(ciwait, cluster, site):
    cluster.status_schemas["Widget"] = "nothing"
    widget = site.apply(custom(cluster.apply(crd("Widget", "example.com")), "one"))
    cluster.sleep(100)
    run = ciwait(target(widget)).finish(0)
    assert {read.query.kind.name for _, read in run.reads if isinstance(read, Feed)} == {"Widget"}
