"""Warns of each fault, and fetches a dying container's log while it is still there."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import inf

from ciwait.cache.one_off_reads import OneOffReads
from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.kube.watch.updates import Loaded, Refused, Update
from ciwait.logs.excerpt.choice import chosen, telling
from ciwait.logs.read import ExcerptRead
from ciwait.model.assessment import Fault, Finding, merge
from ciwait.model.causes import Severity
from ciwait.model.errors import ClusterError, status_of
from ciwait.model.kinds import POD_LOGS, Query
from ciwait.model.pods import Pod
from ciwait.model.questions import WROTE_NOTHING, LogExcerpt, LogRequest
from ciwait.rules.diagnosis.roles import denial
from ciwait.rules.pods.messages import gist
from ciwait.rules.pods.revisions import Lineage, lineage

_LINES_TO_CHOOSE_FROM = 2000
_MOST_GROUPS = 8
_WARNING_PATIENCE = 2


@dataclass(slots=True)
class _FaultLog:
    run: tuple[str, int] | None = None  # the pod and the death that were asked for last
    had_last_try: bool = False
    asked_at: float = 0
    pending: bool = False
    excerpt: LogExcerpt | None = None


@dataclass(slots=True)
class _Logs:
    """Of one wait."""

    by_group: dict[tuple[str, str, str], _FaultLog] = field(default_factory=dict)
    first_runs: dict[Lineage, _FaultLog] = field(default_factory=dict)


@dataclass(slots=True)
class _Fetch:
    tracker: Tracker
    request: LogRequest
    log: _FaultLog
    first_run: _FaultLog | None  # takes the same excerpt, if it has none yet

    def receive(self, update: Update) -> None:
        request, log = self.request, self.log
        log.pending = False
        excerpt = LogExcerpt(request.pod, request.container)
        if isinstance(update, Loaded):
            excerpt = update.value
        elif isinstance(update, Refused):
            why = why_unread(update.error, self.tracker, request.namespace)
            excerpt = excerpt._replace(missing=f"missing ({why})")
        if request.with_start and excerpt.lines:
            excerpt = excerpt._replace(
                lines=chosen(excerpt.lines), missing=WROTE_NOTHING, deaths=request.deaths
            )
            if self.first_run and not (self.first_run.excerpt or self.first_run.run):
                self.first_run.excerpt = excerpt
        if excerpt.lines or not (log.excerpt and log.excerpt.lines):
            log.excerpt = excerpt
        self.tracker.touch()


class FaultWarnings:
    def __init__(self, progress: ProgressLog) -> None:
        self._progress = progress
        self._logs: defaultdict[Tracker, _Logs] = defaultdict(_Logs)
        self._reads = OneOffReads()

    @property
    def busy(self) -> bool:
        return self._reads.busy

    def gather(self, tracker: Tracker, now: float) -> float:
        """Returns when to call again, if a warning is waiting for its log."""
        again = inf
        faults = tracker.assessment.faults if tracker.assessment else []
        owners = {id(fault): finding for finding, fault in faults}
        for fault, *_ in merge(fault for _, fault in faults)[:_MOST_GROUPS]:
            log = self._logs[tracker].by_group.setdefault(fault.group, _FaultLog())
            if fault.failures:
                self._fetch(tracker, owners[id(fault)], fault, log, now)
            is_ignored = owners[id(fault)].wait.fail_mode == "ignore"
            has_diagnosis = fault.due and fault.severity is Severity.CERTAIN and not is_ignored
            if fault.quiet or has_diagnosis:
                continue
            if not self._progress.is_news(tracker, (fault.group, True)):
                continue
            if log.pending and tracker.life.is_open and now < log.asked_at + _WARNING_PATIENCE:
                again = min(again, log.asked_at + _WARNING_PATIENCE)
                continue
            detail = fault.brief or gist(fault.evidence) or _last_words(log.excerpt)
            message = _joined(fault.summary, detail)

            keep = fault.severity is not Severity.HOLDS
            # A log that comes late is worth a second line.
            self._progress.warn(tracker, message, (fault.group, bool(detail)), keep=keep)
        return again

    def complete(self, tracker: Tracker, faults: list[tuple[Finding, Fault]], now: float) -> bool:
        """Asks for what a diagnosis still lacks. True once nothing is under way."""
        owners = {id(fault): finding for finding, fault in faults}
        logs = self._logs[tracker]
        for fault, *_ in merge(fault for _, fault in faults)[:_MOST_GROUPS]:
            log = logs.by_group.setdefault(fault.group, _FaultLog())
            lacking = not (log.excerpt and log.excerpt.lines)
            self._fetch(tracker, owners[id(fault)], fault, log, now, last_try=lacking)
        for finding, fault in _first_attempts(faults)[:_MOST_GROUPS]:
            first = logs.first_runs.setdefault(lineage(fault), _FaultLog())
            if (
                _by_content(finding, fault)
                and (first.excerpt and first.excerpt.pod) != fault.obj.name
            ):
                self._fetch(tracker, finding, fault, first, now)
        return not any(log.pending for log in (*logs.by_group.values(), *logs.first_runs.values()))

    def excerpts(self, tracker: Tracker) -> dict[tuple[str, str, str], LogExcerpt]:
        logs = self._logs[tracker].by_group
        return {group: log.excerpt for group, log in logs.items() if log.excerpt}

    def first_excerpts(self, tracker: Tracker) -> dict[Lineage, LogExcerpt]:
        logs = self._logs[tracker].first_runs
        return {runs: log.excerpt for runs, log in logs.items() if log.excerpt}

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
        by_content = _by_content(finding, fault)
        request = LogRequest(
            pod.namespace,
            pod.name,
            fault.container,
            previous=fault.log == "previous",
            deaths=fault.failures,
            tail=_LINES_TO_CHOOSE_FROM if by_content else options.tail,
            regex=options.regex_for(fault.container) or "",
            skip_regex=options.skip_regex_for(fault.container) or "",
            with_start=by_content,
        )
        first_runs = self._logs[tracker].first_runs
        first = first_runs.setdefault(lineage(fault), _FaultLog()) if fault.failures else None
        fetch = _Fetch(tracker, request, log, first)
        self._reads.add(tracker.cluster, ExcerptRead(request), fetch.receive)


def _last_words(excerpt: LogExcerpt | None) -> str:
    if not excerpt:
        return ""
    return "".join(telling(excerpt.lines))


def _by_content(finding: Finding, fault: Fault) -> bool:
    options = finding.wait.logs
    return options.by_content and not options.regex_for(fault.container)


def _first_attempts(faults: list[tuple[Finding, Fault]]) -> list[tuple[Finding, Fault]]:
    """A Job keeps its failed pods, so the first can be read however late the run began."""
    attempts: dict[Lineage, list[tuple[Finding, Fault]]] = {}
    for finding, fault in faults:
        if fault.failures and isinstance(fault.obj, Pod) and fault.obj.finished:
            attempts.setdefault(lineage(fault), []).append((finding, fault))
    several = (each for each in attempts.values() if len(each) > 1)
    return [min(each, key=lambda pair: pair[1].attempt_began) for each in several]


def why_unread(error: Exception, tracker: Tracker, namespace: str) -> str:
    """A denial is also noted, so that the diagnosis has the role that mends it."""
    if not isinstance(error, ClusterError):  # whose text could hold a credential
        return f"ciwait has a bug: {type(error).__name__}"
    if status_of(error) != 403:
        return str(error)
    query = Query(POD_LOGS, namespace)
    tracker.deny(query)
    tracker.cluster.say_once("warning", denial(query, "read", "so no logs are shown"))
    return "it may not be read"


def _joined(summary: str, detail: str) -> str:
    if summary in detail or detail in summary:
        return max(summary, detail, key=len)
    return f"{summary}: {detail}"
