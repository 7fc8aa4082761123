"""The words for how a run and its waits ended, shared by every report."""

from collections import Counter

from ciwait.expr.duration import format_duration
from ciwait.model.records import Progress, RunResult, Step, WaitResult
from ciwait.model.text import counted, plural
from ciwait.report.text import listed, one_line

WORST_FIRST = ("failed", "error", "timed-out", "unfinished", "skipped", "passed")
BAD = frozenset(WORST_FIRST[:3])

_LOUD_STEPS = {"failed": "FAILED", "timed-out": "TIMEOUT", "error": "ERROR"}


def is_red(wait: WaitResult) -> bool:
    return wait.blocking and wait.status in BAD


def worst_first(waits: tuple[WaitResult, ...]) -> list[WaitResult]:
    """Failures in the order that they happened, then the rest in the plan's order."""
    return sorted(
        waits,
        key=lambda wait: (
            not is_red(wait),
            WORST_FIRST.index(wait.status),
            wait.ended if is_red(wait) else 0,
        ),
    )


def status_words(wait: WaitResult) -> str:
    words = wait.status.replace("-", " ")
    return words if wait.blocking or wait.status == "passed" else f"{words} (non-blocking)"


def step_label(step: Step) -> str:
    return _LOUD_STEPS.get(step, step)


def step_message(progress: Progress) -> str:
    message = one_line(progress.message)
    counts_down = progress.left and progress.step not in BAD
    return f"{message} ({progress.left} left)" if counts_down else message


def took(seconds: float) -> str:
    return format_duration(int(seconds) if seconds >= 10 else round(seconds, 1))


def tally(run: RunResult) -> str:
    counts = Counter(status_words(wait) for wait in worst_first(run.waits))
    parts = [f"{number:,} {words}" for words, number in counts.items()]
    if run.problems:
        parts.insert(0, counted(len(run.problems), "problem") + " in the input")
    return ", ".join(parts) or "no waits ran"


def how_it_ended(run: RunResult) -> str:
    return f"{run.result.replace('-', ' ').upper()} after {took(run.duration)}"


def scope(contexts: tuple[str, ...], namespaces: tuple[str, ...]) -> list[str]:
    """Such as `["context staging", "namespaces shop, billing"]`."""
    named = (("context", contexts), ("namespace", namespaces))
    return [f"{plural(noun, len(names))} {listed(names)}" for noun, names in named if any(names)]
