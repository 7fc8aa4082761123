"""Expired tokens, fussy proxies and scarce descriptors, on real connections."""

import base64
import subprocess
import sys

import pytest

from ciwait.kube.watch import client
from ciwait.kube.watch import feed as silent_watch
from tests.support.api import eventually
from tests.support.manifests import allow, config_map, resource
from tests.support.runner import Runner

pytestmark = pytest.mark.full


@pytest.fixture
def ciwait(cluster, namespace, relay, tmp_path):
    runner = Runner(tmp_path, cluster.write_kubeconfig(namespace=namespace, via=relay))
    yield runner
    runner.close()


@pytest.fixture
def impatient(monkeypatch):
    for module in (client, silent_watch):
        monkeypatch.setattr(module, "WATCH_SECONDS", 1)


def test_a_watch_is_kept_past_its_tokens_expiry(impatient, ciwait, relay, cluster, namespace):
    run = ciwait.start("cm/late", "--state=exists", "--stable-for=1s")
    relay.wait_for_watch("configmaps")
    relay.answer(401)
    eventually(lambda: sum(each.status == 401 for each in relay.requests) > 1, "two refusals")
    cluster.create(config_map("late"), namespace)
    run.finish(0)


def test_a_silent_watch_is_replaced_while_its_token_works(impatient, ciwait, relay):
    ciwait.start("cm/late")
    relay.wait_for_watch("configmaps")
    assert relay.wait_for_watch("configmaps", after=len(relay.requests)).query["resourceVersion"]


def test_a_silent_watch_is_followed_by_a_list(impatient, ciwait, relay):
    """A proxy that buffers would hold back the same changes on the next watch."""
    ciwait.start("cm/late")
    relay.wait_for_watch("configmaps")
    seen = len(relay.requests)
    relay.wait_for_watch("configmaps", after=seen)
    assert any("limit" in request.query for request in relay.requests[seen:])


@pytest.mark.parametrize("status", [400, 500])
def test_a_proxy_may_refuse_lists_of_metadata(ciwait, relay, cluster, namespace, status):
    relay.answer(status, when=lambda request: "PartialObjectMetadata" in request.headers["Accept"])
    run = ciwait.start("secret/db")
    relay.wait_for_watch("secrets")
    data = {"password": base64.b64encode(b"not-for-any-output").decode()}
    cluster.create(resource("v1", "Secret", "db", data=data), namespace)
    assert data["password"] not in run.finish(0).log


def test_more_feeds_than_descriptors_take_turns(cluster, namespace, tmp_path):
    names = [f"c{number}" for number in range(120)]
    role = [allow("get list watch", "configmaps", names=names)]
    kubeconfig = cluster.kubeconfig_for(namespace, role)
    command = ["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh", sys.executable, "-m", "ciwait"]
    command += [f"--kubeconfig={kubeconfig}", "--timeout=2m", *(f"cm/{name}" for name in names)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        early = next(line for line in process.stdout if "not found" in line)
        for name in names:
            cluster.create(config_map(name), namespace)
        log = early + process.stdout.read()
    assert process.returncode == 0, log
    assert "warning" not in log
