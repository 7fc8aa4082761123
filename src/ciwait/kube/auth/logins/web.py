"""HTTP for Google's and Microsoft's libraries, which tells an outage from a refusal."""

import os
import ssl
from typing import Any
from urllib.parse import urlsplit

import requests

from ciwait.kube.auth.logins.protocol import REQUEST_TIMEOUT
from ciwait.model.errors import CredentialsError, Unreachable


class WebSession(requests.Session):
    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        host = urlsplit(str(request.url)).hostname
        options["timeout"] = REQUEST_TIMEOUT
        if options.get("verify") is True:  # REQUESTS_CA_BUNDLE would have replaced it
            options["verify"] = os.environ.get("SSL_CERT_FILE", True)
        try:
            response = super().send(request, **options)
        except requests.RequestException as error:
            if _is_untrusted(error):
                raise CredentialsError(
                    f"the TLS certificate of {host} is not trusted; SSL_CERT_FILE names the roots"
                ) from None
            raise Unreachable(f"{host} cannot be reached ({type(error).__name__})") from None
        if response.status_code >= 500 or response.status_code == 429:
            raise Unreachable(f"{host} answered {response.status_code}")
        return response


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
