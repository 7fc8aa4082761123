"""One request to a service that issues tokens, with the cluster's rules for proxies and trust."""

import json
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlencode

from ciwait.kube.auth.kubeconfig import Entry
from ciwait.kube.auth.profile import endpoint_of
from ciwait.kube.http.credentials import Credential
from ciwait.kube.http.failures import NETWORK_ERRORS, explain_failure
from ciwait.kube.http.redaction import Redactor
from ciwait.model.errors import Unreachable
from ciwait.model.shapes import Json, as_map

_TIMEOUT = 10
_LARGEST_ANSWER = 1 << 20


def ask_issuer(
    issuer: Entry,
    form: Mapping[str, str],
    authorization: str,
    environ: Mapping[str, str],
    redactor: Redactor,
) -> tuple[int, Json]:
    """`issuer` has a cluster's keys, and its `server` is the URL. With a form, it is a POST."""
    endpoint = endpoint_of(issuer, Entry(issuer.place), environ, redactor)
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
