"""Whether a denial is the role's last word, and whether a 401 is the API server's own."""

import time

from ciwait.kube.client import Client
from ciwait.model.errors import ClusterError, rejects_credentials

_AFTER_AN_OUTAGE = 15  # a restarted API server denies everyone for a while


def is_lasting(client: Client, *, has_just_worked: bool) -> bool:
    return not has_just_worked and time.monotonic() - client.last_outage > _AFTER_AN_OUTAGE


def why_shut_out(client: Client) -> str:
    """A request for the server itself renews a token, or says when it expired."""
    try:
        client.ping()
    except ClusterError as error:
        if rejects_credentials(error):
            return f"the server rejects the credentials: {error}"
    return ""
