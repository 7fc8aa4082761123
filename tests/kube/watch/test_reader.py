import time
from types import SimpleNamespace

import pytest

from ciwait.kube.auth.exec_plugin import RenewalFailed
from ciwait.kube.watch.client import Client
from ciwait.kube.watch.feed import SilenceGuard
from ciwait.kube.watch.reader import Reader
from ciwait.model.errors import ApiError, Unreachable


def attempts_of_a_new_read(shut_out_for):
    """Its first attempt is rejected, and any other would work."""
    client, attempts = Client(None, time.monotonic), []
    client.has_worked, client.rejected_since = True, time.monotonic() - shut_out_for

    def attempt():
        attempts.append(None)
        if len(attempts) == 1:
            raise ApiError(401, "Unauthorized")
        return len(attempts)

    return Reader(client, None, lambda update: None).persist(attempt)


def test_new_reads_share_their_patience_with_rejected_credentials():
    assert attempts_of_a_new_read(shut_out_for=0) == 2
    with pytest.raises(ApiError):
        attempts_of_a_new_read(shut_out_for=20)


@pytest.mark.parametrize(
    ("error", "is_kept"),
    [(RenewalFailed("the plugin failed"), True), (Unreachable("refused"), False)],
)
def test_a_silent_watch_is_kept_while_no_token_can_be_had(monkeypatch, error, is_kept):
    def ping():
        raise error

    monkeypatch.setattr("ciwait.kube.watch.feed.WATCH_SECONDS", 0)
    checks, closed = [], []
    reader = SimpleNamespace(
        client=SimpleNamespace(ping=ping), meanwhile=lambda check, _: checks.append(check)
    )
    SilenceGuard(reader, SimpleNamespace(close=lambda: closed.append(True)))
    checks.pop()()
    assert (bool(checks), bool(closed)) == (is_kept, not is_kept)
