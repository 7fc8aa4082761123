import pytest

from ciwait.kube.auth.logins.protocol import TRY_AGAIN
from ciwait.model.errors import Unreachable
from tests.kube.kubeconfigs import MARKER, open_transport, refusal
from tests.support.servers.clouds import AKS, CLIENT, SECRET, SERVER_ID, TENANT, exec_user

GET_TOKEN = ("get-token", "--server-id", SERVER_ID)
IDENTITY = ("--client-id", CLIENT, "--tenant-id", TENANT)
UNSET = {"AZURE_CLIENT_ID": "", "AZURE_TENANT_ID": ""}


@pytest.mark.parametrize(
    ("arguments", "variables", "holder"),
    [
        (AKS, {}, "entra:federated"),
        (AKS, {"AZURE_CLIENT_SECRET": SECRET}, "entra:secret"),
        ((*GET_TOKEN, "-l", "spn", *IDENTITY, "--client-secret", SECRET), UNSET, "entra:secret"),
        ((*GET_TOKEN, "-l", "workloadidentity"), {"AZURE_CLIENT_SECRET": "x"}, "entra:federated"),
    ],
)
def test_the_job_logs_in_as_its_application(log_in, clouds, arguments, variables, holder):
    assert log_in("azure", arguments, clouds.azure | variables).holder == holder


def test_a_federated_token_can_come_from_a_file(log_in, clouds, tmp_path):
    (tmp_path / "token").write_text(clouds.issue("github:api://AzureADTokenExchange") + "\n")
    variables = {"AZURE_FEDERATED_TOKEN_FILE": str(tmp_path / "token")}
    variables["ACTIONS_ID_TOKEN_REQUEST_URL"] = ""
    assert log_in("azure", AKS, clouds.azure | variables).holder == "entra:federated"


def test_a_managed_identity_is_used_when_the_kubeconfig_asks(log_in, clouds):
    variables = {"IDENTITY_ENDPOINT": f"{clouds.url}/managed", "IDENTITY_HEADER": "header"}
    outcome = log_in("azure", (*GET_TOKEN, "--login", "msi"), clouds.azure | variables)
    assert outcome.holder == f"entra:managed:{CLIENT}"


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (AKS, UNSET, "set AZURE_CLIENT_ID and AZURE_TENANT_ID, which"),
        ((*GET_TOKEN, "--login", "devicecode", *IDENTITY), UNSET, "set AZURE_CLIENT_ID, which"),
        (AKS, {"ACTIONS_ID_TOKEN_REQUEST_URL": ""}, "`permissions: {id-token: write}`"),
        (AKS, {"AZURE_CLIENT_SECRET": MARKER}, "Entra ID gave no token: not known"),
        (AKS, {"AZURE_TENANT_ID": "typo"}, "no such tenant: check AZURE_TENANT_ID"),
        (AKS, {"AZURE_FEDERATED_TOKEN_FILE": "absent"}, "_FILE names: No such file"),
        ((*AKS, "--pop-enabled"), {}, "--pop-enabled needs the plugin itself"),
    ],
)
def test_a_refusal_says_why(log_in, clouds, arguments, variables, words):
    outcome = log_in("azure", arguments, clouds.azure | variables)
    assert outcome.code == 1
    assert words in outcome.error


def test_an_outage_is_tried_again(log_in, clouds):
    clouds.outages = 1
    assert log_in("azure", AKS, clouds.azure | {"AZURE_CLIENT_SECRET": SECRET}).code == TRY_AGAIN


def test_a_run_gets_its_token_once_after_an_outage_and_again_when_refused(clouds, serve, tmp_path):
    def check(request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        request.answer(200 if clouds.holder(token) == "entra:secret" else 401)

    variables = clouds.azure | {"AZURE_CLIENT_SECRET": SECRET, "PATH": str(tmp_path)}
    transport = open_transport(serve(check).entry, exec_user("kubelogin", *AKS), variables)
    clouds.outages = 1
    with refusal("the built-in AKS login got no answer: 127.0.0.1 answered 503", Unreachable):
        transport.get("/", timeout=30)
    for _ in range(2):
        transport.get("/", timeout=30)
    assert len(clouds.issued) == 1
    clouds.issued.clear()
    transport.get("/", timeout=30)
    assert len(clouds.issued) == 1
