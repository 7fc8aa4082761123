"""The waits that may cure one's fault, for the patience rule. Listed once a turn."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import inf

from ciwait.cache.snapshot import ClusterSnapshot
from ciwait.engine.other_waits import OtherWaits
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import Finding
from ciwait.model.kinds import SERVICE, Query
from ciwait.model.objects import Obj
from ciwait.rules.policy.dependents import dependents, workload_name
from ciwait.rules.policy.patience import Names, Others, failing_in, held_in, retries_soon

_NAMED = 3


class WaitsThatMayHelp:
    def __init__(self, waits: OtherWaits) -> None:
        self.waits = waits
        self._turn = (-inf, -inf)
        self._lists: dict[int | None, dict[Tracker, str]] = {}

    def seen_by(self, asker: Tracker, now: float) -> Others:
        if self._turn != (turn := (now, self.waits.last_passed)):
            self._turn, self._lists = turn, {}
        return _SeenBy(self, asker, now)

    def names(self, key: int | None, trackers: Iterable[Tracker], without: Set[Tracker]) -> Names:
        if key not in self._lists:  # thousands may ask in one turn
            self._lists[key] = {t: t.wait.name for t in sorted(trackers, key=lambda t: t.wait.name)}
        listed = self._lists[key]
        first = islice((name for other, name in listed.items() if other not in without), _NAMED)
        return Names(tuple(first), len(listed) - sum(other in listed for other in without))


@dataclass(frozen=True)
class _SeenBy:
    helpers: WaitsThatMayHelp
    asker: Tracker
    now: float

    @property
    def any_starting(self) -> bool:
        return any(other not in self._unable_to_help for other in self.helpers.waits.starting)

    @property
    def own_parts_starting(self) -> Set[str]:
        parts = self.helpers.waits.starting_parts.get(self.asker, frozenset())
        if not (parts and self._dependents):
            return parts
        free = (each for each in held_in(self.asker.assessment) if each not in self._dependents)
        return parts & {workload_name(each.obj) for each in free}

    @property
    def last_passed(self) -> float:
        return self.asker.server_time(self.helpers.waits.last_passed)

    @property
    def run_has_failed(self) -> bool:
        return self.helpers.waits.run_has_failed

    def starting(self) -> Names:
        return self.helpers.names(None, self.helpers.waits.starting, self._unable_to_help)

    def retrying(self, most: int) -> Names:
        waits = self.helpers.waits
        if waits.last_passed == -inf:
            return Names((), 0)
        soon = (
            other
            for other in waits.at_fault
            if other.assessment
            and retries_soon(
                other.assessment,
                most=most,
                last_passed=other.server_time(waits.last_passed),
                now=other.server_time(self.now),
            )
        )
        return self.helpers.names(most, soon, {self.asker})

    @cached_property
    def _suspects(self) -> dict[Tracker, Sequence[Finding]]:
        """The waits that may be waiting for the asker's failing object, and what holds each."""
        if not failing_in(self.asker.assessment):
            return {}
        trackers = (self.asker, *self.helpers.waits.may_depend)
        return {t: held_in(t.assessment) for t in trackers if t.cluster is self.asker.cluster}

    @cached_property
    def _dependents(self) -> Set[Finding]:
        failing = failing_in(self.asker.assessment)
        held = (finding for findings in self._suspects.values() for finding in findings)
        return dependents(failing, held, self._services) if failing else frozenset()

    @cached_property
    def _unable_to_help(self) -> Set[Tracker]:
        suspects, found = self._suspects.items(), self._dependents
        return {self.asker, *(t for t, held in suspects if held and found >= set(held))}

    def _services(self, namespace: str) -> Sequence[Obj]:
        """Until they are read, or if they may not be, a host is only compared with workloads."""
        snapshot = ClusterSnapshot(self.asker.cluster, self.asker, self.now)
        return snapshot.find(Query(SERVICE, namespace)) or ()
