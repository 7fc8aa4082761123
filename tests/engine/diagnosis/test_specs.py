"""The spec beside the complaint."""

import pytest

from tests.support.deploys import blames, everything, started
from tests.support.manifests import config_map, container, deployment, resource

SOON = "--timeout=2s"


def unschedulable(site, cluster):
    status = {"allocatable": {"cpu": "3920m", "memory": "8388608Ki"}}
    cluster.put(resource("v1", "Node", "node1", labels={"disk": "ssd"}, status=status))
    app = container(resources={"requests": {"cpu": "500", "memory": "1Gi"}})
    site.lack_room(site.launch(deployment("web", containers=[app], nodeSelector={"disk": "sdd"})))


def test_a_request_and_a_selector_stand_beside_what_nodes_have(ciwait, site, cluster):
    unschedulable(site, cluster)
    facts = "cpu 500 (whole cores", "has cpu 3920m", "memory 8.0Gi", "disk=sdd", "disk is ssd"
    blames(ciwait("deploy/web", SOON), 3, "unschedulable", *facts)


@pytest.mark.parametrize("trouble", ["deny", "fail"])
def test_nodes_that_cannot_be_read_are_not_complained_of(ciwait, site, cluster, trouble):
    unschedulable(site, cluster)
    getattr(cluster.faults, trouble)("Node")
    run = blames(ciwait("deploy/web", SOON), 3, "unschedulable", "requests cpu 500")
    assert ("Role" in everything(run), run.result.warnings) == (False, ())
    assert run.seconds < 4.5


def test_a_probes_port_stands_beside_the_declared_ones(ciwait, site, pods):
    app = container(ports=[{"name": "http", "containerPort": 3000}])
    pods.start(site.launch(deployment("web", containers=[app])))
    facts = "GET /healthz on port 8080", "declares 3000 (http)"
    blames(ciwait("deploy/web", SOON), 3, "readiness-probe", *facts)


@pytest.mark.parametrize(
    ("source", "name", "message", "near"),
    [
        ("configMap", "db", "couldn't find key db_url in ConfigMap shop/db", "nearest is DB_URL"),
        ("secret", "db", "couldn't find key db_url in Secret shop/db", "nearest is db-url"),
        ("secret", "dbs", 'secret "dbs" not found', "there is a Secret named db"),
    ],
)
def test_what_is_missing_gets_its_nearest(ciwait, site, cluster, pods, source, name, message, near):
    for kind, key in (("ConfigMap", "DB_URL"), ("Secret", "db-url")):
        writers = {"managedFields": [{"fieldsV1": {"f:data": {".": {}, f"f:{key}": {}}}}]}
        cluster.put(resource("v1", kind, "db", metadata=writers, data={key: "Zq9"}))
    env = [{"name": "DB", "valueFrom": {f"{source}KeyRef": {"name": name, "key": "db_url"}}}]
    pod = site.launch(deployment("web", containers=[container(env=env)]))
    pods.hold(pod, "CreateContainerConfigError", message)
    run = blames(ciwait("deploy/web", SOON), 3, "missing-config", near)
    assert "Zq9" not in everything(run)
    queries = [made.read.query for made in run.reads if hasattr(made.read, "query")]
    assert not any(query.whole for query in queries if query.kind.name == "ConfigMap")


def test_a_claim_with_no_class_quotes_its_normal_event(ciwait, cluster):
    spec = {"resources": {"requests": {"storage": "1Gi"}}}
    claim = resource("v1", "PersistentVolumeClaim", "data", spec=spec, status={"phase": "Pending"})
    cluster.put(resource("storage.k8s.io/v1", "StorageClass", "fast"))
    about = {"involvedObject": {"uid": cluster.put(claim)["metadata"]["uid"]}, "type": "Normal"}
    cluster.put(resource("v1", "Event", "e", message="no storage class is set", **about))
    facts = "no storage class is set", "1Gi, no storageClassName", "fast; the default is not set"
    blames(ciwait("pvc/data", SOON), 3, "not-ready", *facts)


def test_the_object_that_holds_a_namespace_is_named(ciwait, cluster):
    cluster.put(config_map("held", metadata={"finalizers": ["example.com/keep"]}), "old")
    message = "Some resources are remaining: configmaps. has 1 resource instances"
    remaining = {"type": "NamespaceContentRemaining", "status": "True", "message": message}
    going = {"deletionTimestamp": "2030-01-01T00:00:00Z"}
    cluster.put(
        resource("v1", "Namespace", "old", metadata=going, status={"conditions": [remaining]})
    )
    run = started(ciwait, "ns/old", "--for=delete", SOON)
    blames(run, 3, "not-deleted", "ConfigMap/held has the finalizer example.com/keep")


def test_a_cluster_that_stops_answering_still_gives_the_last_diagnosis(ciwait, site, cluster):
    unschedulable(site, cluster)
    run = started(ciwait, "deploy/web", "--timeout=10s")
    cluster.faults.fail()
    causes = [each.cause for each in run.finish(4).wait.diagnoses]
    assert causes == ["cluster-unreachable", "unschedulable"]
    assert "nodeSelector disk=sdd" in run.summary


def test_a_host_in_the_log_gets_its_nearest_service(ciwait, site, cluster, pods):
    cluster.put(resource("v1", "Service", "postgres"))
    pod = pods.start(site.launch(deployment("web")))
    pods.log(pod, "cannot reach postgress:5432", "cannot reach postgres:5432")
    run = blames(ciwait("deploy/web", SOON), 3, "readiness-probe", "no Service named postgress")
    assert run.log.count("no Service named") == 1


@pytest.mark.parametrize(
    ("reason", "cause", "fact"),
    [("OOMKilled", "oom-killed", "OOMKilled"), ("Error", "readiness-probe", "app exited 137")],
)
def test_a_death_long_before_the_timeout_is_not_lost(ciwait, site, pods, reason, cause, fact):
    pod = pods.start(site.launch(deployment("web")))
    run = started(ciwait, "deploy/web", "--timeout=40s")
    pods.crash(pod, code=137, reason=reason)
    pods.start(pod)
    blames(run, 3, cause, fact)
