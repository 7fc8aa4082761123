"""Logs as troubled kubelets serve them."""

import contextlib

import pytest

from ciwait.kube.auth.login import connect
from ciwait.kube.watch.client import Client
from ciwait.kube.watch.reader import Reader
from ciwait.logs.search import search_log
from ciwait.model.plan import Connection
from ciwait.model.questions import LogSearch

SEARCH = LogSearch("shop", "web", "uid", "app", 0, False, ("failed",))
LINE = b"2026-01-02T03:04:05.123456789+01:00 starting\r\n"


@pytest.fixture
def search(serve, stack):
    def run(script, before=None, follow=False):
        run.server = serve(script)
        flags = Connection(server=run.server.url, token="t", insecure_skip_tls_verify=True)
        transport = stack.enter_context(contextlib.closing(connect(flags, None, {})))
        reader = Reader(Client(transport, lambda: 7), None, None)
        return search_log(SEARCH, before, reader, follow=follow)

    return run


@pytest.mark.parametrize("before", [b"", LINE])
def test_the_kubelets_complaint_is_no_line_of_the_container(search, before):
    body = before + b"failed to create fsnotify watcher: too many open files"
    scan = search(lambda request: request.answer(200, body), follow=True)
    assert (scan.found, scan.is_gone) == ((), False)


def test_a_log_that_the_node_has_lost(search):
    scan = search(lambda request: request.answer(200, b"failed to try resolving symlinks"))
    assert (scan.found, scan.is_gone, scan.complete_at) == ((), True, None)


def test_a_read_that_is_cut_short_is_resumed_from_before_its_last_line(search):
    cut = search(lambda r: r.send(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + LINE))
    assert (cut.complete_at, cut.last_lines) == (None, ("starting",))
    scan = search(lambda request: request.answer(200, LINE), cut)
    assert "sinceTime=2026-01-02T02%3A04%3A04Z" in search.server.requests[0][0]
    assert (scan.complete_at, scan.last_lines) == (7, ("starting",))


@pytest.mark.parametrize(("version", "credentials_rejected"), [(401, True), (200, False)])
def test_a_401_is_about_the_token_only_if_the_server_itself_says_so(
    search, version, credentials_rejected
):
    scan = search(lambda request: request.answer(401 if "/log" in request.path else version))
    assert (scan.credentials_rejected, "rejects the credentials" in scan.problem) == (
        credentials_rejected,
        credentials_rejected,
    )
