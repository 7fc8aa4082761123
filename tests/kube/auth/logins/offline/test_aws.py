import pytest

from ciwait.kube.auth.logins.protocol import TRY_AGAIN
from tests.kube.servers import Scripted
from tests.support.servers.clouds import AWS_KEYS, AWS_SECRETS, CLUSTER, EKS, ROLE


@pytest.mark.parametrize(
    ("arguments", "holder"),
    [
        (EKS, "aws:job:eu-west-1"),
        ((*EKS, "--role", ROLE), "aws:role:eu-west-1"),
        (("eks", "get-token", f"--cluster-name={CLUSTER}"), "aws:job:us-east-2"),
        (("token", "-i", CLUSTER, "-r", ROLE), "aws:role:us-east-2"),
    ],
)
def test_the_token_is_signed_for_the_cluster(log_in, clouds, arguments, holder):
    variables = clouds.aws | AWS_KEYS | {"AWS_REGION": "us-east-2", "AWS_PROFILE": ""}
    assert log_in("aws", arguments, variables).holder == holder


def test_a_web_identity_is_exchanged_for_its_role(log_in, clouds, tmp_path):
    (tmp_path / "token").write_text(clouds.issue("github:sts.amazonaws.com"))
    variables = {"AWS_ROLE_ARN": ROLE, "AWS_WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token")}
    assert log_in("aws", EKS, clouds.aws | variables).holder == "aws:role:eu-west-1"


def test_the_machines_role_is_used_only_when_asked_for(log_in):
    role = {"AccessKeyId": "role", "SecretAccessKey": AWS_SECRETS["role"], "Token": "session"}
    role["Expiration"] = "2999-01-01T00:00:00Z"

    def metadata(request):
        request.answer(200, role if request.path.endswith("/node") else b"node")

    with Scripted(metadata) as server:
        variables = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": server.url}
        assert "Set AWS_ACCESS_KEY_ID and" in log_in("aws", EKS, variables).error
        assert server.connections == 0
        variables["AWS_EC2_METADATA_DISABLED"] = "false"
        assert log_in("aws", EKS, variables).holder == "aws:role:eu-west-1"


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (("--role-arn", f"{ROLE}-other"), "(AccessDenied) when calling the AssumeRole"),
        (("--profile", "shop"), "(shop) could not be found. AWS_PROFILE"),
        (("--endpoint-url", "x"), "--endpoint-url needs the plugin itself"),
    ],
)
def test_a_refusal_says_why(log_in, clouds, more, words):
    outcome = log_in("aws", (*EKS, *more), clouds.aws | AWS_KEYS)
    assert outcome.code == 1
    assert words in outcome.error


def test_an_outage_is_tried_again(log_in, clouds):
    clouds.outages = 1
    assert log_in("aws", (*EKS, "--role", ROLE), clouds.aws | AWS_KEYS).code == TRY_AGAIN
