"""Each login against a real API server. CIWAIT_UNDER_TEST may name another build's command."""

import json
import os
import shlex
import subprocess
import sys
import time
from urllib.parse import parse_qs

import pytest

from tests.kube.kubeconfigs import MARKER, V1, data, document, save
from tests.support import binaries
from tests.support.api import Api, Refused, eventually
from tests.support.manifests import config_map
from tests.support.runner import Runner
from tests.support.servers.clouds import ACCOUNT, AKS, AWS_KEYS, EKS, ROLE, exec_user, signed_url

COMMAND = shlex.split(os.environ.get("CIWAIT_UNDER_TEST", "")) or True
WAIT = ("configmap/settings", "--for=create", "--connect-timeout=2m")
TOKEN_CACHE = 11  # seconds for which the API server remembers a token, whatever its flags say
# A user of the kubeconfig, flags, the stand-in's variables, and whom the server sees.
LOGINS = {
    "eks": (exec_user("aws", *EKS), (), "aws", "aws:job:eu-west-1"),
    "eks-role": (exec_user("aws", *EKS, "--role", ROLE), (), "aws", "aws:role:eu-west-1"),
    "gke": (exec_user("gke-gcloud-auth-plugin"), (), "gcp", f"google:{ACCOUNT}"),
    "aks": (exec_user("kubelogin", *AKS), (), "azure", "entra:federated"),
    "github": ({}, ("--github-oidc=shop",), "github", "github:shop"),
}
AT_A_FIXED_TIME = """
import datetime, sys, botocore.auth
from ciwait.kube.auth.logins.__main__ import main
botocore.auth.get_current_datetime = lambda: datetime.datetime.fromisoformat(sys.argv[1])
sys.exit(main(["aws", *sys.argv[2:]]))
"""


@pytest.fixture
def start(cluster, namespace, tmp_path):
    runner = Runner(tmp_path, None)

    def begin(user, flags, variables):
        entry = {"server": cluster.server, "certificate-authority-data": data(cluster.ca_file)}
        kubeconfig = save(tmp_path / "config", document(entry, user, namespace=namespace))
        variables = variables | {"PATH": str(tmp_path), "CIWAIT_PLUGIN_TIMEOUT": "2m"}
        return runner.start(*WAIT, *flags, kubeconfig=kubeconfig, env=variables, process=COMMAND)

    yield begin
    runner.close()


def wait_for_watch(run, cluster, namespace, user):
    def watches():
        assert run.code is None, run.log
        events = cluster.audit(user)
        return any(each["verb"] == "watch" and namespace in each["requestURI"] for each in events)

    eventually(watches, "a watch", timeout=180)


@pytest.mark.parametrize("name", LOGINS)
def test_a_wait_passes_and_a_revoked_token_is_replaced(name, start, clouds, cluster, namespace):
    user, flags, variables, holder = LOGINS[name]
    # The timer makes ciwait read afresh, which takes a token that works.
    run = start(user, (*flags, "--stable-for=1s"), getattr(clouds, variables) | AWS_KEYS)
    wait_for_watch(run, cluster, namespace, holder)
    tokens = list(clouds.issued)
    clouds.issued.clear()
    is_revocable = variables != "aws"  # whose tokens are signed, not issued
    run.keeps_waiting(TOKEN_CACHE if is_revocable else 0)
    cluster.create(config_map("settings"), namespace)
    run.finish(0, timeout=180)
    assert "warning" not in run.log
    assert clouds.issued or not is_revocable
    assert not [each for each in (MARKER, *tokens) if each in run.log + run.junit + run.summary]


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("eks", "AWS_ACCESS_KEY_ID"),
        ("gke", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("aks", "AZURE_CLIENT_ID"),
        ("github", "ACTIONS_ID_TOKEN_REQUEST_URL"),
    ],
)
def test_without_credentials_the_error_names_the_variable(name, variable, start):
    assert variable in start(*LOGINS[name][:2], {}).finish(4, timeout=180).log


def test_a_token_that_cannot_be_renewed_serves_through_its_watch(start, clouds, cluster, namespace):
    token = clouds.issue("static")
    run = start({"token": token}, ["--stable-for=1s"], {})
    wait_for_watch(run, cluster, namespace, "static")
    clouds.issued[token] = ("static", time.time())
    run.keeps_waiting(TOKEN_CACHE)
    cluster.create(config_map("settings"), namespace)
    run.finish(0)
    with pytest.raises(Refused, match="401"):
        Api(cluster.server, cluster.ca_file, token).get("/api")


def test_a_token_that_has_expired_is_said_to(start, clouds, monkeypatch):
    monkeypatch.setattr(clouds, "lifetime", -60)
    assert "the token expired at 20" in start({"token": clouds.issue("old")}, (), {}).finish(4).log


@pytest.mark.parametrize("more", [(), ("--role", ROLE)])
def test_the_eks_token_is_awsclis_byte_for_byte(more, clouds, tmp_path):
    environ = AWS_KEYS | {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}
    environ |= {"KUBERNETES_EXEC_INFO": json.dumps({"apiVersion": V1})}
    environ |= clouds.aws if more else {}  # signing alone sends nothing

    def token_from(*command):
        output = subprocess.check_output([*command, *EKS, *more], env=environ, timeout=180)
        return json.loads(output)["status"]["token"]

    aws = binaries.find("aws")
    theirs = token_from(aws.with_name("python"), aws)
    (signed_at,) = parse_qs(signed_url(theirs).query)["X-Amz-Date"]
    assert token_from(sys.executable, "-c", AT_A_FIXED_TIME, signed_at) == theirs
    assert clouds.holder(theirs)
