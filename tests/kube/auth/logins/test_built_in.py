"""What needs no cloud library. The tests that load one are in `offline`."""

import subprocess
import sys
from pathlib import Path

import pytest

from ciwait.kube.auth.logins.built_in import Cloud, cloud_of
from tests.kube.kubeconfigs import NOWHERE, credential, open_transport, refusal
from tests.support.loopback_only import REFUSED
from tests.support.servers.clouds import AKS, EKS, exec_user

ROOT = Path(__file__).parents[4]


@pytest.fixture
def no_extras(monkeypatch):
    monkeypatch.setattr(Cloud, "is_installed", False)


@pytest.mark.parametrize(
    ("command", "arguments", "extra"),
    [
        ("aws", EKS, "aws"),
        (r"C:\Program Files\Amazon\aws.exe", EKS, "aws"),
        ("aws-iam-authenticator", ("token", "-i", "shop"), "aws"),
        ("/usr/lib/google-cloud-sdk/bin/gke-gcloud-auth-plugin", (), "gcp"),
        ("kubelogin", AKS, "azure"),
        ("kubelogin", ("get-token", "--server-id=aks"), "azure"),
        ("kubelogin", ("get-token", "--oidc-issuer-url=https://id.example"), None),
        ("aws", ("secretsmanager", "get-secret-value"), None),
        ("aws-vault", ("exec", "shop", "--", "aws", *EKS), None),
    ],
)
def test_only_a_clouds_own_plugin_is_replaced(command, arguments, extra):
    assert getattr(cloud_of(command, arguments), "extra", None) == extra


@pytest.mark.usefixtures("no_extras")
def test_without_the_extra_the_error_names_the_install(tmp_path, monkeypatch):
    (tmp_path / "checkout").mkdir()
    monkeypatch.chdir(tmp_path / "checkout")
    Path("aws").touch()  # not on the PATH, so not the plugin
    transport = open_transport({"server": NOWHERE}, exec_user("aws", *EKS), {"PATH": str(tmp_path)})
    with refusal("exec plugin aws was not found. Install it, or") as caught:
        transport.get("/", timeout=30)
    assert "pip install 'ciwait[aws] @ git+" in str(caught.value)


@pytest.mark.usefixtures("no_extras")
def test_a_plugin_that_is_there_is_used(serve, tmp_path):
    (tmp_path / "aws").write_text(f"#!/bin/sh\necho '{credential(token='its-own')}'")
    (tmp_path / "aws").chmod(0o755)
    server = serve(lambda request: request.answer())
    transport = open_transport(server.entry, exec_user("aws", *EKS), {"PATH": str(tmp_path)})
    transport.get("/", timeout=30)
    assert server.requests[0][1]["Authorization"] == "Bearer its-own"


def test_the_logins_with_loopback_as_the_only_network(tmp_path):
    tests = ["-m", "pytest", "-q", f"--basetemp={tmp_path}", Path(__file__).with_name("offline")]
    command = [sys.executable, "-m", "tests.support.loopback_only", sys.executable, *tests]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    if done.returncode == REFUSED:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
