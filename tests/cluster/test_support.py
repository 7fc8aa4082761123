"""The stand-in node and the relay do what other tests rely on."""

import email.utils
import json
import time

import pytest
import urllib3

from tests.support import manifests
from tests.support.api import eventually
from tests.support.playback import tracks
from tests.support.servers.relay import Relay

CASES = sorted(folder.name for folder in manifests.RECORDINGS.iterdir())


def test_every_recorded_pod_plays_to_its_last_status_with_its_events(cluster, namespace):
    def essence(pod):
        statuses = pod["status"].get("containerStatuses", ())
        return pod["status"]["phase"], [(c["restartCount"], list(c["state"])) for c in statuses]

    played = {}
    for case in CASES:
        if tracks(case):
            template = manifests.recorded(case, speed=100)[-1]["spec"]["template"]
            pod = manifests.resource("v1", "Pod", case, **template)
            played[case] = cluster.create(pod, namespace)
    for case, pod in played.items():
        track = tracks(case)[0]
        eventually(lambda: essence(cluster.get(pod)) == essence(track.pod), case)  # noqa: B023
        reasons = {obj["reason"] for _, obj in track.steps if obj["kind"] == "Event"}
        about = {"fieldSelector": f"involvedObject.uid={pod['metadata']['uid']}"}
        eventually(
            lambda: reasons == {e["reason"] for e in cluster.list("v1", "Event", **about)},  # noqa: B023
            f"the events of {case}",
        )


def test_logs_come_through_the_api_server_as_a_kubelet_serves_them(cluster, pods):
    cluster.require_throwaway("the stand-in node's logs")
    pod = pods.create("web")
    path = f"{cluster.path(pod)}/log"
    pods.crash(pod, "one", "two", "three", age=60)
    assert cluster.get(path, tailLines=2) == "two\nthree\n"
    assert cluster.get(path, limitBytes=5) == "one\nt"
    assert cluster.get(path, sinceSeconds=30) == ""
    assert cluster.get(path, timestamps="true").split()[1::2] == ["one", "two", "three"]
    pods.start(pod)
    assert cluster.get(path, previous="true") == "one\ntwo\nthree\n"
    pods.log(pod, '"again"')
    followed = cluster.watch(path, follow="true")
    assert next(followed) == "again"
    pods.crash(pod, '"last"')
    assert list(followed) == ["last"]
    assert cluster.get(path, previous="true").startswith("unable to retrieve container logs")


def test_a_rollout_replaces_and_removes_its_old_pods(cluster, namespace):
    def images():
        pods = cluster.list("v1", "Pod", namespace)
        return [pod["spec"]["containers"][0]["image"] for pod in pods]

    for image in ("app:1", "app:2"):
        cluster.apply(manifests.deployment("web", 2, play="ready", image=image), namespace)
        eventually(lambda: images() == [image, image], image)  # noqa: B023


def client(relay):
    headers = {"Authorization": f"Bearer {relay.cluster.token}"}
    pool = urllib3.PoolManager(ca_certs=str(relay.ca_file), headers=headers, retries=False)
    return lambda path, **options: pool.request("GET", relay.server + path, **options)


def test_the_relay_answers_refuses_and_freezes_on_demand(cluster):
    with Relay(cluster, prefix="/k8s", skew=-600) as relay:
        get = client(relay)
        relay.answer(429, retry_after=2, times=1)
        assert get("/version").headers["Retry-After"] == "2"
        date = email.utils.parsedate_to_datetime(get("/version").headers["Date"])
        assert date.timestamp() < time.time() - 590
        relay.freeze()
        with pytest.raises(urllib3.exceptions.ReadTimeoutError):
            get("/version", timeout=0.5)
        assert get("/version").status == 200
        relay.refuse()
        with pytest.raises(urllib3.exceptions.HTTPError):
            get("/version")
        relay.heal()
        assert get("/version").json()["major"] == "1"
        assert [request.status for request in relay.requests] == [429, 200, 200, 200]


def test_the_relay_ends_a_watch_with_410_inside_the_stream(cluster, namespace, relay):
    path = f"/api/v1/namespaces/{namespace}/configmaps"
    version = cluster.get(path)["metadata"]["resourceVersion"]
    watch = client(relay)(f"{path}?watch=1&resourceVersion={version}", preload_content=False)
    relay.wait_for_watch("configmaps")
    relay.expire_watches()
    assert watch.status == 200
    assert json.loads(watch.read().splitlines()[-1])["object"]["code"] == 410
