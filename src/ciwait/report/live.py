"""A terminal's log: warnings and diagnoses scroll by above a live table of the waits."""

import time
from collections.abc import Mapping
from itertools import chain, islice
from typing import IO, NamedTuple, cast

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from ciwait.model.records import Outstanding, Progress, Record, RunResult, Started, Step
from ciwait.model.text import and_more
from ciwait.report.log import Log
from ciwait.report.result_words import BAD, step_label
from ciwait.report.stream import Stream
from ciwait.report.text import clock, one_line

_SCROLLING = frozenset({"warning", "note", "event"})
_STYLES = {"passed": "green", "waiting": "cyan"} | dict.fromkeys(BAD, "bold red")
_MOST_ROWS = 40


class _Row(NamedTuple):
    name: str
    step: Step
    message: str
    at: float


class _View(NamedTuple):
    rows: tuple[_Row, ...] = ()
    done: int = 0
    total: int = 0


class LiveLog(Log):
    def __init__(self, stream: Stream, environ: Mapping[str, str], *, colour: bool) -> None:
        super().__init__(stream, environ, colour=colour)
        self._failed: dict[str, _Row] = {}
        self._open: dict[str, _Row] = {}
        self._ended: dict[str, _Row] = {}
        self._view = _View()  # replaced whole, since rich draws from its own thread
        self._began = time.monotonic()
        self._console = Console(
            file=cast(IO[str], stream),
            force_terminal=True,
            force_interactive=True,
            legacy_windows=False,
            color_system="standard" if colour else None,
        )
        self._live = Live(
            console=self._console,
            get_renderable=self._draw,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def emit(self, record: Record) -> None:
        match record:
            case Progress(wait=str(name)) if record.step not in _SCROLLING:
                self._put(_Row(name, record.step, record.message, record.at))
            case Outstanding():
                pass
            case Started():
                super().emit(record)
                for name in record.waits:
                    self._put(_Row(name, "waiting", "", 0))
            case _:
                super().emit(record)

    def flush(self) -> None:
        if self._pending:
            self._console.print(Segments([Segment(self._take())]), end="", crop=False)
        self._take_view()
        if self._open:
            self._live.start(refresh=True)

    def end_progress(self, run: RunResult) -> None:
        self._live.stop()
        for wait in run.waits:
            self._put(_Row(wait.name, wait.status, wait.message, wait.ended))
        self._open.clear()
        self.flush()
        if self._view.rows:
            self._console.print(self._table(self._view, run.duration))
            self._has_progress = True
        super().end_progress(run)

    def _put(self, row: _Row) -> None:
        ended = self._failed if row.step in BAD else self._ended
        home = self._open if row.step == "waiting" else ended
        for rows in (self._failed, self._open, self._ended):
            if rows is not home:
                rows.pop(row.name, None)
        home[row.name] = row

    def _take_view(self) -> None:
        rows = chain(self._failed.values(), self._open.values(), self._ended.values())
        done = len(self._failed) + len(self._ended)
        self._view = _View(tuple(islice(rows, _MOST_ROWS)), done, done + len(self._open))

    def _draw(self) -> RenderableType:
        view, elapsed = self._view, time.monotonic() - self._began
        footer = Table.grid(padding=(0, 2))
        bar = ProgressBar(view.total or 1, view.done, width=24, complete_style="green")
        footer.add_row(clock(elapsed), bar, f"{view.done:,} of {view.total:,} done")
        return Group(self._table(view, elapsed), footer)

    def _table(self, view: _View, elapsed: float) -> Table:
        width, height = self._console.size
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True, min_width=7)
        table.add_column(no_wrap=True, max_width=width // 2)
        table.add_column(no_wrap=True, ratio=1)
        rows = view.rows[: max(height - 4, 1)]
        for row in rows:
            table.add_row(
                clock(elapsed if row.step == "waiting" else row.at),
                Text(step_label(row.step), _STYLES.get(row.step, "dim")),
                Text(one_line(row.name)),
                Text(one_line(row.message)),
            )
        if view.total > len(rows):
            table.add_row("", "", and_more(view.total - len(rows)))
        return table
