import json
import subprocess
import sys
from pathlib import Path

import pytest

from ciwait.kube.auth.logins.protocol import TRY_AGAIN
from tests.kube.kubeconfigs import MARKER
from tests.kube.servers import Scripted
from tests.support.servers.clouds import ACCOUNT

FILE = "GOOGLE_APPLICATION_CREDENTIALS"


def test_a_workload_identity_becomes_its_service_account(log_in, clouds):
    assert log_in("gcp", (), clouds.gcp).holder == f"google:{ACCOUNT}"


def test_the_kubeconfig_can_name_an_account_to_impersonate(log_in, clouds, monkeypatch):
    monkeypatch.setattr(
        "google.auth.iam._build_iam_endpoint",
        lambda account, *_: f"{clouds.url}/{account}:generateAccessToken",
    )
    variables = clouds.gcp
    credentials = json.loads(Path(variables[FILE]).read_text())
    del credentials["service_account_impersonation_url"]
    Path(variables[FILE]).write_text(json.dumps(credentials))
    assert log_in("gcp", (), variables).holder == "google:pool"
    flags = [f"--impersonate_service_account={ACCOUNT}"]
    assert log_in("gcp", flags, variables).holder == f"google:{ACCOUNT}"


def test_the_machines_account_is_used_when_asked_for(clouds, tmp_path):
    """In a process of its own, since the library reads the variable when it is imported."""
    answer = {"email": ACCOUNT, "scopes": [], "access_token": "machine", "expires_in": 600}
    headers = {"Content-Type": "application/json"}
    with Scripted(lambda request: request.answer(200, answer, headers)) as server:
        variables = {"GCE_METADATA_HOST": server.address, "HOME": str(tmp_path)}
        variables["KUBERNETES_EXEC_INFO"] = '{"apiVersion": "v1"}'
        command = [sys.executable, "-m", "ciwait.kube.auth.logins", "gcp"]
        output = subprocess.check_output(command, env=variables, timeout=120)
    assert json.loads(output)["status"]["token"] == "machine"


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        ((), {}, f"there are no Google credentials. Set {FILE}"),
        ((), {FILE: f'{{"private_key": "{MARKER}"}}'}, f"{FILE} does not name a file"),
        ((), {FILE: __file__}, "is not a valid json file"),
        (("--account", "ann"), {}, "needs the plugin itself"),
    ],
)
def test_a_refusal_says_why(log_in, arguments, variables, words):
    outcome = log_in("gcp", arguments, variables)
    assert outcome.code == 1
    assert words in outcome.error


def test_an_outage_is_tried_again_and_an_unknown_certificate_is_not(log_in, clouds):
    clouds.outages = 1
    assert log_in("gcp", (), clouds.gcp).code == TRY_AGAIN
    outcome = log_in("gcp", (), clouds.gcp | {"SSL_CERT_FILE": ""})
    assert outcome.code == 1
    assert "the TLS certificate of 127.0.0.1 is not trusted" in outcome.error
