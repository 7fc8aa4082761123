"""Where a wait is in its life, and every way from one phase to another."""

from enum import Enum, auto

from ciwait.model.records import Status
from ciwait.rules.policy.deadlines import Ending


class Phase(Enum):
    OPEN = auto()
    PASSED = auto()  # for now: it is still judged, and can turn back
    EXPLAINING = auto()  # it ended badly, and its diagnosis is being gathered
    OVER = auto()  # it is never judged again


_NEXT = {
    Phase.OPEN: {Phase.PASSED, Phase.EXPLAINING, Phase.OVER},
    Phase.PASSED: {Phase.OPEN, Phase.EXPLAINING, Phase.OVER},
    Phase.EXPLAINING: {Phase.OVER},
    Phase.OVER: set[Phase](),
}


class Life:
    def __init__(self, began_at: float = 0) -> None:
        self.phase = Phase.OPEN
        self.ending: Ending | None = None
        self.began_at, self.ended_at = began_at, 0.0
        self.has_waited = False  # it did not end at first sight
        self.has_passed = False  # at any time

    @property
    def is_open(self) -> bool:
        return self.phase is Phase.OPEN

    @property
    def is_over(self) -> bool:
        return self.phase is Phase.OVER

    @property
    def status(self) -> Status:
        return self.ending.status if self.ending else "unfinished"

    def keep_waiting(self) -> None:
        self.has_waited = True

    def end(self, ending: Ending, now: float) -> None:
        after = {"passed": Phase.PASSED, "skipped": Phase.OVER}
        self._enter(after.get(ending.status, Phase.EXPLAINING))
        self.ending, self.ended_at = ending, now
        self.has_passed |= self.phase is Phase.PASSED

    def turn_back(self) -> None:
        self._enter(Phase.OPEN)
        self.ending = None

    def reopen(self) -> None:
        """From any phase: an end that came while the deploy was under way is not final."""
        self.phase, self.ending, self.has_waited = Phase.OPEN, None, False

    def close(self) -> None:
        """Its pass holds for good, or its diagnosis is complete."""
        assert self.ending
        self._enter(Phase.OVER)

    def _enter(self, phase: Phase) -> None:
        assert phase in _NEXT[self.phase], (self.phase, phase)
        self.phase = phase
