"""The `oidc` auth-provider: its ID token, renewed at the issuer with the refresh token.

The `kubernetes` package's version has no timeout, and does not verify an issuer that comes
without a certificate authority.
"""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote_plus, urlencode

from ciwait.kube.auth.kubeconfig import Entry
from ciwait.kube.auth.profile import endpoint_of
from ciwait.kube.auth.stored import bearer, read_client_certificate
from ciwait.kube.http.credentials import Credential, CredentialSource, token_expiry
from ciwait.kube.http.endpoint import basic
from ciwait.kube.http.failures import NETWORK_ERRORS, explain_failure
from ciwait.masking.mask import Mask
from ciwait.model.errors import Unreachable
from ciwait.model.shapes import Json, as_map, as_text

_EARLY = 10  # seconds before its expiry at which client-go renews a token
_TIMEOUT = 10
_LARGEST_ANSWER = 1 << 20


class Oidc(CredentialSource):
    def __init__(self, user: Entry, environ: Mapping[str, str], mask: Mask) -> None:
        self.description = f"the OIDC token of {user.place}"
        self._user, self._environ, self._mask = user, environ, mask
        self._config = config = user.child("auth-provider").child("config")
        self._unused_token = config.text("id-token")
        self._token, self._refresh_token = self._unused_token, config.text("refresh-token")
        mask.remember(self._token, self._refresh_token, config.text("client-secret"))
        if not (self._token or self._refresh_token):
            raise user.error("the oidc auth-provider has no id-token and no refresh-token")

    def fetch(self) -> Credential:
        unused, self._unused_token = self._unused_token, ""
        if self._refresh_token and not (unused and _expiry(unused) > time.time()):
            self._renew()
        authorization = bearer(self._token, self._user, "its id-token")
        return Credential(authorization, *read_client_certificate(self._user), _expiry(self._token))

    def _renew(self) -> None:
        issuer = self._config.text("idp-issuer-url").rstrip("/")
        _, metadata = self._ask(f"{issuer}/.well-known/openid-configuration", {})
        if not (url := as_text(metadata.get("token_endpoint"))):
            raise self._user.error("its OIDC issuer names no token endpoint")
        form = {"grant_type": "refresh_token", "refresh_token": self._refresh_token}
        client, secret = self._config.text("client-id"), self._config.text("client-secret")
        status, answer = self._ask(url, form, basic(quote_plus(client), quote_plus(secret)))
        if status != 200:  # some issuers take the client only from the form
            form |= {"client_id": client} | ({"client_secret": secret} if secret else {})
            status, answer = self._ask(url, form)
        if status != 200 or not answer.get("id_token"):
            reason = self._mask.clean(as_text(answer.get("error")))[:100] or "no id_token"
            raise self._user.error(f"its OIDC issuer did not renew the token ({status}, {reason})")
        self._token = as_text(answer["id_token"])
        self._refresh_token = as_text(answer.get("refresh_token")) or self._refresh_token
        self._mask.remember(self._refresh_token)

    def _ask(self, url: str, form: dict[str, str], authorization: str = "") -> tuple[int, Json]:
        keys = ("certificate-authority", "certificate-authority-data")
        settings = {key: self._config.text(f"idp-{key}") for key in keys} | {"server": url}
        issuer = Entry(f"the OIDC issuer of {self._user.place}", settings)
        return ask_issuer(issuer, form, authorization, self._environ, self._mask)


def _expiry(token: str) -> float:
    """Zero when the token does not say."""
    return (token_expiry(token) or _EARLY) - _EARLY


def ask_issuer(
    issuer: Entry,
    form: Mapping[str, str],
    authorization: str,
    environ: Mapping[str, str],
    mask: Mask,
) -> tuple[int, Json]:
    """`issuer` has a cluster's keys, and its `server` is the URL. With a form, it is a POST."""
    endpoint = endpoint_of(issuer, Entry(issuer.place), environ, mask)
    headers = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
    if authorization:
        headers["Authorization"] = authorization
    try:
        with endpoint.client(Credential()).pool_manager as pool:
            response = pool.request(
                "POST" if form else "GET",
                issuer.text("server"),
                body=urlencode(form) or None,
                headers=headers,
                timeout=_TIMEOUT,
                preload_content=False,
            )
            with response:
                body = response.read(_LARGEST_ANSWER)
    except NETWORK_ERRORS as error:
        raise explain_failure(error, endpoint, _TIMEOUT) from None
    if response.status >= 500 or response.status == 429:
        raise Unreachable(f"{issuer.place} answered {response.status}")
    with suppress(ValueError, RecursionError):
        return response.status, as_map(json.loads(body))
    return response.status, {}
