"""Turns what went wrong with a request into one of our errors, in plain words."""

import http.client
import json
import re
import socket
import ssl
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_tz

import urllib3
from kubernetes.client.exceptions import ApiException

from ciwait.kube.http.endpoint import Endpoint
from ciwait.masking.mask import Mask
from ciwait.model.errors import ApiError, ClusterError, CredentialsError, Unreachable
from ciwait.model.shapes import as_map, as_number, as_text, dig

NETWORK_ERRORS = (
    urllib3.exceptions.HTTPError,
    http.client.HTTPException,
    OSError,
    UnicodeError,  # a host name that IDNA cannot spell
    ApiException,  # the package's wrapper for TLS errors
)
_LONGEST_MESSAGE = 1000
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
_REFUSED_CERTIFICATE = re.compile(r"ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|ACCESS_DENIED)")
_REFUSED_BY_PROXY = re.compile(r"Tunnel connection failed: 40[137]|SOCKS5 authentication")
_FROM_ANYONE = (401, 408, 429)  # these mean the same whoever says them
LOOPBACK = "cannot reach the runner's loopback address:"
NO_PLUGIN = "cannot run the runner's programs:"
# The new file has a name of its own, since the shell would empty one that kubectl is to read.
COPY_KUBECONFIG = (
    'kubectl config view --raw --flatten > "$RUNNER_TEMP/ciwait.kubeconfig" && '
    'echo "KUBECONFIG=$RUNNER_TEMP/ciwait.kubeconfig" >> "$GITHUB_ENV"'
)
NO_FILE = (
    f"cannot see the runner's home folder. Add this step before it: `- run: {COPY_KUBECONFIG}`. "
    "Or give the `kubeconfig` input the content, with its certificates inline, or"
)


warnings.filterwarnings("ignore", module=r"urllib3\.")  # the user asked for what it warns of


def explain_failure(error: BaseException, endpoint: Endpoint, timeout: float) -> ClusterError:
    """Trust and logins do not mend themselves. Anything else is worth another try."""
    causes = list(_causes(error))
    route = endpoint.address.url + (
        f" through proxy {endpoint.proxy.url}" if endpoint.proxy else ""
    )
    for cause in causes:
        if problem := _lasting_problem(cause, endpoint):
            return CredentialsError(endpoint.mask.clean(f"cannot use {route}: {problem}"))
    reason = reason_for(error, timeout)
    refused = any(isinstance(cause, ConnectionRefusedError) for cause in causes)
    if refused and (endpoint.proxy or endpoint.address).is_this_machine:
        reason += advice(LOOPBACK, endpoint.environ)
    return Unreachable(f"{route}: {endpoint.mask.clean(reason)[:_LONGEST_MESSAGE]}")


def reason_for(error: BaseException, timeout: float) -> str:
    reason = "the connection was closed before the answer was complete"
    for cause in _causes(error):  # the innermost that says something wins
        reason = _reason(cause, timeout) or reason
    return reason


def explain_status(status: int, headers: Mapping[str, str], body: bytes, mask: Mask) -> ApiError:
    text = body.decode(errors="replace")
    details = {}
    with suppress(ValueError, RecursionError):
        details = as_map(json.loads(text))
    if 300 <= status < 400:
        target = re.split(r"[?#]", headers.get("Location", ""))[0]
        text = f"redirected to {target or 'another address'}, and ciwait follows no redirects"
    elif details.get("message"):
        text = as_text(details["message"])
    elif text.lstrip().startswith("<"):  # a load balancer's page
        title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
        text = title[1] if title else ""
    message = " ".join(mask.clean(text).split())[:_LONGEST_MESSAGE]
    delay = _retry_after(headers)
    if delay is None:
        delay = as_number(dig(details, "details", "retryAfterSeconds"))
    error = ApiError if details.get("kind") == "Status" else BareError
    return error(status, message or http.client.responses.get(status, f"HTTP {status}"), delay)


def parse_date(text: str | None) -> float | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(text or ""):
            return datetime(*parts[:6], tzinfo=UTC).timestamp() - (parts[9] or 0)
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("Retry-After", "").strip()
    until, now = parse_date(value), parse_date(headers.get("Date"))
    if until is not None and now is not None:  # both on the server's clock
        return max(until - now, 0)
    return as_number(value)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is None:
            return
        yield error
        wrapped = (item for item in error.args if isinstance(item, BaseException))
        error = error.__cause__ or next(wrapped, None) or error.__context__


def _lasting_problem(cause: BaseException, endpoint: Endpoint) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        reason = cause.verify_message.rstrip(".")
        setting = "server and tls-server-name" if "mismatch" in reason else "certificate authority"
        return (
            f"its TLS certificate is not trusted: {reason}. Check the {setting} of {endpoint.place}"
        )
    if isinstance(cause, ssl.SSLError):
        code = getattr(cause, "reason", None) or ""
        if alert := _REFUSED_CERTIFICATE.search(code):
            return f"it wants a client certificate that it accepts ({_words(alert[1])})"
    elif endpoint.proxy and _REFUSED_BY_PROXY.search(str(cause)):
        return "the proxy refused access: check its user name and password, and its rules"
    return ""


def _reason(cause: BaseException, timeout: float) -> str:
    if isinstance(cause, TimeoutError | urllib3.exceptions.ReadTimeoutError):
        return f"no answer for {round(timeout, 2):g}s"
    if isinstance(cause, socket.gaierror | UnicodeError):
        return "the host name could not be resolved"
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its TLS certificate is not trusted: {cause.verify_message.rstrip('.')}"
    if isinstance(cause, ssl.SSLError):
        code = getattr(cause, "reason", None) or "closed"
        hint = ": is it a plain http port?" if code in _NOT_TLS else ""
        return f"TLS failed ({_words(code)}){hint}"
    if isinstance(cause, urllib3.exceptions.DecodeError):
        return "the compressed answer is damaged"
    if isinstance(cause, OSError):
        text = cause.strerror or str(cause)
        return text[:1].lower() + text[1:]
    return "the answer is not HTTP" if isinstance(cause, http.client.BadStatusLine) else ""


def _words(code: str) -> str:
    return code.lower().replace("_", " ")


class BareError(ApiError):
    """An error without the Status object that the API server puts in its own."""


def is_from_a_gateway(error: ApiError, *, exists: bool) -> bool:
    """Then it says nothing about the object or the role. `exists`: every cluster has the path."""
    if error.status == 404:  # the API too says it in plain text, for a group that it lacks
        return exists
    return isinstance(error, BareError) and error.status < 500 and error.status not in _FROM_ANYONE


def advice(limit: str, environ: Mapping[str, str]) -> str:
    """A sentence to append to an error, or nothing outside the container action."""
    if environ.get("CIWAIT_ACTION") != "container":
        return ""
    repository = environ.get("GITHUB_ACTION_REPOSITORY") or "OWNER/ciwait"
    action = f"{repository}/runner@{environ.get('GITHUB_ACTION_REF') or 'v1'}"
    return f". The container action {limit} use {action}, which runs on the runner itself"
