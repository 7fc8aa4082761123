"""Sends a request with the current credential over pooled connections, and checks the answer."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from urllib3 import HTTPHeaderDict, HTTPResponse

from ciwait import __version__
from ciwait.kube.credentials import Credential, Credentials, Stored
from ciwait.kube.endpoint import Endpoint
from ciwait.kube.expiry import expiry_note
from ciwait.kube.failures import NETWORK_ERRORS, explain_failure, explain_status
from ciwait.kube.identity import choose_source, impersonation_headers
from ciwait.kube.library import RESTClientObject
from ciwait.kube.profile import Profile
from ciwait.kube.redaction import Redactor
from ciwait.kube.transport import LONGEST_SILENCE
from ciwait.model.errors import ApiError, CredentialsError, Unreachable

_LARGEST_ERROR = 1 << 16
_SHORTEST_TIMEOUT = 0.001  # to the package, zero means no limit


class Session:
    def __init__(self, profile: Profile, environ: Mapping[str, str]) -> None:
        self._redactor = Redactor()
        self._endpoint = Endpoint(profile.cluster, profile.user, environ, self._redactor)
        self.server = self._endpoint.address.url
        self._compress = not profile.cluster.flag("disable-compression")
        self._headers = [("User-Agent", f"ciwait/{__version__}")]
        self._headers += impersonation_headers(profile.user)
        source = choose_source(profile.user, self._endpoint)
        self._credentials = Credentials(source, self._redactor)
        self._lock = threading.Lock()
        self._closed = False
        self._accepted: tuple[Credential, float] | None = None  # the latest, and when
        # Stored credentials are checked now. A plugin or an issuer waits for the first request.
        first = self._credentials.get() if isinstance(source, Stored) else Credential()
        self._certificate, self._client = first.certificate, self._endpoint.client(first)

    def open(
        self, path: str, query: Mapping[str, str], accept: str, timeout: float, *, gzip: bool
    ) -> HTTPResponse:
        """A successful response, with its body still unread."""
        url = self.server + path + (f"?{urlencode(query)}" if query else "")
        headers = HTTPHeaderDict([*self._headers, ("Accept", accept)])
        if gzip and self._compress:
            headers["Accept-Encoding"] = "gzip"
        credential = self._credentials.get()
        try:
            try:
                return self._send(url, headers, credential, timeout)
            except ApiError as error:
                if (
                    error.status != 401
                    or (fresh := self._credentials.get(credential)) == credential
                ):
                    raise
            return self._send(url, headers, fresh, timeout)
        except ApiError as error:
            if error.status != 401:
                raise
            refused = self._credentials.source.description
            last = self._accepted
            accepted_at = last[1] if last and last[0] == credential else None
            note = expiry_note(credential.authorization, accepted_at, time.time())
            raise ApiError(401, f"{error}, using {refused}{note}") from None

    @property
    def uses_token(self) -> bool:
        return bool(self._accepted and self._accepted[0].authorization.startswith("Bearer "))

    def relay(self, path: str, headers: Mapping[str, str], timeout: float) -> HTTPResponse:
        """Any response. A 401 renews no credential, and silence drops no connection."""
        own = HTTPHeaderDict(self._headers)
        own.update(headers)
        return self._request(self.server + path, own, self._credentials.get(), timeout)

    @contextmanager
    def explaining(self, timeout: float) -> Iterator[None]:
        try:
            yield
        except NETWORK_ERRORS as error:
            # Whatever broke or froze this connection has probably got the idle ones too.
            self.drop_idle_connections()
            raise explain_failure(error, self._endpoint, timeout) from None

    def holdup(self) -> str:
        return self._credentials.source.holdup()

    def drop_idle_connections(self) -> None:
        """Connections in use carry on, but return to a pool that nobody draws from."""
        self._client.close()

    def close(self) -> None:
        self._closed = True
        self._credentials.source.close()
        self._client.close()

    def _request(
        self, url: str, headers: HTTPHeaderDict, credential: Credential, timeout: float
    ) -> HTTPResponse:
        if self._closed:
            raise Unreachable(f"the connection to {self.server} was closed")
        headers.discard("Authorization")
        if credential.authorization:
            headers["Authorization"] = credential.authorization
        client = self._client_for(credential)
        limit = min(max(timeout, _SHORTEST_TIMEOUT), LONGEST_SILENCE)
        answer = client.request("GET", url, headers, _request_timeout=(limit, limit))  # type: ignore[no-untyped-call]
        response: HTTPResponse = answer.response
        return response

    def _send(
        self, url: str, headers: HTTPHeaderDict, credential: Credential, timeout: float
    ) -> HTTPResponse:
        with self.explaining(timeout):
            response = self._request(url, headers, credential, timeout)
        if 200 <= response.status < 300:
            self._accepted = (credential, time.time())
            return response
        body = b""
        with suppress(*NETWORK_ERRORS):  # the status says enough
            body = response.read(_LARGEST_ERROR)
        response.close()
        if response.status == 407:
            raise CredentialsError(f"the proxy to {self.server} wants a valid user and password")
        raise explain_status(response.status, response.headers, body, self._redactor)

    def _client_for(self, credential: Credential) -> RESTClientObject:
        with self._lock:
            if credential.certificate != self._certificate:
                self._client = self._endpoint.client(credential)
                self._certificate = credential.certificate
            return self._client
