"""The Markdown job summary: the verdict and its diagnosis, a table of the waits, the rest."""

from collections.abc import Iterable, Iterator
from math import ceil

from ciwait.model.kinds import JOB, WORKLOADS
from ciwait.model.records import RunResult, WaitResult
from ciwait.model.text import counted
from ciwait.report.brevity import only_existed, what_exists
from ciwait.report.diagnoses import ShownDiagnosis, printable_details, to_show, undiagnosed_warnings
from ciwait.report.result_words import BAD, is_red, scope, status_words, tally, took, worst_first
from ciwait.report.text import clock, fenced, inline, listed

MOST_BYTES = 1_000_000  # GitHub drops a step's whole summary above 1 MiB

_FRAME_BYTES = 2_000  # headings, folds and notes of what was left out
_LONGEST_TABLE = 25
_OPEN_ROWS = 10  # of a longer one
_OPEN_REMARKS = 10
_LONGEST_HEADING = 70
_BAR_CELLS = 12
_RUN_PODS = frozenset((JOB.name, *(name for _, name in WORKLOADS)))
_ICONS = {
    "passed": "✅",
    "failed": "❌",
    "invalid": "❌",
    "error": "❌",
    "timed-out": "⌛",
    "cancelled": "🛑",
    "unfinished": "⏸️",
    "skipped": "⏭️",
    "warning": "⚠️",
}


class _Budget:
    """Hands out the size limit. Whatever asks first is shortened last."""

    def __init__(self, room: int) -> None:
        self._room = room

    def take(self, blocks: Iterable[str], total: int, what: str) -> str:
        kept: list[str] = []
        for block in blocks:
            size = len(block.encode())
            if size > self._room:
                note = f"{total - len(kept):,} more {what} left out to fit the size limit."
                return "".join(kept) + f"\n_{note}_\n\n"
            self._room -= size
            kept.append(block)
        return "".join(kept)


def render(run: RunResult, most_bytes: int = MOST_BYTES) -> str:
    leading, repeats = to_show(run)
    shown, folded = _split(_rows(run))
    remarks = list(_remarks(run))
    deciding = leading.pop(0) if run.exit_code and leading and not run.problems else None
    head = _head(run, deciding)

    budget = _Budget(most_bytes - _FRAME_BYTES - len(head.encode()))
    problems = budget.take(
        (f"- ❌ {inline(str(problem))}\n" for problem in run.problems),
        len(run.problems),
        "problems",
    )
    first = budget.take([_details(deciding)], 1, "diagnoses") if deciding else ""
    table = _table(shown, run, budget)
    diagnoses = budget.take(map(_diagnosis, leading), len(leading), "diagnoses")
    notes = budget.take(remarks[:_OPEN_REMARKS], len(remarks), "notes")
    failed = [wait for wait in folded if is_red(wait)]
    more_failed = _table(failed, run, budget)
    more_diagnoses = budget.take(map(_diagnosis, repeats), len(repeats), "diagnoses")
    remarks = remarks[_OPEN_REMARKS:]
    more_notes = budget.take(remarks, len(remarks), "notes")
    rest = folded[len(failed) :]
    more_rows = _table(rest, run, budget)

    parts = [
        head,
        problems,
        first,
        table,
        _fold(f"{len(failed):,} more that did not pass", more_failed),
        _fold(counted(len(rest), "other wait"), more_rows),
        diagnoses,
        _fold(f"{len(repeats):,} more with the same cause", more_diagnoses),
        notes and f"### Warnings and notes\n\n{notes}",
        _fold(f"{len(remarks):,} more", more_notes),
    ]
    return "\n\n".join(part.rstrip("\n") for part in parts if part) + "\n"


def _rows(run: RunResult) -> list[WaitResult]:
    """Workloads lead those that passed, and those that only had to exist share a row."""
    waits = worst_first(run.waits)
    waits.sort(key=lambda wait: wait.status == "passed" and wait.kind not in _RUN_PODS)
    existing = list(filter(only_existed, waits))
    if len(existing) < 2:
        return waits
    ended = max(wait.ended for wait in existing)
    together = WaitResult(
        f"{len(existing):,} objects", "passed", what_exists(existing), ended=ended
    )
    return [*(wait for wait in waits if not only_existed(wait)), together]


def _split(waits: list[WaitResult]) -> tuple[list[WaitResult], list[WaitResult]]:
    """A long table would push the diagnoses off the screen, so its tail is folded."""
    if len(waits) <= _LONGEST_TABLE:
        return waits, []
    if not is_red(waits[0]):  # what did not pass, then the workloads that took longest
        waits = sorted(
            waits, key=lambda w: (w.status == "passed", w.kind not in _RUN_PODS, -w.ended)
        )
    return waits[:_OPEN_ROWS], waits[_OPEN_ROWS:]


