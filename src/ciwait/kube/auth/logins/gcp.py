"""A GKE token: an OAuth access token from Google's application default credentials."""

import os
from datetime import UTC
from pathlib import Path
from typing import Any

import google.auth
from google.auth import compute_engine, exceptions, impersonated_credentials
from google.auth.credentials import with_scopes_if_required
from google.auth.transport.requests import Request

from ciwait.kube.auth.logins.protocol import PluginFlags, Token, WebSession, needs_plugin
from ciwait.model.errors import CredentialsError

# Without the second, RBAC sees a service account's number and not its address.
_SCOPES = [
    "https://www.googleapis.com/auth/cloud-platform",
    "https://www.googleapis.com/auth/userinfo.email",
]
_IMPERSONATE = "--impersonate_service_account"
_ONLY_DEFAULT = "--use_application_default_credentials"
_DEFAULT_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_GCLOUD_FILE = "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE"
_NO_CREDENTIALS = (
    f"there are no Google credentials. Set {_DEFAULT_FILE} to a credentials file, as "
    "google-github-actions/auth does. For this machine's own account, set GCE_METADATA_HOST to "
    "metadata.google.internal"
)


def log_in(flags: PluginFlags) -> Token:
    if flags.get("--account"):
        raise needs_plugin("--account, which names one of gcloud's own logins,")
    flags.allow_only((_IMPERSONATE, _ONLY_DEFAULT, "--project"))
    accounts = flags.get(_IMPERSONATE) or os.environ.get(
        "CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT"
    )
    try:
        credentials = _own_credentials(flags)
        if accounts:
            *delegates, target = accounts.split(",")
            credentials = impersonated_credentials.Credentials(  # type: ignore[no-untyped-call]
                credentials,
                target,
                _SCOPES,
                [f"projects/-/serviceAccounts/{name}" for name in delegates],
            )
        credentials.refresh(Request(WebSession()))
    except exceptions.GoogleAuthError as error:
        raise CredentialsError(": ".join(map(str, error.args))) from None
    expiry = credentials.expiry
    return Token(credentials.token, expiry.replace(tzinfo=UTC).timestamp() if expiry else None)


def _own_credentials(flags: PluginFlags) -> Any:
    """Left to itself, the library would go on to try the metadata server, for many seconds."""
    names = (_DEFAULT_FILE,) if flags.is_on(_ONLY_DEFAULT) else (_GCLOUD_FILE, _DEFAULT_FILE)
    for name in names:
        if name in os.environ:
            if not os.path.isfile(os.environ[name]):  # noqa: PTH113 - takes a pasted key too
                raise CredentialsError(f"{name} does not name a file that is visible here")
            return _from_file(os.environ[name])
    folder = os.environ.get("CLOUDSDK_CONFIG") or Path.home() / ".config/gcloud"
    if (saved := Path(folder, "application_default_credentials.json")).is_file():
        return _from_file(str(saved))
    if "GCE_METADATA_HOST" in os.environ:
        return compute_engine.Credentials(scopes=_SCOPES)  # type: ignore[no-untyped-call]
    raise CredentialsError(_NO_CREDENTIALS)


def _from_file(path: str) -> Any:
    os.environ[_DEFAULT_FILE] = path
    # Given scopes here, it would also look the project up, which needs another right.
    credentials, _ = google.auth.default()
    return with_scopes_if_required(credentials, _SCOPES)  # type: ignore[no-untyped-call]
