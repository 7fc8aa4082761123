"""Reads that are made once, a few at a time, for a wait that has already ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ciwait.cache.one_off_reads import OneOffReads
from ciwait.cache.snapshot import ClusterSnapshot
from ciwait.engine.tracker import Tracker
from ciwait.kube.api import Read
from ciwait.kube.watch.feed import Lookup
from ciwait.kube.watch.updates import Loaded, Update
from ciwait.model.kinds import Kind, Query
from ciwait.model.objects import Obj


@dataclass(slots=True)
class _Answer:
    tracker: Tracker  # the first that asked
    is_in: bool = False
    value: Any = None  # None if it could not be read

    def receive(self, update: Update) -> None:
        self.is_in, self.value = True, update.value if isinstance(update, Loaded) else None
        self.tracker.touch()


class SideReads:
    def __init__(self) -> None:
        self._answers: dict[object, _Answer] = {}
        self._reads = OneOffReads()

    def ask(self, tracker: Tracker, read: Read) -> _Answer:
        """Waits that end in the same second share an answer."""
        key = (tracker.cluster, read, int(tracker.life.ended_at))
        if key not in self._answers:
            self._answers[key] = _Answer(tracker)
            self._reads.add(tracker.cluster, read, self._answers[key].receive)
        return self._answers[key]


class SideView:
    """What one attempt at a diagnosis gets of those reads."""

    def __init__(self, reads: SideReads, tracker: Tracker, snapshot: ClusterSnapshot) -> None:
        self.loading = False
        self._reads, self._tracker, self._snapshot = reads, tracker, snapshot

    def value(self, read: Read) -> Any:
        answer = self._reads.ask(self._tracker, read)
        self.loading |= not answer.is_in
        return answer.value

    def find(self, query: Query) -> Sequence[Obj] | None:
        found: Sequence[Obj] | None = self.value(Lookup(query))
        return found

    def kinds(self) -> Sequence[Kind]:
        catalog = self._snapshot.catalog()
        return catalog.kinds if catalog else ()


class NoLookups:
    """For a cluster that does not answer."""

    def find(self, query: Query) -> None:
        return None

    def kinds(self) -> Sequence[Kind]:
        return ()
