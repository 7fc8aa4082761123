"""Says when a token that the server refuses has expired."""

import base64
import json
from datetime import UTC, datetime

from ciwait.model.shapes import as_number, dig


def expiry_note(authorization: str, accepted_at: float | None, now: float) -> str:
    """To follow the refusal. Times are Unix time."""
    if not authorization.startswith("Bearer "):
        return ""
    if (expires := token_expiry(authorization)) and 0 < expires <= now:
        return f"; the token expired at {_time(expires)}"
    if accepted_at:
        return f"; the token has expired or was revoked: it last worked at {_time(accepted_at)}"
    return ""


def token_expiry(token: str) -> int | None:
    """Of a JSON Web Token. Any other does not tell."""
    try:
        _, claims, _ = token.split(".")
        return as_number(dig(json.loads(base64.urlsafe_b64decode(claims + "==")), "exp"))
    except (ValueError, RecursionError):
        return None


def _time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
