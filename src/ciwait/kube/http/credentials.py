"""The current credential, fetched once for all threads and again when it expires or is refused."""

import base64
import json
import threading
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ciwait.masking.mask import Mask
from ciwait.model.errors import ClusterError
from ciwait.model.shapes import as_number, dig


@dataclass(frozen=True, slots=True)
class Credential:
    authorization: str = field(default="", repr=False)  # the header's value
    certificate: bytes = field(default=b"", repr=False)
    key: bytes = field(default=b"", repr=False)
    expires: float | None = field(default=None, compare=False)  # Unix time


class CredentialSource(ABC):
    description: str  # completes "Unauthorized, using ..."
    is_instant = False  # it needs no plugin and no issuer, so it can be checked at the start

    @abstractmethod
    def fetch(self) -> Credential: ...

    def holdup(self) -> str:
        """What a fetch in progress is waiting for."""
        return ""

    def close(self) -> None:  # noqa: B027
        """End a fetch in progress."""


class Credentials:
    def __init__(self, source: CredentialSource, mask: Mask) -> None:
        self.source = source
        self._mask = mask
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
            self._mask.remember(
                fresh.authorization.partition(" ")[2], fresh.key.decode(errors="replace")
            )
            # Expired on arrival means that this machine's clock is ahead: let the server judge.
            self._expires = fresh.expires if (fresh.expires or 0) > time.time() else None
            self._current = fresh
            return fresh


def token_expiry(token: str) -> int | None:
    """Of a JSON Web Token. Any other does not tell."""
    try:
        _, claims, _ = token.split(".")
        return as_number(dig(json.loads(base64.urlsafe_b64decode(claims + "==")), "exp"))
    except (ValueError, RecursionError):
        return None


def _time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def expiry_note(authorization: str, accepted_at: float | None, now: float) -> str:
    """To follow the refusal. Times are Unix time."""
    if not authorization.startswith("Bearer "):
        return ""
    if (expires := token_expiry(authorization)) and 0 < expires <= now:
        return f"; the token expired at {_time(expires)}"
    if accepted_at:
        return f"; the token has expired or was revoked: it last worked at {_time(accepted_at)}"
    return ""
