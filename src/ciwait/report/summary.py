"""The Markdown job summary: the verdict and its diagnosis, a table of the waits, the rest."""

from collections.abc import Callable, Iterable
from math import ceil

from ciwait.model.kinds import JOB, WORKLOADS
from ciwait.model.records import CLUSTER_STATE, COMMAND_LABELS, GO_BACK, RunResult, WaitResult
from ciwait.model.text import counted
from ciwait.report.brevity import ALL_EXIST, by_kind, only_existed
from ciwait.report.diagnoses import ShownDiagnosis, printable_details, to_show, undiagnosed_warnings
from ciwait.report.result_words import BAD, is_red, scope, status_words, tally, took, worst_first
from ciwait.report.shipped import what_shipped
from ciwait.report.text import clock, collapsed, fenced, inline, listed, one_line

MOST_BYTES = 1_000_000  # GitHub drops a step's whole summary above 1 MiB

_FRAME_BYTES = 2_000  # headings, folds and notes of what was left out
_LONGEST_TABLE = 25
_OPEN_ROWS = 10  # of a longer one
_OPEN_REMARKS, _MOST_STATES = 10, 5
_BYTES_FOR_EACH_QUOTED = 10  # character of one diagnosis, so that the first always fits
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
    shown, tail = _split(_rows(run))
    warnings, notes = _remarks(run)
    deciding = leading.pop(0) if run.exit_code and leading and not run.problems else None
    head = _head(run, deciding)
    budget = _Budget(most_bytes - _FRAME_BYTES - len(head.encode()))
    quoted = most_bytes // _BYTES_FOR_EACH_QUOTED
    problems = budget.take(
        (f"- ❌ {inline(str(problem))}\n" for problem in run.problems),
        len(run.problems),
        "problems",
    )
    state = budget.take([_state(run)], 1, "sections")
    first = budget.take([_details(deciding, quoted)], 1, "diagnoses") if deciding else ""
    shipped = budget.take([what_shipped(run.waits)], 1, "sections")
    table = _table(shown, run, budget)
    diagnoses = budget.take(
        (_diagnosis(each, quoted) for each in leading), len(leading), "diagnoses"
    )
    open_warnings, open_notes = (
        budget.take(each[:_OPEN_REMARKS], len(each), "notes") for each in (warnings, notes)
    )
    failed = [wait for wait in tail if is_red(wait)]
    more_failed = _table(failed, run, budget)
    more_diagnoses = budget.take(
        (_diagnosis(each, quoted) for each in repeats), len(repeats), "diagnoses"
    )
    remarks = warnings[_OPEN_REMARKS:] + notes[_OPEN_REMARKS:]
    more_notes = budget.take(remarks, len(remarks), "notes")
    rest = tail[len(failed) :]
    more_rows = _table(rest, run, budget)
    parts = [
        head,
        problems,
        state,
        shipped,
        "### Why it failed" if first and (state or shipped) else "",
        first,
        diagnoses,
        collapsed(f"{len(repeats):,} more with the same cause", more_diagnoses),
        open_warnings and f"### Warnings\n\n{open_warnings}",
        table and f"### What was checked\n\n{table}",
        collapsed(f"{len(failed):,} more that did not pass", more_failed),
        collapsed(counted(len(rest), "other wait"), more_rows),
        open_notes,
        collapsed(f"{len(remarks):,} more warnings and notes", more_notes),
    ]
    return "\n\n".join(part.rstrip("\n") for part in parts if part) + "\n"


def _state(run: RunResult) -> str:
    """Of the cluster, and the commands that go back."""
    diagnoses = (each for wait in run.waits if is_red(wait) for each in wait.diagnoses[:1])
    details = [detail for each in diagnoses for detail in each.details]
    states, commands = (
        list(dict.fromkeys(one_line(d.text) for d in details if d.label == label))[:_MOST_STATES]
        for label in (CLUSTER_STATE, GO_BACK)
    )
    text = f"**Now:** {inline('; '.join(states))}.\n\n" if states else ""
    return text + (f"**To go back:**\n\n{fenced(commands, 'sh')}" if commands else "")


def _rows(run: RunResult) -> list[WaitResult]:
    """Workloads lead those that passed, and those that only had to exist share a row."""
    waits = worst_first(run.waits)
    waits.sort(key=lambda wait: wait.status == "passed" and wait.kind not in _RUN_PODS)
    existing = list(filter(only_existed, waits))
    if len(existing) < 2:
        return waits
    ended = max(wait.ended for wait in existing)
    together = WaitResult(by_kind(existing), "passed", ALL_EXIST, ended=ended)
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


def _diagnosis(entry: ShownDiagnosis, most_quoted: int) -> str:
    heading = f"<code>{inline(entry.diagnosis.cause)}</code> {inline(entry.diagnosis.headline)}"
    return f"### {_ICONS[entry.level]} {heading}\n\n{_details(entry, most_quoted)}"


def _details(entry: ShownDiagnosis, most_quoted: int) -> str:
    rows, blocks = [], []
    if len(entry.waits) > 1:
        rows.append(f"**affects** {inline(listed(entry.waits, 10))}")
    for detail in printable_details(entry.diagnosis, most_quoted):
        if detail.label in (CLUSTER_STATE, GO_BACK) and entry.level == "error":
            continue  # they lead the summary
        is_command = detail.label in COMMAND_LABELS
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


def _remarks(run: RunResult) -> tuple[list[str], list[str]]:
    """Warnings and notes. Waits that have the same one share a line."""

    def lines(icon: str, messages_of: Callable[[WaitResult], Iterable[str]]) -> list[str]:
        shared: dict[str, list[str]] = {}
        for wait in run.waits:
            for message in messages_of(wait):
                shared.setdefault(message, []).append(wait.name)
        return [
            f"- {icon} <b>{inline(listed(names))}</b>: {inline(message)}\n"
            for message, names in shared.items()
        ]

    icon = _ICONS["warning"]
    warnings = [f"- {icon} {inline(warning)}\n" for warning in run.warnings]
    return warnings + lines(icon, undiagnosed_warnings), lines("📝", lambda wait: wait.notes)
