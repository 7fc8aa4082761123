"""Asks each API group for its resources, on servers that have no aggregated discovery.

A request that is slow outlives the discovery that sent it, and a later one takes its answer.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ciwait.kube.watch.client import Client
from ciwait.kube.watch.reader import Reader
from ciwait.model.errors import ApiError, Unreachable, status_of
from ciwait.model.shapes import Json

_MOST_AWAITED, _MOST_OPEN = 12, 32  # requests; the second counts those that are overdue too
_PATIENCE = 3
_LAST_PATIENCE = 10  # near the deadline, where no later discovery could take the answer
_ANSWER_KEEPS = 15
_TRIES = 2  # one failure may be the network's
_TURN = 0.5


class GroupListing(NamedTuple):
    document: Json  # the latest that the group has given, if any
    is_broken: bool = False
    may_yet_answer: bool = False


class _GroupRequest:
    def __init__(self, client: Client, path: str, ended: threading.Event) -> None:
        self.sent_at = time.monotonic()
        self.outcome: Json | Exception | None = None
        self.ended_at: float | None = None
        try:
            threading.Thread(target=self._send, args=(client, path, ended), daemon=True).start()
        except RuntimeError:  # the system has no thread to give
            self._send(client, path, ended)

    def _send(self, client: Client, path: str, ended: threading.Event) -> None:
        try:
            self.outcome = client.json(path)
        except Exception as error:
            self.outcome = error
        self.ended_at = time.monotonic()
        ended.set()


class _Groups:
    """What one cluster's discoveries hand on to each other, by path."""

    def __init__(self) -> None:
        self._requests: dict[str, _GroupRequest] = {}
        self._documents: dict[str, Json] = {}
        self._failures: Counter[str] = Counter()
        self._ended = threading.Event()

    def read(
        self, reader: Reader, paths: Sequence[str], check_server: Callable[[], object]
    ) -> dict[str, GroupListing]:
        listings: dict[str, GroupListing] = {}
        queue = deque(dict.fromkeys(paths))
        awaited: dict[str, _GroupRequest] = {}
        while queue or awaited:
            self._ended.clear()
            while queue and len(awaited) < _MOST_AWAITED and self._has_room_for(queue[0]):
                path = queue.popleft()
                awaited[path] = self._request(reader.client, path)
                reader.progressed()
            sent_by = time.monotonic() - _patience(reader.client)
            due = {
                path: request
                for path, request in awaited.items()
                if request.outcome is not None or request.sent_at <= sent_by
            }
            if not all(isinstance(request.outcome, dict) for request in due.values()):
                self._rule_out_outage(check_server)
            for path in due:
                listings[path] = self._listing(path, awaited.pop(path))
            if not due:
                self._ended.wait(_TURN)
            reader.progressed()
        return listings

    def _has_room_for(self, path: str) -> bool:
        unanswered = [key for key, sent in self._requests.copy().items() if sent.outcome is None]
        return path in unanswered or len(unanswered) < _MOST_OPEN

    def _request(self, client: Client, path: str) -> _GroupRequest:
        request = self._requests.get(path)
        if request and request.ended_at and time.monotonic() - request.ended_at > _ANSWER_KEEPS:
            if isinstance(request.outcome, dict):
                self._documents[path] = request.outcome
            request = None
        self._requests[path] = request = request or _GroupRequest(client, path, self._ended)
        return request

    def _rule_out_outage(self, check_server: Callable[[], object]) -> None:
        try:
            check_server()
        except Exception:
            self._requests.clear()  # what becomes of them says nothing about their groups
            self._failures.clear()
            raise

    def _listing(self, path: str, request: _GroupRequest) -> GroupListing:
        outcome = request.outcome
        if outcome is not None:
            self._requests.pop(path, None)
        if isinstance(outcome, dict):
            self._documents[path], self._failures[path] = outcome, 0
            return GroupListing(outcome)
        if isinstance(outcome, Unreachable) or status_of(outcome) in (408, 429):
            self._failures[path] += 1
        elif isinstance(outcome, ApiError):
            return GroupListing({}, is_broken=True)
        elif outcome is not None:
            raise outcome
        may_yet_answer = self._failures[path] < _TRIES
        return GroupListing(
            self._documents.get(path, {}), is_broken=True, may_yet_answer=may_yet_answer
        )


_GROUPS: WeakKeyDictionary[Client, _Groups] = WeakKeyDictionary()


def read_listings(
    reader: Reader, paths: Sequence[str], check_server: Callable[[], object]
) -> dict[str, GroupListing]:
    """`check_server` raises in an outage, so that no group gets the blame for one."""
    return _GROUPS.setdefault(reader.client, _Groups()).read(reader, paths, check_server)


def _patience(client: Client) -> float:
    return _PATIENCE if client.deadline - client.now() > _LAST_PATIENCE else _LAST_PATIENCE
