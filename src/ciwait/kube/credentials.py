"""The current credential, fetched once for all threads and again when it expires or is refused."""

import threading
import time
from abc import ABC, abstractmethod
from dataclasses import field

from ciwait.kube.kubeconfig import Entry, decode
from ciwait.kube.redaction import Redactor
from ciwait.model.errors import ClusterError, CredentialsError
from ciwait.model.immutable import immutable

_REREAD_AFTER = 60  # seconds; client-go's period for token files


@immutable
class Credential:
    authorization: str = field(default="", repr=False)  # the header's value
    certificate: bytes = field(default=b"", repr=False)
    key: bytes = field(default=b"", repr=False)
    expires: float | None = field(default=None, compare=False)  # Unix time


class CredentialSource(ABC):
    description: str  # completes "Unauthorized, using ..."

    @abstractmethod
    def fetch(self) -> Credential: ...

    def holdup(self) -> str:
        """What a fetch in progress is waiting for."""
        return ""

    def close(self) -> None:  # noqa: B027
        """End a fetch in progress."""


class Credentials:
    def __init__(self, source: CredentialSource, redactor: Redactor) -> None:
        self.source = source
        self._redactor = redactor
        self._lock = threading.Lock()
        self._current: Credential | None = None
        self._expires: float | None = None
        self._failure: ClusterError | None = None

    def get(self, refused: Credential | None = None) -> Credential:
        """`refused` met a 401: it is replaced, unless another thread has done so already."""
        earlier_failure = self._failure
        with self._lock:
            expired = self._expires is not None and time.time() >= self._expires
            if self._current is not None and self._current is not refused and not expired:
                return self._current
            if self._failure is not None and self._failure is not earlier_failure:
                # It failed while this thread queued. A hundred threads must not each try in turn.
                raise type(self._failure)(*self._failure.args)
            try:
                fresh = self.source.fetch()
            except ClusterError as error:
                self._failure = error
                raise
            self._redactor.remember(
                fresh.authorization.partition(" ")[2], fresh.key.decode(errors="replace")
            )
            # Expired on arrival means that this machine's clock is ahead: let the server judge.
            self._expires = fresh.expires if (fresh.expires or 0) > time.time() else None
            self._current = fresh
            return fresh


class Stored(CredentialSource):
    """What the kubeconfig holds or points to. Files may be replaced during a run."""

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
