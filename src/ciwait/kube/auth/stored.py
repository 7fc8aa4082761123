"""The credentials that a kubeconfig holds or points to."""

import time

from ciwait.kube.auth.kubeconfig import Entry, decode
from ciwait.kube.http.credentials import Credential, CredentialSource
from ciwait.model.errors import CredentialsError

_REREAD_AFTER = 60  # seconds; client-go's period for token files


class Stored(CredentialSource):
    """Files may be replaced during a run."""

    is_instant = True

    def __init__(self, user: Entry, authorization: str) -> None:
        self.description = f"the credentials of {user.place}"
        self._user = user
        self._authorization = authorization
        self._last_good: Credential | None = None

    def fetch(self) -> Credential:
        try:
            authorization = self._read_token()
            certificate, key = read_client_certificate(self._user)
        except CredentialsError:
            if self._last_good is None:
                raise
            last = self._last_good  # a file is in the middle of being replaced
            return Credential(last.authorization, last.certificate, last.key, time.time() + 1)
        self._last_good = Credential(authorization, certificate, key, time.time() + _REREAD_AFTER)
        return self._last_good

    def _read_token(self) -> str:
        if not self._user.has("tokenFile"):
            return self._authorization
        try:
            return bearer(decode(self._user.content("tokenFile")), self._user, "its tokenFile")
        except CredentialsError:
            if self._last_good is None and self._authorization:
                return self._authorization
            raise


def bearer(token: str, user: Entry, origin: str) -> str:
    """Checked here, because http.client quotes a header that it refuses."""
    token = token.strip()
    if not token:
        raise user.error(f"{origin} is empty")
    if not (token.isascii() and token.isprintable()):
        raise user.error(f"{origin} holds a line break or another character that no token has")
    return f"Bearer {token}"


def read_client_certificate(user: Entry) -> tuple[bytes, bytes]:
    if not user.has("client-certificate", "client-certificate-data"):
        return b"", b""
    certificate, key = user.content("client-certificate"), user.content("client-key")
    if not certificate or not key:
        raise user.error("a client certificate and its key must both be given, and not be empty")
    return certificate, key
