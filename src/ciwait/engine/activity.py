"""What goes on around a wait's objects, for `events: true` and `no-activity-timeout`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ciwait.engine.judge import Judge
from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import Assessment
from ciwait.model.objects import Obj
from ciwait.model.pods import Event
from ciwait.model.rate_limit import RateLimit
from ciwait.model.text import counted

EVENTS_AT_ONCE, EVENTS_A_SECOND = 100, 5  # for each wait
_JUST_BEFORE = 10  # the apply's own events are a little older than the run


@dataclass(slots=True)
class _Seen:
    versions: int | None = None  # a hash
    changed_at: float = 0
    shown: dict[str, int] = field(default_factory=dict)  # each event's count
    rate_limit: RateLimit = field(
        default_factory=lambda: RateLimit(EVENTS_AT_ONCE, EVENTS_A_SECOND)
    )


class Activity:
    def __init__(self, judge: Judge, progress: ProgressLog) -> None:
        self._judge, self._progress = judge, progress
        self._seen: dict[Tracker, _Seen] = {}

    def last_of(self, tracker: Tracker) -> float:
        return self._seen[tracker].changed_at if tracker in self._seen else 0

    def observe(self, tracker: Tracker, assessment: Assessment, now: float) -> None:
        """It has its own look, since no verdict waits for it."""
        findings = assessment.findings
        shown = tracker.wait.events or any(finding.wait.events for finding in findings)
        if not shown and not tracker.wait.no_activity_timeout:
            return
        scene, seen = self._judge.look(tracker, now).scene, self._seen.setdefault(tracker, _Seen())
        objects = {obj.uid: obj for f in findings for obj in (f.obj, *f.pods)}.values()
        events = [(obj, e) for obj in objects for e in scene.events(obj, routine=True) or ()]
        if shown:
            self._show(tracker, events, now)
        everything = (*objects, *(event for _, event in events))
        versions = hash(frozenset((obj.uid, obj.version) for obj in everything))
        if versions != seen.versions:
            seen.versions, seen.changed_at = versions, now

    def close(self) -> None:
        for tracker, seen in self._seen.items():
            if dropped := seen.rate_limit.dropped:
                self._progress.warn(tracker, f"dropped {counted(dropped, 'event')}")

    def _show(self, tracker: Tracker, events: Iterable[tuple[Obj, Event]], now: float) -> None:
        seen, since = self._seen[tracker], tracker.server_time(-_JUST_BEFORE)
        news = [
            (obj, event)
            for obj, event in events
            if event.last >= since and seen.shown.get(event.uid) != event.count
        ]
        seen.shown.update((event.uid, event.count) for _, event in news)
        news.sort(key=lambda pair: pair[1].last)
        for obj, event in news[: seen.rate_limit.take(len(news), now)]:
            self._progress.say(tracker, "event", f"{obj.ref} {event.reason}: {event.message}")
