"""Whether a denial is the role's last word."""

import time

from ciwait.kube.client import Client

_AFTER_AN_OUTAGE = 15  # a restarted API server denies everyone for a while


def is_lasting(client: Client, *, has_just_worked: bool) -> bool:
    return not has_just_worked and time.monotonic() - client.last_outage > _AFTER_AN_OUTAGE
