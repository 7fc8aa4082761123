"""Which diagnoses a run shows, and their plain-text form."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from ciwait.logs.excerpt.choice import telling
from ciwait.model.causes import Cause
from ciwait.model.records import Detail, Diagnosis, RunResult, WaitResult
from ciwait.model.text import clip
from ciwait.report.result_words import BAD, is_red, worst_first
from ciwait.report.text import lines_of, one_line

Level = Literal["error", "warning"]

_CONSEQUENCES = (Cause.COMMAND_FAILED, Cause.RELEASE_FAILED)  # what brought them about says more
_IN_FULL_PER_CAUSE = 5
# Characters in one diagnosis. At four bytes each, one always fits in a job summary.
_MOST_QUOTED = 100_000
_MOST_TEXT = 8_000


@dataclass(slots=True)
class ShownDiagnosis:
    level: Level
    diagnosis: Diagnosis
    waits: list[str] = field(default_factory=list)


def diagnoses_of(wait: WaitResult, run: RunResult) -> tuple[Diagnosis, ...]:
    """Never empty for a wait that went wrong."""
    if wait.diagnoses or wait.status not in BAD:
        return wait.diagnoses
    if run.diagnosis and wait.status == "error":
        return (run.diagnosis,)
    return (Diagnosis(wait.status, f"{wait.name}: {wait.message}"),)


def to_show(run: RunResult) -> tuple[list[ShownDiagnosis], list[ShownDiagnosis]]:
    """The diagnoses to show in full, the deciding one first, and those that repeat a cause."""
    merged: dict[Diagnosis, ShownDiagnosis] = {}
    if run.diagnosis:
        merged[run.diagnosis] = ShownDiagnosis(
            "error" if run.exit_code else "warning", run.diagnosis
        )
    for wait in worst_first(run.waits):
        level: Level = "error" if is_red(wait) else "warning"
        for diagnosis in diagnoses_of(wait, run):
            merged.setdefault(diagnosis, ShownDiagnosis(level, diagnosis)).waits.append(wait.name)
    leading: list[ShownDiagnosis] = []
    repeats: list[ShownDiagnosis] = []
    seen: Counter[str] = Counter()
    for entry in sorted(merged.values(), key=lambda e: e.diagnosis.cause in _CONSEQUENCES):
        seen[entry.diagnosis.cause] += 1
        in_full = seen[entry.diagnosis.cause] <= _IN_FULL_PER_CAUSE
        (leading if in_full else repeats).append(entry)
    return leading, repeats


def title(diagnosis: Diagnosis, level: Level = "error") -> str:
    return one_line(f"{level}[{diagnosis.cause}]: {diagnosis.headline}")


def printable_details(diagnosis: Diagnosis, most_quoted: int = _MOST_QUOTED) -> list[Detail]:
    """Cleaned and bounded. Only `text` may still hold line breaks."""
    share = min(most_quoted, _MOST_QUOTED) // max(
        sum(bool(detail.quoted) for detail in diagnosis.details), 1
    )
    return [
        Detail(
            one_line(detail.label, 100),
            "\n".join(lines_of(clip(detail.text, _MOST_TEXT))),
            _last_lines(detail.quoted, share),
        )
        for detail in diagnosis.details
    ]


def detail_rows(diagnosis: Diagnosis) -> list[str]:
    """The rows under a diagnosis's title."""
    details = printable_details(diagnosis)
    width = max([6, *(len(detail.label) for detail in details)])
    margin = " " * (width + 4)
    rows = []
    for detail in details:
        below = detail.text.split("\n") if detail.text else []
        below += [f"| {line}" for line in detail.quoted]
        rows.append(f"  {detail.label:<{width}}  {below[0] if below else ''}")
        rows += [margin + line for line in below[1:]]
    return rows


def gist(diagnosis: Diagnosis) -> list[str]:
    """The errors in the most telling quotation, to go beside the headline."""
    details = printable_details(diagnosis)
    for label in ("logs", "cause", "events"):
        for detail in details:
            if detail.label == label and detail.quoted:
                lines = detail.quoted if len(detail.quoted) <= 3 else telling(detail.quoted, 3)
                return [clip(line, 300) for line in lines if line.strip()]
    return []


def _last_lines(quoted: tuple[str, ...], room: int) -> tuple[str, ...]:
    lines = [line for text in quoted for line in lines_of(text)]
    for index in reversed(range(len(lines))):
        room -= len(lines[index]) + 1
        if room < 0:
            return (f"[{index + 1:,} earlier lines cut]", *lines[index + 1 :])
    return tuple(lines)


def undiagnosed_warnings(wait: WaitResult) -> list[str]:
    """Leaves out the early warning of a fault that the diagnosis now shows."""
    causes = [d for each in wait.diagnoses for d in each.details if d.label in ("cause", "earlier")]
    quoted = "\n".join(line for cause in causes for line in cause.quoted)

    def is_told(warning: str) -> bool:
        detail = warning.partition(": ")[2]
        return any(cause.text in warning for cause in causes) or bool(detail and detail in quoted)

    return [warning for warning in wait.warnings if not is_told(warning)]
