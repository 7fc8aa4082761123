"""Warns of each fault, and fetches a dying container's log while it is still there."""

import re
from collections import deque
from dataclasses import dataclass
from math import inf

from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.kube.logs import ExcerptRead
from ciwait.kube.updates import Loaded, Refused, Update
from ciwait.model.assessment import Fault, Finding, merge
from ciwait.model.causes import Severity
from ciwait.model.query import LogExcerpt, LogRequest, Query
from ciwait.rules.diagnosis.roles import POD_LOGS, denial
from ciwait.rules.pods.messages import gist

_AT_ONCE = 8
_MOST_GROUPS = 8
_WARNING_PATIENCE = 2
_SOUNDS_BAD = re.compile(r"error|fatal|panic|exception|fail|cannot|denied|refused|not found", re.I)


@dataclass(slots=True)
class _FaultLog:
    run: tuple[str, int] | None = None  # the pod and the death that were asked for last
    had_last_try: bool = False
    asked_at: float = 0
    pending: bool = False
    excerpt: LogExcerpt | None = None


@dataclass(slots=True)
class _Fetch:
    owner: "FaultLogs"
    tracker: Tracker
    request: LogRequest
    log: _FaultLog

    def receive(self, update: Update) -> None:
        request, log = self.request, self.log
        self.owner.fetch_ended()
        log.pending = False
        excerpt = LogExcerpt(request.pod, request.container, missing="missing (it may not be read)")
        if isinstance(update, Loaded):
            excerpt = update.value
        elif isinstance(update, Refused):
            note_denied_logs(self.tracker, request.namespace)
        if excerpt.lines or not (log.excerpt and log.excerpt.lines):
            log.excerpt = excerpt
        self.tracker.touch()


class FaultLogs:
    def __init__(self, progress: ProgressLog) -> None:
        self._progress = progress
        self._logs: dict[Tracker, dict[tuple[str, str, str], _FaultLog]] = {}
        self._queued: deque[_Fetch] = deque()
        self._running = 0

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def gather(self, tracker: Tracker, now: float) -> float:
        """Returns when to call again, if a warning is waiting for its log."""
        again = inf
        faults = tracker.assessment.faults if tracker.assessment else []
        owners = {id(fault): finding for finding, fault in faults}
        for fault, *_ in merge(fault for _, fault in faults)[:_MOST_GROUPS]:
            log = self._logs.setdefault(tracker, {}).setdefault(fault.group, _FaultLog())
            if fault.failures:
                self._fetch(tracker, owners[id(fault)], fault, log, now)
            if fault.quiet or not self._progress.is_news(tracker, (fault.group, True)):
                continue
            if log.pending and tracker.life.is_open and now < log.asked_at + _WARNING_PATIENCE:
                again = min(again, log.asked_at + _WARNING_PATIENCE)
                continue
            detail = fault.brief or gist(fault.evidence) or _telling_line(log.excerpt)
            message = _joined(fault.summary, detail)

            keep = fault.severity is not Severity.HOLDS
            # A log that comes late is worth a second line.
            self._progress.warn(tracker, message, (fault.group, bool(detail)), keep=keep)
        return again

    def complete(self, tracker: Tracker, faults: list[tuple[Finding, Fault]], now: float) -> bool:
        """Asks for what a diagnosis still lacks. True once nothing is under way."""
        owners = {id(fault): finding for finding, fault in faults}
        logs = self._logs.setdefault(tracker, {})
        for fault, *_ in merge(fault for _, fault in faults)[:_MOST_GROUPS]:
            log = logs.setdefault(fault.group, _FaultLog())
            lacking = not (log.excerpt and log.excerpt.lines)
            self._fetch(tracker, owners[id(fault)], fault, log, now, last_try=lacking)
        return not any(log.pending for log in logs.values())

    def excerpts(self, tracker: Tracker) -> dict[tuple[str, str, str], LogExcerpt]:
        logs = self._logs.get(tracker, {})
        return {group: log.excerpt for group, log in logs.items() if log.excerpt}

    def _fetch(
        self,
        tracker: Tracker,
        finding: Finding,
        fault: Fault,
        log: _FaultLog,
        now: float,
        *,
        last_try: bool = False,
    ) -> None:
        options, pod = finding.wait.logs, fault.obj
        run = (pod.uid, fault.failures)
        if not fault.log or not options.shows(fault.container) or not options.tail or log.pending:
            return
        if log.had_last_try or (log.run == run and not last_try):
            return
        log.run, log.had_last_try, log.asked_at, log.pending = run, last_try, now, True
        if log.excerpt is None:
            log.excerpt = LogExcerpt(
                pod.name, fault.container, missing="missing (no answer in time)"
            )
        request = LogRequest(
            pod.namespace,
            pod.name,
            fault.container,
            previous=fault.log == "previous",
            deaths=fault.failures,
            tail=options.tail,
            regex=options.regex_for(fault.container) or "",
            skip_regex=options.skip_regex_for(fault.container) or "",
        )
        self._queued.append(_Fetch(self, tracker, request, log))
        self._start_next()

    def fetch_ended(self) -> None:
        self._running -= 1
        self._start_next()

    def _start_next(self) -> None:
        while self._queued and self._running < _AT_ONCE:
            self._running += 1
            fetch = self._queued.popleft()
            fetch.tracker.cluster.start(ExcerptRead(fetch.request), fetch)


def note_denied_logs(tracker: Tracker, namespace: str) -> None:
    query = Query(POD_LOGS, namespace)
    tracker.deny(query)
    tracker.cluster.say_once("warning", denial(query, "read", "so no logs are shown"))


def _joined(summary: str, detail: str) -> str:
    if summary in detail or detail in summary:
        return max(summary, detail, key=len)
    return f"{summary}: {detail}"


def _telling_line(excerpt: LogExcerpt | None) -> str:
    """The last line, unless one just before it is the error: stdout and stderr interleave."""
    lines = [line.strip() for line in excerpt.lines if line.strip()] if excerpt else []
    return next(filter(_SOUNDS_BAD.search, reversed(lines[-5:])), lines[-1] if lines else "")
