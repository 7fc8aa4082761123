"""The identity token of a GitHub Actions job, which GitHub issues afresh whenever it is asked."""

from collections.abc import Mapping
from urllib.parse import quote

from ciwait.kube.auth.kubeconfig import Entry
from ciwait.kube.auth.oidc import ask_issuer
from ciwait.kube.auth.stored import bearer
from ciwait.kube.http.credentials import Credential, CredentialSource, token_expiry
from ciwait.masking.mask import Mask
from ciwait.model.errors import CredentialsError
from ciwait.model.shapes import as_text

_URL, _TOKEN = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
_SERVICE = Entry("GitHub's token service")
_EARLY = 60  # seconds before its expiry at which a token is renewed


class GitHubOidc(CredentialSource):
    def __init__(self, audience: str, environ: Mapping[str, str], mask: Mask) -> None:
        if not offers_identity(environ):
            raise CredentialsError(
                f"--github-oidc needs {_URL} and {_TOKEN}, which GitHub Actions sets in a job "
                "that has `permissions: {id-token: write}`"
            )
        self.description = f'the job\'s GitHub identity token for the audience "{audience}"'
        self._audience, self._environ, self._mask = audience, environ, mask

    def fetch(self) -> Credential:
        token = identity_token(self._audience, self._environ, self._mask)
        expires = token_expiry(token)
        return Credential(
            bearer(token, _SERVICE, "its token"), expires=expires - _EARLY if expires else None
        )


def offers_identity(environ: Mapping[str, str]) -> bool:
    return bool(environ.get(_URL) and environ.get(_TOKEN))


def identity_token(audience: str, environ: Mapping[str, str], mask: Mask) -> str:
    mask.remember(environ[_TOKEN])
    separator = "&" if "?" in environ[_URL] else "?"
    url = f"{environ[_URL]}{separator}audience={quote(audience, safe='', errors='replace')}"
    authorization = bearer(environ[_TOKEN], _SERVICE, _TOKEN)
    issuer = Entry(_SERVICE.place, {"server": url})
    status, answer = ask_issuer(issuer, {}, authorization, environ, mask)
    if status != 200 or not (token := as_text(answer.get("value"))):
        reason = mask.clean(as_text(answer.get("message")))[:200] or "no reason given"
        raise _SERVICE.error(f"it gave no token ({status}, {reason})")
    return token
