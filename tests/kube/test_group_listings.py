"""Discovery group by group, where some groups are slow, silent or cut off."""

import json
import threading
from types import SimpleNamespace

import pytest

from ciwait.kube import group_listings
from ciwait.kube.discovery import _catalog
from ciwait.kube.http.transport import Reply
from ciwait.kube.watch.client import Client
from ciwait.kube.watch.reader import Reader
from ciwait.model.errors import ApiError, Unreachable
from tests.support.api import eventually

GROUPS = [f"g{number}" for number in range(24)]


class OlderServer:
    """Stands in for the transport. `before[group]` runs before that group answers."""

    def __init__(self):
        self.before, self.asked, self.outage = {}, [], None
        self.client = Client(self, lambda: 0)
        self.client.deadline = 300

    def get(self, path, query, **_):
        group = path.removeprefix("/apis/").removesuffix("/v1")
        self.asked.append(group)
        self.before.get(group, lambda: None)()
        if self.outage:
            raise self.outage
        index = [{"name": name, "preferredVersion": {"version": "v1"}} for name in GROUPS]
        listing = {"resources": [{"name": "widgets", "kind": "Widget"}]}
        return Reply(json.dumps({"groups": index} if path == "/apis" else listing).encode(), None)

    def discover(self):
        return _catalog(Reader(self.client, None, None))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(group_listings, "_PATIENCE", 60)
    monkeypatch.setattr(group_listings, "_TURN", 0.01)
    return OlderServer()


def groups_of(catalog):
    return [kind.group for kind in catalog.kinds]


def test_groups_are_read_together_and_keep_their_order(server):
    server.before = dict.fromkeys(GROUPS, threading.Barrier(12, timeout=30).wait)
    assert groups_of(server.discover()) == GROUPS


def test_groups_are_read_without_threads_too(server, monkeypatch):
    def no_thread(**_):
        raise RuntimeError("can't start new thread")

    threadless = SimpleNamespace(Thread=no_thread, Event=threading.Event)
    monkeypatch.setattr(group_listings, "threading", threadless)
    assert groups_of(server.discover()) == GROUPS


def test_silent_groups_hold_up_no_other_and_are_found_in_the_end(server, monkeypatch):
    monkeypatch.setattr(group_listings, "_PATIENCE", 0.05)
    answer, silent = threading.Event(), GROUPS[:14]
    server.before = dict.fromkeys(silent, answer.wait)
    eventually(lambda: groups_of(server.discover()) == GROUPS[14:])
    catalog = server.discover()
    assert catalog.broken_groups >= catalog.slow_groups >= set(silent)
    assert server.asked.count("g0") == 1
    server.before = dict.fromkeys(silent, lambda: answer.clear() or answer.wait(30))
    answer.set()
    eventually(lambda: groups_of(server.discover()) == GROUPS)
    answer.set()


def test_a_group_that_is_cut_off_twice_is_broken(server):
    def cut():
        raise Unreachable("reset")

    server.before["g3"] = cut
    first, second = server.discover(), server.discover()
    assert (first.broken_groups, first.slow_groups) == ({"g3"}, {"g3"})
    assert (second.broken_groups, second.slow_groups) == ({"g3"}, set())


@pytest.mark.parametrize("outage", [Unreachable("refused"), ApiError(503, "no backend")])
def test_an_outage_is_blamed_on_no_group(server, outage):
    server.before["g15"] = lambda: setattr(server, "outage", outage)
    with pytest.raises(type(outage)):
        server.discover()
    server.before, server.outage = {}, None
    eventually(lambda: groups_of(server.discover()) == GROUPS)
