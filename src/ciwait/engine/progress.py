"""Turns what happens to waits into progress records: changes only, and not too many."""

from collections.abc import Callable
from math import inf

from ciwait.engine.tracker import Tracker
from ciwait.kube.clocks import Clock
from ciwait.model.records import Progress, Record, Step

_BETWEEN_LINES = 1  # for one wait; the latest state is said once this has passed
_FLEETING = 0.3  # a state that lasts less is only a controller catching up
_LONGEST_TIMELINE = 200
_MOST_WARNINGS = 50


class ProgressLog:
    def __init__(self, clock: Clock, emit: Callable[[Record], None]) -> None:
        self.emit = emit
        self.run_warnings: list[str] = []
        self._clock = clock
        self._last: dict[Tracker, tuple[float, str]] = {}
        self._changed_at: dict[Tracker, float] = {}
        self._said: set[tuple[Tracker, object]] = set()

    def announce(self, step: Step, message: str) -> None:
        if step == "warning" and message not in self.run_warnings:
            self.run_warnings = [*self.run_warnings, message][:_MOST_WARNINGS]
        self.emit(Progress(self._clock.now(), step, None, message))

    def say(self, tracker: Tracker, step: Step, message: str, left: int | None = None) -> None:
        record = Progress(self._clock.now(), step, tracker.wait.name, message, left)
        if len(tracker.timeline) >= _LONGEST_TIMELINE:
            del tracker.timeline[_LONGEST_TIMELINE // 2]  # how it began and ended tells most
        tracker.timeline.append(record)
        self.emit(record)

    def is_news(self, tracker: Tracker, key: object) -> bool:
        return (tracker, key) not in self._said

    def say_once(self, tracker: Tracker, step: Step, message: str, key: object = None) -> bool:
        news = self.is_news(tracker, key or message)
        if news:
            self._said.add((tracker, key or message))
            self.say(tracker, step, message)
        return news

    def warn(
        self, tracker: Tracker, message: str, key: object = None, *, keep: bool = True
    ) -> None:
        """`keep`: it also belongs in the reports."""
        has_room = len(tracker.warnings) < _MOST_WARNINGS
        if has_room and self.say_once(tracker, "warning", message, key) and keep:
            tracker.warnings.append(message)

    def waiting(self, tracker: Tracker, now: float, *, at_once: bool = False) -> float:
        """Returns when to call again, if a line was held back."""
        at, message = self._last.get(tracker, (-inf, ""))
        if not at_once and message:
            if message == tracker.outlook.message:
                self._changed_at.pop(tracker, None)
                return inf
            due = max(at + _BETWEEN_LINES, self._changed_at.setdefault(tracker, now) + _FLEETING)
            if now < due:
                return due
        self._changed_at.pop(tracker, None)
        self._last[tracker] = (now, tracker.outlook.message)
        self.say(tracker, "waiting", tracker.outlook.message)
        return inf
