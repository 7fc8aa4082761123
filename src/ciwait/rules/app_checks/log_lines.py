"""`log-line` and `fail-on: log-line`, from the logs of the current pods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.expr.patterns import too_slow
from ciwait.expr.wording import shorten
from ciwait.model.assessment import Assessment, Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import JOB
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod, is_workload
from ciwait.model.questions import LogScan, LogSearch
from ciwait.model.records import Detail
from ciwait.model.text import some
from ciwait.rules.app_checks.requests import (
    INTERVAL,
    ask_again,
    is_since,
    pointing_to_a_log,
    rejected_for_good,
)
from ciwait.rules.kinds.table import pods_of, replicas_of
from ciwait.rules.objects.readiness import stale_status
from ciwait.rules.scene import FirstValue, Scene, Stretch

_ROLE = '{apiGroups: [""], resources: [pods, pods/log], verbs: [get, list, watch]}'
_READS_A_SECOND = 20  # of logs that are not followed
_NOT_ITS_PODS = (Cause.VERSION_NOT_ARRIVED, Cause.BEING_DELETED)
_FIRST_RUN = FirstValue[int]()
_FAILED_BEFORE = FirstValue[set[str]]()
_ENDED_AT = FirstValue[float]()
_FIRST_READ_AT = FirstValue[float]()
_OTHERWISE_READY = Stretch()


class _Log(NamedTuple):
    """One run of one container."""

    finding: Finding
    pod: Pod
    search: LogSearch
    scan: LogScan | None
    ended_at: float | None  # when it was first seen to have ended

    def line(self, pattern: str) -> str | None:
        return dict(self.scan.found).get(pattern) if self.scan else None

    def gave_up_on(self, pattern: str) -> bool:
        return self.scan is not None and pattern in self.scan.too_slow

    def is_read_up_to(self, moment: float, scene: Scene) -> bool:
        """Or nothing more can be read."""
        if self.scan is None:
            return False
        moment = moment if self.ended_at is None else self.ended_at
        read_at = self.scan.at if self.scan.is_gone else self.scan.complete_at
        return is_since(read_at, moment, scene)


class _Lack(NamedTuple):
    finding: Finding
    pod: Pod
    pattern: str
    logs: Sequence[_Log]


def with_log_lines(assessment: Assessment, wait: Wait, scene: Scene) -> Assessment:
    if not (searched := list(filter(_is_searched, assessment.findings))):
        return assessment
    logs: list[_Log] = []
    lacks: list[_Lack] = []
    logged: list[str] = []
    for finding in searched:
        pods = _current_pods(finding, scene)
        if pods is None:
            return _denied("pods")
        if pods:
            logged += finding.wait.log_line
        elif finding.wait.log_line and assessment.state == finding.verdict.state == "ready":
            assessment = _without_pods(finding, assessment)
        for pod in pods:
            own = list(_logs_of(finding, pod, scene))
            lacks += (missing := list(_lacks(finding, pod, own)))
            logs += own if missing or finding.wait.fail_on_log_line else ()
    if any(log.scan and log.scan.denied for log in logs):
        return _denied("logs")
    if failure := _forbidden_line(logs, assessment):
        return failure
    if refused := rejected_for_good((log.scan for log in logs if log.scan), wait, scene):
        return refused
    lacks = [lack for lack in lacks if _counts(lack)]
    _require_answers(logs, lacks)
    is_ready = assessment.state == "ready"
    # Before any verdict, the logs are read to their end: a flood may lie before the line.
    since = scene.since(_OTHERWISE_READY, bool(lacks)) if is_ready else scene.started
    unread = _keep_reading(logs, since, scene)
    if not is_ready:
        return assessment
    return (
        _lacking(assessment, lacks, unread) if lacks else _found(assessment, logged, logs, unread)
    )


def _is_searched(finding: Finding) -> bool:
    obj, wait = finding.obj, finding.wait
    if not (wait.log_line or wait.fail_on_log_line):
        return False
    return isinstance(obj, Pod) or is_workload(obj) or obj.kind == JOB.name


def _current_pods(finding: Finding, scene: Scene) -> Sequence[Pod] | None:
    obj = finding.obj
    if finding.verdict.cause in _NOT_ITS_PODS or stale_status(obj, finding.wait):
        return ()
    if isinstance(obj, Pod):
        return (obj,)
    if (owned := pods_of(obj, scene)) is None:
        return None
    # A Job keeps its failed attempts.
    failed = {pod.uid for pod in owned.serving if pod.phase == "Failed"}
    before = scene.first(_FAILED_BEFORE, obj.uid, failed)
    return [pod for pod in owned.serving if pod.uid not in before]


def _without_pods(finding: Finding, ready: Assessment) -> Assessment:
    if finding.verdict.final:
        message = "its pods are gone, so their logs cannot be searched: result unknown"
        return replace(ready, state="failed", message=message, cause=Cause.RESULT_UNKNOWN)
    if not is_workload(finding.obj) or replicas_of(finding.obj).desired:
        message = "no pod to read the log of"
        return replace(ready, state="waiting", message=message, cause=Cause.LOG_LINE_MISSING)
    return replace(ready, warnings=(*ready.warnings, "log-line was not checked: no pod is running"))


def _logs_of(finding: Finding, pod: Pod, scene: Scene) -> Iterator[_Log]:
    wait = finding.wait
    for container in pod.containers:
        name = container.spec.name
        # A run that was over before the wait began is history. A later one must not be missed.
        first = scene.first(_FIRST_RUN, (pod.uid, name), container.restarts)
        if container.state == "waiting" and not container.exit:
            continue
        patterns = tuple(dict.fromkeys(wait.log_line + wait.fail_on_log_line))
        current = LogSearch(
            pod.namespace, pod.name, pod.uid, name, container.restarts, False, patterns
        )
        searches = [current]
        if wait.fail_on_log_line and container.restarts > first:
            earlier = replace(current, run=current.run - 1, patterns=wait.fail_on_log_line)
            searches.append(replace(earlier, previous=True))
        for search in searches:
            has_ended = search.previous or container.state != "running"
            ended_at = scene.first(_ENDED_AT, search, scene.now) if has_ended else None
            yield _Log(finding, pod, search, scene.snapshot.answer(search), ended_at)


def _lacks(finding: Finding, pod: Pod, logs: Sequence[_Log]) -> Iterator[_Lack]:
    current = [log for log in logs if not log.search.previous]
    for pattern in finding.wait.log_line:
        if all(log.line(pattern) is None for log in current):
            yield _Lack(finding, pod, pattern, current)


def _counts(lack: _Lack) -> bool:
    """Not a pod that `min-ready` does without, a failed attempt, or one added by scaling."""
    finding, pod = lack.finding, lack.pod
    is_up = pod.ready or pod.phase == "Succeeded"
    return is_up and finding.verdict.state == "ready" and not finding.scaled


def _require_answers(logs: Sequence[_Log], lacks: Sequence[_Lack]) -> None:
    """A `log-line` may yet be found in another container. `fail-on` must search them all."""
    for log in logs:
        for pattern in filter(log.gave_up_on, log.finding.wait.fail_on_log_line):
            raise too_slow(pattern)
    for lack in lacks:
        gave_up = [log.gave_up_on(lack.pattern) for log in lack.logs]
        if any(gave_up) and (all(gave_up) or lack.pod.finished):
            raise too_slow(lack.pattern)


def _keep_reading(logs: Sequence[_Log], since: float, scene: Scene) -> list[_Log]:
    """Returns those that have not been read to their end since then."""
    unread, pause = [], max(INTERVAL, len(logs) / _READS_A_SECOND)
    for log in logs:
        scan = log.scan
        if not log.is_read_up_to(since, scene):
            unread.append(log)
            ask_again(log.search, scan.at + pause if scan and scan.problem else 0, scene)
        elif scan and log.ended_at is None:
            # Following begins at once, before a flood can have the log rotated.
            is_first = scene.first(_FIRST_READ_AT, log.search, scan.at) == scan.at
            ask_again(log.search, scan.at + (0 if is_first else pause), scene, linger=True)
    return unread


def _forbidden_line(logs: Sequence[_Log], assessment: Assessment) -> Assessment | None:
    for log in logs:
        for pattern in log.finding.wait.fail_on_log_line:
            if (line := log.line(pattern)) is not None:
                is_shown = log.finding.wait.logs.shows(log.search.container)
                failure = replace(
                    assessment,
                    state="failed",
                    message=f"fail-on holds: {log.pod.name} logged a line with {_slashed(pattern)}",
                    cause=Cause.FAIL_ON,
                    exchange=(Detail("line", _source(log), (line,) if is_shown else ()),),
                )
                if log.search.previous:  # its death has brought its log already
                    return failure
                return pointing_to_a_log(failure, log.pod, log.search.container, "logged it")
    return None


def _lacking(ready: Assessment, lacks: Sequence[_Lack], unread: Sequence[_Log]) -> Assessment:
    lead = next((lack for lack in lacks if lack.pod.finished), lacks[0])
    pods = sorted({lack.pod.name for lack in lacks if lack.pattern == lead.pattern})
    message = f"no line with {_slashed(lead.pattern)} in the log of {some(pods)}"
    if not any(log.scan for log in lead.logs):
        message = f"searching the log of {some(pods)} for {_slashed(lead.pattern)}"
    is_over = lead.pod.finished and not any(log.pod is lead.pod for log in unread)
    return replace(
        ready,
        state="failed" if is_over else "waiting",
        message=f"it has finished, with {message}" if is_over else message,
        cause=Cause.ALREADY_FINISHED if is_over else Cause.LOG_LINE_MISSING,
        awaits_answer=_is_under_way(unread),
        exchange=tuple(detail for log in lead.logs for detail in _end_of(log)),
    )


def _found(
    ready: Assessment, patterns: Sequence[str], logs: Sequence[_Log], unread: Sequence[_Log]
) -> Assessment:
    if unread:
        problem = unread[0].scan.problem if unread[0].scan else ""
        sought = some([_slashed(pattern) for pattern in unread[0].search.patterns])
        message = f"the log of {unread[0].pod.name} cannot be read: {problem}"
        return replace(
            ready,
            state="waiting",
            message=message if problem else f"reading the logs for {sought}",
            cause=None,
            awaits_answer=_is_under_way(unread),
        )
    if gone := sorted({log.pod.name for log in logs if log.scan and log.scan.is_gone}):
        warning = f"fail-on could not search a log of {some(gone)}, which the node no longer has"
        ready = replace(ready, warnings=(*ready.warnings, warning))
    logged = [f"logged {_slashed(pattern)}" for pattern in dict.fromkeys(patterns)]
    return replace(ready, message="; ".join((ready.message, *logged)))


def _is_under_way(unread: Sequence[_Log]) -> bool:
    return any(not (log.scan and log.scan.problem) for log in unread)


def _end_of(log: _Log) -> Iterator[Detail]:
    for pattern in log.scan.too_slow if log.scan else ():
        yield Detail("note", f"{_source(log)}: {too_slow(pattern)}")
    if log.scan and log.scan.problem:
        yield Detail("logs", f"{_source(log)}: missing ({log.scan.problem})")
    elif log.scan and log.finding.wait.logs.shows(log.search.container):
        lines = log.scan.last_lines
        yield Detail("logs", _source(log) + ("" if lines else ": it wrote nothing"), lines)


def _source(log: _Log) -> str:
    run = ", last run" if log.search.previous else ""
    return f"{log.pod.name}, container {log.search.container}{run}"


def _slashed(pattern: str) -> str:
    return f"/{shorten(pattern)}/"


def _denied(what: str) -> Assessment:
    message = f"may not read {what}, which log-line needs; a Role allows it with {_ROLE}"
    return Assessment("denied", message, Cause.FORBIDDEN)
