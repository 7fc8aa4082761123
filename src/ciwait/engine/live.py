"""`logs: follow` and `events: true`, capped so that a flood delays nothing and fills nothing."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ciwait.engine.evidence import note_denied_logs
from ciwait.engine.narrator import Narrator
from ciwait.engine.source import Post
from ciwait.engine.stopwatch import Stopwatch
from ciwait.engine.tracker import Tracker
from ciwait.kube.logs import Follower
from ciwait.kube.reader import Reader, Refused, Update
from ciwait.model.objects import Obj
from ciwait.model.plan import Logs
from ciwait.model.pods import Container, Event, Pod
from ciwait.model.query import LogRequest
from ciwait.model.records import LogLines
from ciwait.model.words import counted

MOST_STREAMS = 20
LINES_AT_ONCE, LINES_A_SECOND = 1000, 100  # for each stream
EVENTS_AT_ONCE, EVENTS_A_SECOND = 100, 5  # for each wait
_JUST_BEFORE = 10  # the apply's own events are a little older than the run


class Allowance:
    """A token bucket that counts what it turned away."""

    def __init__(self, at_once: int, per_second: int) -> None:
        self.dropped = 0
        self._most, self._rate = at_once, per_second
        self._left, self._at = float(at_once), time.monotonic()

    def take(self, wanted: int) -> int:
        now = time.monotonic()
        self._left, self._at = min(self._most, self._left + (now - self._at) * self._rate), now
        granted = min(wanted, int(self._left))
        self._left -= granted
        self.dropped += wanted - granted
        return granted


@dataclass(slots=True)
class _Stream:
    tracker: Tracker
    label: str
    follower: Follower
    reader: Reader
    allowance: Allowance
    ended: bool = False


class Live:
    def __init__(self, narrator: Narrator, stopwatch: Stopwatch, post: Post) -> None:
        self._narrator, self._stopwatch, self._post = narrator, stopwatch, post
        self._streams: dict[tuple[str, str], _Stream] = {}
        self._done: set[tuple[str, str]] = set()
        self._unfollowed: dict[Tracker, set[tuple[str, str]]] = {}
        self._events: dict[Tracker, tuple[Allowance, dict[str, int]]] = {}

    @property
    def catching_up(self) -> bool:
        """A container has ended, and the end of its output is still on its way."""
        return any(stream.ended for stream in self._streams.values())

    def follow(self, tracker: Tracker, started: float) -> None:
        wanted = {
            (pod.uid, container.spec.name): (pod, container, finding.wait.logs)
            for finding in (tracker.assessment.findings if tracker.assessment else ())
            if finding.wait.logs.mode == "follow"
            for pod in finding.pods
            for container in pod.containers
            if (container.state != "waiting" or container.exit)
            and finding.wait.logs.shows(container.spec.name)
        }
        for key, stream in self._streams.items():
            if stream.tracker is tracker and key not in wanted:
                stream.follower.finished = True
        for key, (pod, container, options) in wanted.items():
            if key not in self._streams and key not in self._done:
                self._open(tracker, pod, container.spec.name, options, started)
            if current := self._streams.get(key):
                current.follower.restarts = container.restarts
                current.follower.running = container.state == "running"
                current.follower.finished = current.ended = _has_ended(pod, container)

    def show_events(self, tracker: Tracker, events: Iterable[tuple[Obj, Event]], at: float) -> None:
        fresh = (Allowance(EVENTS_AT_ONCE, EVENTS_A_SECOND), dict[str, int]())
        allowance, shown = self._events.setdefault(tracker, fresh)
        news = [
            (obj, event)
            for obj, event in events
            if event.last >= at - _JUST_BEFORE and shown.get(event.uid) != event.count
        ]
        shown.update((event.uid, event.count) for _, event in news)
        news.sort(key=lambda pair: pair[1].last)
        for obj, event in news[: allowance.take(len(news))]:
            self._narrator.say(tracker, "event", f"{obj.ref} {event.reason}: {event.message}")

    def close(self) -> None:
        for key in list(self._streams):
            self._close(key)
        for tracker, keys in self._unfollowed.items():
            if keys:
                unshown = f"the logs of {counted(len(keys), 'container')} were not followed"
                self._narrator.warn(tracker, f"{unshown}: at most {MOST_STREAMS} are at a time")
        for tracker, (allowance, _) in self._events.items():
            if allowance.dropped:
                self._narrator.warn(tracker, f"dropped {counted(allowance.dropped, 'event')}")

    def _open(
        self, tracker: Tracker, pod: Pod, container: str, options: Logs, since: float
    ) -> None:
        key = (pod.uid, container)
        unfollowed = self._unfollowed.setdefault(tracker, set())
        if len(self._streams) >= MOST_STREAMS:
            unfollowed.add(key)
            self._narrator.say_once(tracker, "note", f"following only {MOST_STREAMS} containers")
            return
        unfollowed.discard(key)
        allowance = Allowance(LINES_AT_ONCE, LINES_A_SECOND)
        pattern = re.compile(options.regex_for(container) or "")

        def deliver(lines: list[str]) -> None:
            lines = [line for line in lines if pattern.search(line)]
            granted = allowance.take(len(lines))
            if granted:
                at, name = self._stopwatch.now(), tracker.wait.name
                record = LogLines(at, name, pod.name, container, tuple(lines[:granted]))
                self._post(partial(self._narrator.emit, record))

        def post(_: Reader, update: Update) -> None:
            self._post(partial(self._ended, key, pod.namespace, update))

        follower = Follower(LogRequest(pod.namespace, pod.name, container), since, deliver)
        reader = Reader(tracker.cluster.client, follower.run, post)
        label = f"{pod.name}/{container}"
        self._streams[key] = _Stream(tracker, label, follower, reader, allowance)
        tracker.cluster.log_readers.add(reader)
        reader.start()

    def _ended(self, key: tuple[str, str], namespace: str, update: Update) -> None:
        if stream := self._streams.get(key):
            if isinstance(update, Refused):
                note_denied_logs(stream.tracker, namespace)
            self._close(key)
            for tracker in self._unfollowed:
                tracker.touch()

    def _close(self, key: tuple[str, str]) -> None:
        stream = self._streams.pop(key)
        self._done.add(key)
        stream.reader.stop()
        stream.tracker.cluster.log_readers.discard(stream.reader)
        if failure := stream.follower.failure:
            lacking = f"some log lines could not be read: {failure}"
            self._narrator.warn(stream.tracker, lacking, "unread log lines")
        if dropped := stream.allowance.dropped:
            flood = f"dropped at least {counted(dropped, 'log line')} of {stream.label}"
            self._narrator.warn(stream.tracker, f"{flood}, over {LINES_A_SECOND} a second")


def _has_ended(pod: Pod, container: Container) -> bool:
    succeeded = container.state == "terminated" and container.exit and container.exit.code == 0
    runs_once = container.spec.role == "init" or pod.restart_policy != "Always"
    return pod.finished or bool(succeeded and runs_once)