def _head(run: RunResult, deciding: ShownDiagnosis | None) -> str:
    verdict = f"{run.result.replace('-', ' ').capitalize()} after {took(run.duration)}"
    icon = _ICONS[run.result]
    if run.result == "invalid":
        verdict = "Invalid input"
    elif not run.exit_code and all(wait.status == "skipped" for wait in run.waits):
        icon, verdict = _ICONS["warning"], "Passed, but nothing was checked"
    elif not run.exit_code and run.caveat:
        icon, verdict = _ICONS["warning"], f"{verdict}: {inline(run.caveat)}"
    if deciding:
        headline = inline(deciding.diagnosis.headline, 600)
        if run.result == "timed-out" and took(run.duration) not in headline:
            verdict = "Timed out"  # the headline has the wait's own limit
        fits = len(headline) <= _LONGEST_HEADING and run.result.replace("-", " ") not in headline
        verdict += f": {headline}" if fits else f"\n\n<b>{headline}</b>"
    contexts = tuple(dict.fromkeys(wait.context for wait in run.waits if wait.context))
    namespaces = tuple(dict.fromkeys(wait.namespace for wait in run.waits if wait.namespace))
    facts = " · ".join([tally(run), *map(inline, scope(contexts, namespaces))])
    cause = f" · <code>{inline(deciding.diagnosis.cause)}</code>" if deciding else ""
    return f"## {icon} {verdict}\n\n**ciwait**{cause} · {facts}"


def _table(waits: list[WaitResult], run: RunResult, budget: _Budget) -> str:
    if not waits:
        return ""
    rows = budget.take((_row(wait, run.duration) for wait in waits), len(waits), "waits")
    span = f"0:00&nbsp;to&nbsp;{clock(run.duration)}"
    return f"| Result | Wait | Took | {span} | Detail |\n|:--|:--|--:|:--|:--|\n{rows}"


def _row(wait: WaitResult, duration: float) -> str:
    only_warns = not wait.blocking and wait.status in BAD
    words = status_words(wait).replace("timed out", "timed&nbsp;out")
    name = inline(wait.name, 300)
    cells = (
        f"{_ICONS['warning' if only_warns else wait.status]}&nbsp;{words}",
        f"<b>{name}</b>" if is_red(wait) else name,
        took(max(wait.ended - wait.started, 0)),
        f"`{_bar(wait, duration)}`",
        inline(wait.message, 300),
    )
    return f"| {' | '.join(cells)} |\n"


def _bar(wait: WaitResult, duration: float) -> str:
    scale = _BAR_CELLS / duration if duration > 0 else 0
    first = min(max(int(wait.started * scale), 0), _BAR_CELLS - 1)
    last = min(max(ceil(wait.ended * scale), first + 1), _BAR_CELLS)
    return "·" * first + "━" * (last - first) + "·" * (_BAR_CELLS - last)


def _diagnosis(entry: ShownDiagnosis) -> str:
    heading = f"<code>{inline(entry.diagnosis.cause)}</code> {inline(entry.diagnosis.headline)}"
    return f"### {_ICONS[entry.level]} {heading}\n\n{_details(entry)}"


def _details(entry: ShownDiagnosis) -> str:
    rows, blocks = [], []
    if len(entry.waits) > 1:
        rows.append(f"**affects** {inline(listed(entry.waits, 10))}")
    for detail in printable_details(entry.diagnosis):
        is_command = detail.label == "next"
        text = "" if is_command else "<br>".join(map(inline, detail.text.split("\n")))
        rows.append(f"**{inline(detail.label) or 'note'}** {text}".rstrip())
        quotes = [fenced([detail.text], "sh")] if is_command else []
        quotes += [fenced(detail.quoted)] if detail.quoted else []
        if quotes:
            blocks += ["<br>\n".join(rows), "\n\n", *quotes]
            rows = []
    if rows:
        blocks += ["<br>\n".join(rows), "\n\n"]
    return "".join(blocks)


def _remarks(run: RunResult) -> Iterator[str]:
    """Warnings, then notes. Waits that have the same one share a line."""
    for warning in run.warnings:
        yield f"- {_ICONS['warning']} {inline(warning)}\n"
    warnings: dict[str, list[str]] = {}
    notes: dict[str, list[str]] = {}
    for wait in run.waits:
        for shared, messages in ((warnings, undiagnosed_warnings(wait)), (notes, wait.notes)):
            for message in messages:
                shared.setdefault(message, []).append(wait.name)
    for icon, shared in ((_ICONS["warning"], warnings), ("📝", notes)):
        for message, names in shared.items():
            yield f"- {icon} <b>{inline(listed(names))}</b>: {inline(message)}\n"


def _fold(label: str, body: str) -> str:
    return body and f"<details><summary>{label}</summary>\n\n{body.rstrip()}\n\n</details>"
