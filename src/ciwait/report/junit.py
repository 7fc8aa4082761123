"""JUnit XML: a test case for each wait, red exactly when the exit code is."""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from ciwait.model.errors import Location
from ciwait.model.records import Diagnosis, RunResult, WaitResult
from ciwait.model.text import clip
from ciwait.report.diagnoses import Level, detail_rows, diagnoses_of, title
from ciwait.report.files import checkout_path, workflow_path
from ciwait.report.result_words import (
    how_it_ended,
    is_red,
    status_words,
    step_label,
    tally,
    worst_first,
)
from ciwait.report.stream import defuse
from ciwait.report.text import clock, one_line

_SUITE = "ciwait"  # also each case's class: a namespace or kind there could differ between runs
_RUN_CASE = "ciwait run"
_MOST_BYTES = 25_000_000  # GitLab ignores a file of 30 MB
_NEVER_SHORTENED = 20  # the first failures
_SHORTEST_TEXT = 60


def render(run: RunResult, environ: Mapping[str, str] = os.environ) -> str:
    room = _MOST_BYTES // 2 // max(len(run.waits), 1)  # characters for each text of each case
    while True:
        document = _document(run, room, environ)
        if room <= _SHORTEST_TEXT or len(document.encode()) <= _MOST_BYTES:
            return document
        room = max(room // 4, _SHORTEST_TEXT)


def _document(run: RunResult, room: int, environ: Mapping[str, str]) -> str:
    cases = list(_cases(run, room, environ))
    timestamp = datetime.fromtimestamp(run.started_at, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    suite = TestSuite(_SUITE, cases, timestamp=timestamp).build_xml_doc()
    # Jenkins' xUnit schema has no `disabled`, and allows three decimals. Waits run at once, so
    # the suite takes as long as the run rather than the sum of its cases.
    del suite.attrib["disabled"]
    suite.set("time", f"{run.duration:.3f}")
    for case, element in zip(cases, suite.iter("testcase"), strict=True):
        element.set("time", f"{max(case.elapsed_sec, 0):.3f}")
        _defuse_texts(element)
    totals = {key: suite.attrib[key] for key in ("name", "tests", "failures", "errors", "time")}
    root = ElementTree.Element("testsuites", totals)
    root.append(suite)
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    # GitLab and Jenkins would publish the file that such a marker names.
    text = text.replace("[[ATTACHMENT|", "[[ATTACHMENT |")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _cases(run: RunResult, room: int, environ: Mapping[str, str]) -> Iterator[TestCase]:
    taken: set[str] = set()
    red = [wait for wait in worst_first(run.waits) if is_red(wait)]
    in_full = {wait.name for wait in red[:_NEVER_SHORTENED]}
    for wait in run.waits:
        limit = max(room, _MOST_BYTES // 100) if wait.name in in_full else room
        case = _wait_case(wait, run, _unique(wait.name, taken), limit)
        yield _placed(case, wait.location, environ)
    if _needs_run_case(run, red):
        location = run.problems[0].location if run.problems else None
        yield _placed(_run_case(run, _unique(_RUN_CASE, taken)), location, environ)


def _placed(case: TestCase, location: Location | None, environ: Mapping[str, str]) -> TestCase:
    """Given no file, a reporter annotates any that is named like the case's class."""
    if location and (file := checkout_path(location, environ)):
        case.file, case.line = file, str(location.line or 1)
    elif workflow := workflow_path(environ):
        case.file, case.line = workflow, "1"
    return case


def _defuse_texts(case: ElementTree.Element) -> None:
    """Reporters print them to the job's log."""
    for part in case:
        part.text = part.text and defuse(part.text)
        part.attrib = {key: defuse(value) for key, value in part.attrib.items()}


def _unique(name: str, taken: set[str]) -> str:
    """Names that differ only in what cleaning removes must still differ: GitLab drops repeats."""
    candidate = base = one_line(name, 300)
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{base} ({number})"
    taken.add(candidate)
    return candidate


def _wait_case(wait: WaitResult, run: RunResult, name: str, room: int) -> TestCase:
    case = TestCase(name, _SUITE, wait.ended - wait.started, stdout=clip(_timeline(wait), room))
    diagnoses = diagnoses_of(wait, run)
    if is_red(wait) and run.exit_code:
        add = case.add_error_info if wait.status == "error" else case.add_failure_info
        message = one_line(diagnoses[0].headline, min(room, 1000))
        add(message, clip(_body(diagnoses, "error"), room), one_line(diagnoses[0].cause))
    elif wait.status != "passed":
        reason = one_line(f"{status_words(wait)}: {wait.message}", min(room, 1000))
        case.add_skipped_info(reason, clip(_body(diagnoses, "warning"), room) or reason)
    return case


def _needs_run_case(run: RunResult, red: list[WaitResult]) -> bool:
    """When no wait's case tells how the run ended. Jenkins also rejects a report with no case."""
    if not run.exit_code:
        return not run.waits
    if run.problems or run.result in ("invalid", "cancelled") or not red:
        return True
    return bool(run.diagnosis) and not any(run.diagnosis in diagnoses_of(w, run) for w in red)


def _run_case(run: RunResult, name: str) -> TestCase:
    case = TestCase(name, _SUITE, run.duration)
    verdict = f"{how_it_ended(run)}: {tally(run)}"
    if not run.exit_code:
        case.add_skipped_info(verdict, "\n".join([*map(one_line, run.warnings), verdict]))
        return case
    lines = [one_line(str(problem)) for problem in run.problems]
    message, cause = (lines[0] if lines else verdict), str(run.result)
    if run.diagnosis:
        message, cause = one_line(run.diagnosis.headline), one_line(run.diagnosis.cause)
        lines.append(_body((run.diagnosis,), "error"))
    add = case.add_failure_info if run.result in ("failed", "timed-out") else case.add_error_info
    add(message, clip("\n".join(lines), _MOST_BYTES // 100) or verdict, cause)
    return case


def _body(diagnoses: tuple[Diagnosis, ...], level: Level) -> str:
    return "\n\n".join("\n".join([title(each, level), *detail_rows(each)]) for each in diagnoses)


def _timeline(wait: WaitResult) -> str:
    steps = [(each.at, step_label(each.step), each.message) for each in wait.timeline]
    steps = steps or [(wait.ended, step_label(wait.status), wait.message)]
    told = {part for _, _, message in steps for part in (message, *message.split("; "))}
    for label, messages in (("warning", wait.warnings), ("note", wait.notes)):
        steps += [(wait.ended, label, message) for message in messages if message not in told]
    return "\n".join(f"{clock(at)}  {label:<7}  {one_line(text)}" for at, label, text in steps)
