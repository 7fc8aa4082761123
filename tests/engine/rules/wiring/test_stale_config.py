"""Pods against the time at which their ConfigMap was written."""

import pytest

from tests.support.manifests import config_map, container, deployment
from tests.support.pods import timestamp
from tests.support.virtual.scripts import starts
from tests.support.wiring import queries_of, warnings_of

ENV_FROM = {"envFrom": [{"configMapRef": {"name": "app"}}]}
ENV = {"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "app", "key": "a"}}}]}
MOUNT = {"name": "app", "mountPath": "/etc/app"}


def web(reads, play="settled"):
    volumes = [{"name": "app", "configMap": {"name": "app"}}]
    return deployment("web", 2, containers=[container(**reads)], volumes=volumes, play=play)


def write(cluster, age=0, field="f:data"):
    writer = {"time": timestamp(cluster.time() - age), "fieldsV1": {field: {"f:a": {}}}}
    cluster.put(config_map("app", metadata={"managedFields": [writer]}))


@pytest.mark.parametrize("reads", [ENV_FROM, ENV, {"volumeMounts": [MOUNT | {"subPath": "a"}]}])
def test_pods_older_than_what_they_read_at_start_get_a_warning(release, cluster, reads):
    write(cluster)
    run = release(web(reads)).finish(0)
    (warning,) = warnings_of(run)
    assert warning.startswith("2 pods started before ConfigMap/app was last written")
    assert [query.whole for query in queries_of(run, "ConfigMap")] == [False]


@pytest.mark.parametrize("written", [{"age": 7200}, {"field": "f:metadata"}])
def test_an_earlier_write_or_one_to_its_labels_is_no_finding(release, cluster, written):
    write(cluster, **written)
    assert warnings_of(release(web(ENV_FROM)).finish(0)) == []


def test_a_role_without_config_maps_is_not_told(release, cluster):
    cluster.faults.deny("ConfigMap")
    assert warnings_of(release(web(ENV_FROM)).finish(0)) == []


@pytest.mark.parametrize("workload", [web({"volumeMounts": [MOUNT]}), web(ENV, starts(after=2))])
def test_a_whole_volume_or_new_pods_are_no_finding(release, cluster, workload):
    write(cluster)
    assert warnings_of(release(workload).finish(0)) == []
