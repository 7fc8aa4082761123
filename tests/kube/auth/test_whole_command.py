"""Credentials as a whole run meets them."""

import pytest

from tests.kube.kubeconfigs import MARKER, SECRET, credential, data, document, plugin, save
from tests.support.api import eventually
from tests.support.manifests import allow, config_map

WAIT = ("configmap/settings", "--for=create")


def assert_private(run):
    assert MARKER not in run.log + run.junit + run.summary + str(run.report)


@pytest.mark.parametrize(
    ("user", "words"),
    [
        (lambda: {"token": SECRET}, "Unauthorized"),
        (lambda: {"token": f"{SECRET}\n{SECRET}"}, "line break"),
        (lambda: [SECRET], "must be a mapping"),
        (lambda: plugin('echo "$1"; echo "denied $1" >&2; exit 1', SECRET), "denied [redacted]"),
    ],
    ids=["refused", "malformed-token", "malformed-user", "failing-plugin"],
)
def test_bad_credentials_exit_4_and_reach_no_report(ciwait, real, tmp_path, user, words):
    kubeconfig = save(tmp_path / "config", document(real, user()))
    run = ciwait.start(*WAIT, "--connect-timeout=2s", kubeconfig=kubeconfig).finish(4)
    assert words in run.log
    assert words in run.junit
    assert_private(run)


def test_the_token_flag_reaches_no_report(ciwait):
    run = ciwait.start(*WAIT, "--connect-timeout=2s", "--token", SECRET).finish(4)
    assert_private(run)


def test_a_token_that_expires_mid_wait_is_replaced(ciwait, cluster, namespace, relay, tmp_path):
    old, new = cluster.token, cluster.token_for(namespace, [allow("get list watch", "configmaps")])
    entry = {"server": relay.server, "certificate-authority-data": data(relay.ca_file)}
    user = plugin('cat "$1"', save(tmp_path / "answer", credential(token=old)))
    kubeconfig = save(tmp_path / "config", document(entry, user, namespace=namespace))
    run = ciwait.start(*WAIT, kubeconfig=kubeconfig)
    relay.wait_for_watch("configmaps")

    save(tmp_path / "answer", credential(token=new))
    relay.answer(401, when=lambda request: old in request.headers["Authorization"])
    relay.drop()
    cluster.create(config_map("settings"), namespace)
    run.finish(0)
    assert new in relay.requests[-1].headers["Authorization"]


def test_a_stuck_plugin_dies_with_the_run(ciwait, real, stuck, tmp_path):
    kubeconfig = save(tmp_path / "config", document(real, stuck.user))
    run = ciwait.start(*WAIT, kubeconfig=kubeconfig, process=True)
    eventually(stuck.running)
    run.process.terminate()
    run.finish(143)
    eventually(lambda: not stuck.running(), timeout=10)
