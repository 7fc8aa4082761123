import base64

import pytest

from ciwait.kube.http.credentials import expiry_note

NOON = 1_800_014_400


def token(claims):
    return f"Bearer e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.c2ln"


@pytest.mark.parametrize(
    ("authorization", "accepted_at", "note"),
    [
        (token(f'{{"exp": {NOON}}}'), None, "; the token expired at 2027-01-15 12:00:00 UTC"),
        (token(f'{{"exp": {NOON + 99}}}'), None, ""),
        (token('{"exp": -1e99}'), None, ""),
        (token("[" * 5000), None, ""),
        ("Bearer opaque", None, ""),
        ("Basic abc", NOON, ""),
        (
            "Bearer ya29.opaque",
            NOON,
            "; the token has expired or was revoked: it last worked at 2027-01-15 12:00:00 UTC",
        ),
    ],
    ids=range(7),
)
def test_a_refusal_says_when_the_token_expired(authorization, accepted_at, note):
    assert expiry_note(authorization, accepted_at, NOON + 5) == note
