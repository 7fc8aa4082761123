"""GitHub Actions: folded groups, annotations and step outputs."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from ciwait.model.errors import Location
from ciwait.model.records import RunResult
from ciwait.model.text import clip
from ciwait.report.diagnoses import Level, diagnoses_of, gist, undiagnosed_warnings
from ciwait.report.files import checkout_path
from ciwait.report.result_words import BAD, is_red, status_words, worst_first
from ciwait.report.stream import defuse
from ciwait.report.text import one_line

_MOST_ANNOTATIONS = 10  # GitHub drops the rest, for each level
_LONGEST_MESSAGE = 4000

_Note = tuple[str, str, Location | None]  # title, message and place


def fold(title: str, body: str) -> str:
    return f"::group::{_data(title)}\n{body}::endgroup::\n"


def annotation(level: Level, title: str, message: str, place: str = "") -> str:
    title = _property(one_line(title, 250))
    return f"::{level} {place}title={title}::{_data(clip(message, _LONGEST_MESSAGE))}\n"


def annotations(run: RunResult, environ: Mapping[str, str]) -> str:
    commands = []
    levels: tuple[Level, ...] = ("error", "warning")
    for level in levels:
        notes = list(_notes(run, level))
        if len(notes) > _MOST_ANNOTATIONS:
            notes, rest = notes[: _MOST_ANNOTATIONS - 1], notes[_MOST_ANNOTATIONS - 1 :]
            headlines = "\n".join(message.partition("\n")[0] for _, message, _ in rest[:20])
            notes.append((f"{len(rest):,} more: see the summary", headlines, None))
        for title, message, location in notes:
            commands.append(annotation(level, title, message, _place(location, environ)))
    return "".join(commands)


def step_outputs(run: RunResult, paths: Mapping[str, str], environ: Mapping[str, str]) -> str:
    values = {
        "result": run.result,
        "passed": str(sum(wait.status == "passed" for wait in run.waits)),
        "failed": str(sum(map(is_red, run.waits))),
        "duration": f"{run.duration:.1f}",
        "junit": _on_runner(paths.get("junit", ""), environ),
        "report": _on_runner(paths.get("report", ""), environ),
        "values": json.dumps({wait.name: wait.values for wait in run.waits if wait.values}),
    }
    return "".join(_output(name, value) for name, value in values.items())


def _notes(run: RunResult, level: Level) -> Iterator[_Note]:
    waits = [
        wait
        for wait in worst_first(run.waits)
        if wait.status in BAD and wait.blocking == (level == "error")
    ]
    if level == "error":
        for problem in run.problems:
            yield "Invalid input", one_line(str(problem)), problem.location
        if run.diagnosis and not any(run.diagnosis in diagnoses_of(wait, run) for wait in waits):
            yield f"ciwait: {run.diagnosis.cause}", one_line(run.diagnosis.headline), None
    else:
        for warning in run.warnings:
            yield "ciwait", one_line(warning), None
        for wait in run.waits:
            for warning in undiagnosed_warnings(wait):
                yield wait.name, one_line(warning), wait.location
    for wait in waits:
        deciding = diagnoses_of(wait, run)[0]
        lines = [one_line(deciding.headline), *(f"| {line}" for line in gist(deciding))]
        yield f"{wait.name} {status_words(wait)}: {deciding.cause}", "\n".join(lines), wait.location


def _place(location: Location | None, environ: Mapping[str, str]) -> str:
    if not (location and (name := checkout_path(location, environ))):
        return ""
    line = f"line={location.line}," if location.line else ""
    return f"file={_property(name)},{line}"


def _on_runner(path: str, environ: Mapping[str, str]) -> str:
    """Later steps run outside the container, where its mounts have other names."""
    inside = PurePosixPath(path)
    if inside.is_relative_to("/github/workspace"):
        return str(inside.relative_to("/github/workspace"))
    if inside.is_relative_to("/github/runner_temp") and "RUNNER_WORKSPACE" in environ:
        temp = PurePosixPath(environ["RUNNER_WORKSPACE"]).parent / "_temp"
        return str(temp / inside.relative_to("/github/runner_temp"))
    return path


def _output(name: str, value: str) -> str:
    if value.isprintable():
        return f"{name}={value}\n"
    delimiter = os.urandom(16).hex()
    return f"{name}<<{delimiter}\n{value}\n{delimiter}\n"


def _data(text: str) -> str:
    return defuse(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
