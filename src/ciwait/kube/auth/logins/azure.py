"""An AKS token: an access token from Microsoft Entra ID for the cluster's server application."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import msal

from ciwait.kube.auth.github_oidc import identity_token, offers_identity
from ciwait.kube.auth.logins.protocol import PluginFlags, Token, WebSession, needs_plugin
from ciwait.masking.mask import Mask
from ciwait.model.errors import CredentialsError
from ciwait.model.shapes import Json, as_text

_EXCHANGE_AUDIENCE = "api://AzureADTokenExchange"
_PUBLIC_AUTHORITY = "https://login.microsoftonline.com"
_AUTHORITIES = {
    "azurechinacloud": "https://login.chinacloudapi.cn",
    "azureusgovernment": "https://login.microsoftonline.us",
    "azureusgovernmentcloud": "https://login.microsoftonline.us",
}
# With any other method, --client-id is the application through which people sign in.
_METHODS_OF_APPLICATIONS = ("spn", "workloadidentity")
_NO_PROOF = (
    "nothing proves who the job is. Give it `permissions: {id-token: write}` on GitHub, or set "
    "AZURE_FEDERATED_TOKEN_FILE or AZURE_CLIENT_SECRET"
)


class _Settings:
    """As in kubelogin, a variable overrides a flag."""

    def __init__(self, flags: PluginFlags) -> None:
        self.flags = flags
        self._environ = {} if flags.is_on("--disable-environment-override") else dict(os.environ)
        self.method = self._environ.get("AAD_LOGIN_METHOD") or flags.get("--login", "-l")

    def get(self, name: str, *flags: str) -> str:
        variables = [f"AZURE_{name}", f"AAD_SERVICE_PRINCIPAL_{name}"]
        if self.flags.is_on("--use-azurerm-env-vars"):
            variables.insert(0, f"ARM_{name}")
        given = (self._environ[each] for each in variables if each in self._environ)
        return next(given, "") or self.flags.get(*flags)


def log_in(flags: PluginFlags) -> Token:
    for flag in ("--pop-enabled", "--legacy"):
        if flags.is_on(flag):
            raise needs_plugin(flag)
    settings, server = _Settings(flags), flags.get("--server-id")
    ask = _as_managed_identity if settings.method == "msi" else _as_application
    answer = ask(settings, server)
    if "access_token" not in answer:
        reason = as_text(answer.get("error_description") or answer.get("error"))
        raise CredentialsError(f"Entra ID gave no token: {reason}")
    return Token(answer["access_token"], time.time() + int(answer["expires_in"]))


def _as_application(settings: _Settings, server: str) -> Json:
    own_flag = ["--client-id"] if settings.method in _METHODS_OF_APPLICATIONS else []
    client = settings.get("CLIENT_ID", *own_flag)
    tenant = settings.get("TENANT_ID", "--tenant-id", "-t")
    needed = {"AZURE_CLIENT_ID": client, "AZURE_TENANT_ID": tenant}
    if missing := [name for name, value in needed.items() if not value]:
        raise CredentialsError(f"set {' and '.join(missing)}, which azure/login does not export")
    cloud = settings.flags.get("--environment", "-e").lower()
    host = settings.get("AUTHORITY_HOST", "--authority-host")
    host = (host or _AUTHORITIES.get(cloud, _PUBLIC_AUTHORITY)).rstrip("/")
    proof = _proof(settings)
    try:
        application = msal.ConfidentialClientApplication(
            client, proof, f"{host}/{tenant}", instance_discovery=False, http_client=WebSession()
        )
    except ValueError:
        raise CredentialsError(f"{host} knows no such tenant: check AZURE_TENANT_ID") from None
    return dict(application.acquire_token_for_client([f"{server}/.default"]))


def _proof(settings: _Settings) -> str | dict[str, Callable[[], str]]:
    secret = settings.get("CLIENT_SECRET", "--client-secret")
    if secret and settings.method != "workloadidentity":
        return secret
    certificate = settings.get("CLIENT_CERTIFICATE", "--client-certificate")
    if settings.method == "spn" and (certificate or settings.get("CLIENT_CERTIFICATE_PATH")):
        raise needs_plugin("a client certificate")
    token = _federated_token(settings)
    return {"client_assertion": lambda: token}


def _federated_token(settings: _Settings) -> str:
    if path := settings.get("FEDERATED_TOKEN_FILE", "--federated-token-file"):
        try:
            return Path(path).read_text().strip()
        except OSError as error:
            raise CredentialsError(
                f"cannot read the file that AZURE_FEDERATED_TOKEN_FILE names: {error.strerror}"
            ) from None
    if not offers_identity(os.environ):
        raise CredentialsError(_NO_PROOF)
    return identity_token(_EXCHANGE_AUDIENCE, os.environ, Mask())


def _as_managed_identity(settings: _Settings, server: str) -> Json:
    identity = msal.SystemAssignedManagedIdentity()
    if client := settings.get("CLIENT_ID", "--client-id"):
        identity = msal.UserAssignedManagedIdentity(client_id=client)
    elif resource := settings.flags.get("--identity-resource-id"):
        identity = msal.UserAssignedManagedIdentity(resource_id=resource)
    application = msal.ManagedIdentityClient(identity, http_client=WebSession())
    return dict(application.acquire_token_for_client(resource=server))
