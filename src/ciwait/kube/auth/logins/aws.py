"""An EKS token: a signed request for the caller's identity, which the cluster sends on to STS."""

import base64
import os
import time
from typing import Any

import botocore.session
from botocore import exceptions
from botocore.config import Config

from ciwait.kube.auth.logins.protocol import REQUEST_TIMEOUT, PluginFlags, Token
from ciwait.model.errors import ClusterError, CredentialsError, Unreachable

_CLUSTER = ("--cluster-name", "--cluster-id", "-i")
_ROLE = ("--role-arn", "--role", "-r")
_WITHOUT_EFFECT = ("--output", "--no-cli-pager", "--cache")
_KNOWN = (*_CLUSTER, *_ROLE, *_WITHOUT_EFFECT, "--region", "--profile", "--external-id", "-e")
_LIFETIME = 15 * 60  # EKS fixes it, whatever the URL says
_PASSING_ERRORS = ("Throttling", "RequestLimitExceeded", "IDPCommunicationError")
_NO_CREDENTIALS = (
    "there are no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, as "
    "aws-actions/configure-aws-credentials does, or AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE. "
    "For this machine's own role, set AWS_EC2_METADATA_DISABLED=false"
)


def log_in(flags: PluginFlags) -> Token:
    flags.allow_only(_KNOWN)
    if not (cluster := flags.get(*_CLUSTER)):
        raise CredentialsError("the plugin's args have no --cluster-name")
    try:
        url = _signed_url(_sts(flags), cluster)
    except (exceptions.BotoCoreError, exceptions.ClientError) as error:
        raise _explain(error) from None
    encoded = base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")
    return Token(f"k8s-aws-v1.{encoded}", time.time() + _LIFETIME)


def _sts(flags: PluginFlags) -> Any:
    """A client with the job's credentials, or with those of the role that the kubeconfig names."""
    session = _session(flags)
    if session.get_credentials() is None:
        raise CredentialsError(_NO_CREDENTIALS)
    client = session.create_client("sts")
    if not (role := flags.get(*_ROLE)):
        return client
    # The name that `aws` gives: trust policies and aws-auth mappings can depend on it.
    request = {"RoleArn": role, "RoleSessionName": "EKSGetTokenAuth"}
    if external_id := flags.get("--external-id", "-e"):
        request["ExternalId"] = external_id
    assumed = client.assume_role(**request)["Credentials"]
    return session.create_client(
        "sts",
        aws_access_key_id=assumed["AccessKeyId"],
        aws_secret_access_key=assumed["SecretAccessKey"],
        aws_session_token=assumed["SessionToken"],
    )


def _session(flags: PluginFlags) -> Any:
    session = botocore.session.Session(profile=flags.get("--profile") or None)
    # botocore itself reads only AWS_DEFAULT_REGION.
    if region := flags.get("--region") or os.environ.get("AWS_REGION"):
        session.set_config_variable("region", region)
    session.set_default_client_config(
        Config(
            connect_timeout=REQUEST_TIMEOUT,
            read_timeout=REQUEST_TIMEOUT,
            retries={"total_max_attempts": 1},  # the run tries again
        )
    )
    # Unasked, it would be a wait for an address that is not there, or a login as the wrong role.
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    return session


def _signed_url(sts: Any, cluster: str) -> str:
    def name_the_cluster(request: Any, **_: object) -> None:
        request.headers["x-k8s-aws-id"] = cluster

    sts.meta.events.register("before-sign.sts.GetCallerIdentity", name_the_cluster)
    return str(sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET"))


def _explain(error: Any) -> ClusterError:
    if isinstance(error, exceptions.ProfileNotFound):
        return CredentialsError(
            f"{error}. AWS_PROFILE or --profile names it, perhaps in the kubeconfig; "
            "AWS_CONFIG_FILE and AWS_SHARED_CREDENTIALS_FILE say where profiles are"
        )
    if isinstance(error, exceptions.ClientError):
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        code = error.response.get("Error", {}).get("Code")
        may_pass = status >= 500 or status == 429 or code in _PASSING_ERRORS
    else:
        no_answer = isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)
        may_pass = no_answer and not isinstance(error, exceptions.SSLError)
    return (Unreachable if may_pass else CredentialsError)(str(error))
