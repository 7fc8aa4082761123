"""The JSON report, and the JSON Lines log that ends with it. docs/reports.md is their contract."""

from dataclasses import asdict
from datetime import UTC, datetime

from ciwait import __version__
from ciwait.model.errors import Location
from ciwait.model.records import (
    Diagnosis,
    Explained,
    LogLines,
    Outstanding,
    Progress,
    Record,
    RunResult,
    Started,
    WaitResult,
)
from ciwait.report.diagnoses import diagnoses_of
from ciwait.report.result_words import WORST_FIRST
from ciwait.report.stream import Stream, inert_json

VERSION = 1

_Fields = dict[str, object]


def render(run: RunResult) -> str:
    # Indenting takes Python's slow encoder, and nobody reads a long report by eye.
    indent = 2 if len(run.waits) <= 100 else None
    return inert_json({"version": VERSION, **_run(run)}, indent)


class JsonLog:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pending: list[str] = []

    def emit(self, record: Record) -> None:
        self._pending.append(inert_json({"version": VERSION, **_record(record)}))

    def flush(self) -> None:
        if self._pending:
            self._stream.write("".join(self._pending))
            self._stream.flush()
            self._pending.clear()

    def end_progress(self, run: RunResult) -> None:
        self.flush()

    def finish(self, run: RunResult) -> None:
        self._pending.append(inert_json({"version": VERSION, "type": "result", **_run(run)}))
        self.flush()


def _record(record: Record) -> _Fields:
    match record:
        case Progress():
            return {"type": "progress", "wait": record.wait, **_step(record), "left": record.left}
        case LogLines():
            return {
                "type": "logs",
                "at": round(record.at, 3),
                "wait": record.wait,
                "pod": record.pod,
                "container": record.container,
                "lines": record.lines,
            }
        case Outstanding():
            waits = [{"name": name, "message": message} for name, message in record.waits]
            return {"type": "outstanding", "at": round(record.at, 3), "waits": waits}
        case Explained():
            explained = {"wait": record.wait, **_diagnosis(record.diagnosis)}
            return {"type": "diagnosis", "at": round(record.at, 3), **explained}
        case Started():
            return {
                "type": "started",
                "waits": record.waits,
                "sources": record.sources,
                "contexts": record.contexts,
                "namespaces": record.namespaces,
                "timeout": record.timeout,
            }


def _run(run: RunResult) -> _Fields:
    counts = dict.fromkeys(WORST_FIRST, 0)
    for wait in run.waits:
        counts[wait.status] += 1
    started_at = datetime.fromtimestamp(run.started_at, UTC).isoformat(timespec="milliseconds")
    return {
        "ciwait": __version__,
        "result": run.result,
        "exit_code": run.exit_code,
        "started_at": started_at.replace("+00:00", "Z"),
        "duration": round(run.duration, 3),
        "counts": counts,
        "diagnosis": _diagnosis(run.diagnosis) if run.diagnosis else None,
        "problems": [
            {"message": each.message, "suggestion": each.suggestion, **_location(each.location)}
            for each in run.problems
        ],
        "warnings": run.warnings,
        "waits": [_wait(wait, run) for wait in run.waits],
    }


def _wait(wait: WaitResult, run: RunResult) -> _Fields:
    diagnoses = diagnoses_of(wait, run)
    return {
        "name": wait.name,
        "status": wait.status,
        "message": wait.message,
        "cause": diagnoses[0].cause if diagnoses else None,
        "blocking": wait.blocking,
        "kind": wait.kind,
        "object": wait.object_name,
        "namespace": wait.namespace,
        "context": wait.context,
        **_location(wait.location),
        "started": round(wait.started, 3),
        "ended": round(wait.ended, 3),
        "diagnoses": [_diagnosis(diagnosis) for diagnosis in diagnoses],
        "warnings": wait.warnings,
        "notes": wait.notes,
        "values": wait.values,
        "shipped": asdict(wait.shipped) if wait.shipped else None,
        "timeline": [_step(progress) for progress in wait.timeline],
    }


def _step(progress: Progress) -> _Fields:
    return {"at": round(progress.at, 3), "step": progress.step, "message": progress.message}


def _diagnosis(diagnosis: Diagnosis) -> _Fields:
    details = [
        {"label": detail.label, "text": detail.text, "quoted": detail.quoted}
        for detail in diagnosis.details
    ]
    return {"cause": diagnosis.cause, "headline": diagnosis.headline, "details": details}


def _location(location: Location | None) -> _Fields:
    return {"file": location and location.file, "line": location and location.line}
