"""The text log: a line for each change, then the diagnoses, then the verdict."""

import time
from collections import Counter
from collections.abc import Mapping
from itertools import count

from ciwait.expr.duration import format_duration
from ciwait.model.records import (
    Explained,
    LogLines,
    Outstanding,
    Progress,
    Record,
    RunResult,
    Started,
    Step,
)
from ciwait.model.text import and_more, counted
from ciwait.report import github
from ciwait.report.brevity import Brevity
from ciwait.report.diagnoses import ShownDiagnosis, detail_rows, title, to_show
from ciwait.report.result_words import BAD, how_it_ended, scope, step_label, step_message, tally
from ciwait.report.stream import Stream, defuse
from ciwait.report.text import clock, listed, one_line

_WIDEST_NAME = 48
_MOST_OUTSTANDING = 15
_MOST_REPEATS, _MOST_EXPLAINED_EARLY = 20, 3
_MOST_ALIKE = 10  # waits that go wrong in the same words and the same second

_RED, _GREEN, _YELLOW, _DIM = "1;31", "32", "33", "2"
_COLOURS = {"passed": _GREEN, "warning": _YELLOW, "waiting": _DIM} | dict.fromkeys(BAD, _RED)


class Log:
    def __init__(self, stream: Stream, environ: Mapping[str, str], *, colour: bool) -> None:
        self._stream = stream
        self._environ = environ
        self._colour = colour
        self._pending: list[str] = []
        self._name_width = self._explained = 0
        self._warned: set[str] = set()
        self._alike: Counter[tuple[int, Step, str]] = Counter()
        self._sections = count(1)
        self._has_progress = False
        self._brevity = Brevity()

    def emit(self, record: Record) -> None:
        match record:
            case Progress():
                if record.wait is None:
                    self._warned.add(record.message)
                for step in self._brevity.steps(record):
                    self._add_step(step)
            case LogLines():
                prefix = self._line(record.at, "log", f"{record.pod}/{record.container}", "| ")
                self._add("".join([f"{prefix}{one_line(line)}\n" for line in record.lines]))
            case Outstanding():
                self._add_outstanding(self._brevity.outstanding(record))
            case Explained(diagnosis=diagnosis) if self._explained < _MOST_EXPLAINED_EARLY:
                self._explained += 1
                rows = (self._paint(title(diagnosis), _RED), *detail_rows(diagnosis))
                self._add("".join(f"{row}\n" for row in ("", *rows, "")))
            case Started():
                self._brevity.waits.update(record.waits)
                self._name_width = min(max(map(len, record.waits), default=0), _WIDEST_NAME)
                self._add(_opening(record) + "\n\n")

    def flush(self) -> None:
        if self._pending:
            self._stream.write(self._take())
            self._stream.flush()

    def end_progress(self, run: RunResult) -> None:
        """After this, other text may go to the same terminal."""
        for step in self._brevity.counts(run.waits, run.duration):
            self._add_row(step)
        for warning in run.warnings:
            if warning not in self._warned:
                self._add_step(Progress(run.duration, "warning", None, warning))
        self.flush()
        if self._has_progress:
            self._stream.write("\n")
            self._stream.flush()

    def finish(self, run: RunResult) -> None:
        leading, repeats = to_show(run)
        for entry in leading:
            self._add_diagnosis(entry, is_first=entry is leading[0])
        if repeats:
            self._add_repeats(repeats)
        if self._environ.get("GITHUB_ACTIONS"):
            self._pending.append(github.annotations(run, self._environ))
        verdict = self._paint(how_it_ended(run), _RED if run.exit_code else _GREEN)
        caveat = run.caveat and f"; {one_line(run.caveat)}"
        self._add(f"{verdict}: {tally(run)}{caveat}\n")
        self.flush()

    def _take(self) -> str:
        for (at, step, message), waits in self._alike.items():
            if waits > _MOST_ALIKE:
                self._add_row(Progress(at, step, and_more(waits - _MOST_ALIKE), message))
        self._alike.clear()
        text = "".join(self._pending)
        self._pending.clear()
        return text

    def _add(self, text: str) -> None:
        self._pending.append(defuse(text))

    def _paint(self, text: str, colour: str | None) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._colour and colour else text

    def _line(self, at: float, label: str, name: str | None, message: str, colour: str = "") -> str:
        self._has_progress = True
        column = "" if name is None else f"{one_line(name, 300):<{self._name_width}}  "
        return f"{clock(at)}  {self._paint(f'{label:<7}', colour)}  {column}{message}"

    def _add_step(self, progress: Progress) -> None:
        if progress.wait and len(progress.wait) > self._name_width:  # found by `--all`
            self._name_width = min(len(progress.wait), _WIDEST_NAME)
        if progress.step in BAD or progress.step == "warning":
            key = (int(progress.at), progress.step, progress.message)
            self._alike[key] += 1
            if self._alike[key] > _MOST_ALIKE:
                return
        self._add_row(progress)

    def _add_row(self, progress: Progress) -> None:
        label, colour = step_label(progress.step), _COLOURS.get(progress.step, "")
        row = self._line(progress.at, label, progress.wait, step_message(progress), colour)
        self._add(row.rstrip() + "\n")

    def _add_outstanding(self, record: Outstanding) -> None:
        for name, message in record.waits[:_MOST_OUTSTANDING]:
            self._add(self._line(record.at, "still", name, one_line(message), _DIM) + "\n")
        if (more := len(record.waits) - _MOST_OUTSTANDING) > 0:
            self._add(self._line(record.at, "still", None, and_more(more), _DIM) + "\n")

    def _add_diagnosis(self, entry: ShownDiagnosis, *, is_first: bool) -> None:
        rows = detail_rows(entry.diagnosis)
        if len(entry.waits) > 1:
            rows.append(f"  {'affects':<6} {listed(entry.waits, 10)}")
        heading = title(entry.diagnosis, entry.level)
        heading = self._paint(heading, _COLOURS[entry.level])
        if is_first and self._environ.get("GITHUB_ACTIONS"):
            self._add("".join(f"{row}\n" for row in (heading, *rows, "")))
        else:
            self._add_fold(heading, rows, collapsed=False)

    def _add_repeats(self, repeats: list[ShownDiagnosis]) -> None:
        rows = [f"  {title(each.diagnosis, each.level)}" for each in repeats[:_MOST_REPEATS]]
        if len(repeats) > _MOST_REPEATS:
            rows.append(f"  {and_more(len(repeats) - _MOST_REPEATS)}")
        heading = f"{len(repeats):,} more with the same cause (--junit and --report have each one)"
        self._add_fold(heading, rows, collapsed=True)

    def _add_fold(self, heading: str, rows: list[str], *, collapsed: bool) -> None:
        """GitHub always collapses a group."""
        body = defuse("".join(f"{row}\n" for row in rows))
        if rows and self._environ.get("GITHUB_ACTIONS"):
            text = github.fold(heading, body)
        elif rows and self._environ.get("GITLAB_CI"):
            text = fold(heading, body, next(self._sections), collapsed=collapsed)
        else:
            text = f"{defuse(heading)}\n{body}"
        self._pending.append(text + "\n")


def _opening(started: Started) -> str:
    what = counted(len(started.waits), "wait") if started.waits else "finding what to judge"
    if started.sources:
        what += f" from {listed(started.sources)}"
    where = scope(started.contexts, started.namespaces)
    return ", ".join([f"ciwait: {what}", *where, f"timeout {format_duration(started.timeout)}"])


def fold(title: str, body: str, number: int, *, collapsed: bool) -> str:
    mark = f"{int(time.time())}:ciwait_{number}"
    option = "[collapsed=true]" if collapsed else ""
    return (
        f"\x1b[0Ksection_start:{mark}{option}\r\x1b[0K{defuse(title)}\n"
        f"{body}\x1b[0Ksection_end:{mark}\r\x1b[0K"
    )
