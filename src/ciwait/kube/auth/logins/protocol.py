"""What each cloud's login is given, and what it gives back."""

import os
import re
import ssl
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import requests

from ciwait.model.errors import CredentialsError, Unreachable

TRY_AGAIN = 75  # the exit code when a service did not answer; EX_TEMPFAIL
REQUEST_TIMEOUT = 5  # seconds; several requests must fit in a plugin's time limit


@dataclass(frozen=True, slots=True)
class Token:
    value: str = field(repr=False)
    expires: float | None  # Unix time


class PluginFlags:
    """The flags that the kubeconfig gives to its plugin."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._values: dict[str, str] = {}
        rest = list(reversed(arguments))
        while rest:
            name, equals, value = rest.pop().partition("=")
            if not name.startswith("-"):
                continue
            if not equals:
                value = rest.pop() if rest and not _is_flag(rest[-1]) else "true"
            self._values[name] = value

    def get(self, *spellings: str) -> str:
        return next((self._values[name] for name in spellings if name in self._values), "")

    def is_on(self, name: str) -> bool:
        return self.get(name).lower() not in ("", "false")

    def allow_only(self, known: Collection[str]) -> None:
        """A flag that was passed over could have chosen another identity."""
        for name in self._values:
            if name not in known:
                raise needs_plugin(name)


def _is_flag(argument: str) -> bool:
    """A secret may start with one dash too, but is longer than a short flag."""
    return re.match(r"--|-[a-zA-Z](=|$)", argument) is not None


def needs_plugin(what: str) -> CredentialsError:
    return CredentialsError(f"{what} needs the plugin itself: install it, or use the runner action")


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
