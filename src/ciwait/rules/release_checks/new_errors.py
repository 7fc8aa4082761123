"""New errors: the release keeps logging an error that the old pods did not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ciwait.expr.duration import format_duration
from ciwait.model.causes import Cause
from ciwait.model.kinds import SERVICE
from ciwait.model.pods import Pod
from ciwait.model.questions import ErrorSample
from ciwait.model.text import counted
from ciwait.rules.release_checks.callers import changed_service
from ciwait.rules.release_checks.checked import Checked
from ciwait.rules.release_checks.error_comparison import Baseline, NewError, compare
from ciwait.rules.release_checks.old_pods import log_samples
from ciwait.rules.release_checks.stays_up import proven_at
from ciwait.rules.release_checks.took_effect import stale_config
from ciwait.rules.scene import FirstValue, Scene
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity, Shortfall, Unchecked

_MOST_PODS, _MOST_WARNINGS = 3, 2
_AFTER_A_CHANGE = 10  # how long pods that were not replaced are watched
_LONGEST_WATCH = 30  # beyond that, once a new error keeps coming
_BETWEEN_READS, _BETWEEN_OLD_READS, _BETWEEN_LAST_READS = 3, 3, 1
_TO_ANSWER = 10
_TO_TIME_OUT = 70  # nginx gives a connection 60 s
_RULE = "it needs `get` on pods/log"


class _Concluded(NamedTuple):
    flaws: tuple[Flaw, ...]


_DUE_AT = FirstValue[float]()


def check(checked: Checked) -> Iterator[Flaw]:
    scene, key = checked.scene, (checked.obj.uid, checked.finding.revision)
    if not checked.is_watched:
        return
    if concluded := scene.recall(_Concluded, key):
        yield from concluded.flaws
        return
    _read_the_old_pods(checked)
    pods = checked.new_pods[:_MOST_PODS] or list(checked.old_pods)
    has_cause = checked.new_pods or (checked.deploy and checked.deploy.has_changed_anything)
    if (
        not checked.is_ready
        or not has_cause
        or not (samples := log_samples(pods, checked.wait, checked.deploy))
    ):
        return
    outcome = _watch(samples, checked)
    if not isinstance(outcome, Shortfall):
        scene.remember(_Concluded(outcome), key)
    yield from (outcome,) if isinstance(outcome, Shortfall) else outcome


def _old_samples(checked: Checked) -> Iterable[ErrorSample]:
    return log_samples(checked.old_pods, checked.wait, checked.deploy)


def _read_the_old_pods(checked: Checked) -> None:
    """At once, since a log goes with its pod, and again while they are being replaced."""
    scene = checked.scene
    being_replaced = {pod.uid for pod in checked.all_pods} - {p.uid for p in checked.finding.pods}
    leaving = {pod.uid for pod in checked.all_pods if pod.deleting}
    for sample in _old_samples(checked):
        tally = scene.snapshot.answer(sample)
        is_worth_more = tally and sample.uid in being_replaced and not tally.denied
        pause = _BETWEEN_LAST_READS if sample.uid in leaving else _BETWEEN_OLD_READS
        if not tally or (is_worth_more and scene.reached(checked.time_of(tally.at) + pause)):
            scene.snapshot.ask(replace(sample, is_spare=bool(tally)))


def _watch(samples: dict[ErrorSample, Pod], checked: Checked) -> Shortfall | tuple[Flaw, ...]:
    scene = checked.scene
    if (settled := scene.rolled_out_at()) is None:  # what it calls may still be restarting
        if checked.has_passed(inf):
            return (Unchecked("the timeout left no time to check for new errors"),)
        return Shortfall("ready; waiting for the rest of the release", Cause.NOT_STABLE)
    watching = Shortfall("ready; watching its log for new errors", Cause.NOT_STABLE)
    least = 0 if checked.new_pods else _AFTER_A_CHANGE
    due = max(proven_at(checked), settled + least)
    due = min(due, scene.deadline(checked.wait) - _BETWEEN_READS)
    if not scene.reached(due):
        return watching
    tallies = {sample: scene.snapshot.answer(sample) for sample in samples}
    read_at = min(checked.time_of(tally.at) if tally else -inf for tally in tallies.values())
    known = {sample: tally for sample, tally in tallies.items() if tally}
    if any(tally.denied for tally in known.values()):
        return (Unchecked(f"new errors were not checked: {_RULE}"),)
    if read_at < due or (problem := next(filter(None, (t.problem for t in known.values())), "")):
        is_late = checked.has_passed(
            scene.first(_DUE_AT, (checked.obj.uid, due), scene.now) + _TO_ANSWER
        )
        if not is_late:
            _ask(samples, read_at + 1, scene)
            return watching
        problem = "its log did not come in time" if read_at < due else problem
        return (Unchecked(f"new errors were not checked: {problem}"),)
    errors = compare(_baseline(checked), known, read_at)
    worse = [error for error in errors if error.is_worse]
    if not worse:
        removed = _calls_a_removed_service(checked)
        if removed and read_at < settled + _TO_TIME_OUT and not checked.has_passed(inf):
            _ask(samples, read_at + _BETWEEN_READS, scene)
            return watching
        return (*_warnings(errors, checked), *removed)
    if read_at >= max(due, worse[0].recurring.first) + _LONGEST_WATCH or checked.has_passed(inf):
        return (_breakage(worse[0], samples, checked),)
    _ask(samples, read_at + _BETWEEN_READS, scene)
    return Shortfall(f"ready, but it logs a new error: {worse[0].gist}", Cause.NEW_ERRORS)


def _calls_a_removed_service(checked: Checked) -> tuple[Oddity, ...]:
    """A pod that has looked up its address gets no refusal there, only silence."""
    service = None if checked.new_pods else changed_service(checked)
    if not (service and checked.was_deleted(SERVICE, service)):
        return ()
    return (Oddity(f"its settings name Service/{service}, which the deploy removed", False),)


def _ask(samples: Iterable[ErrorSample], not_before: float, scene: Scene) -> None:
    for sample in samples if scene.reached(not_before) else ():
        scene.snapshot.ask(sample)


def _baseline(checked: Checked) -> Baseline:
    answers = ((s, checked.scene.snapshot.answer(s)) for s in _old_samples(checked))
    tallies = {sample: tally for sample, tally in answers if tally and tally.covered_to}
    return Baseline(tallies, were_replaced=bool(checked.new_pods))


def _warnings(errors: Sequence[NewError], checked: Checked) -> Iterator[Oddity]:
    told = [
        e for e in errors if e.why_no_worse and (e.has_baseline or not checked.wait.is_bystander)
    ]
    for error in told[:_MOST_WARNINGS]:
        times = counted(error.recurring.times, "time")
        yield Oddity(
            f"logged an error {times}, {error.why_no_worse}: {error.gist}", may_be_mended=False
        )


def _breakage(error: NewError, samples: dict[ErrorSample, Pod], checked: Checked) -> Breakage:
    recurring, lines = error.recurring, error.recurring.lines
    span = format_duration(max(round(recurring.last - recurring.first), 1))
    before = (
        "the old pods never logged it" if checked.new_pods else "it never did before the deploy"
    )
    service = changed_service(checked, "\n".join(lines))
    evidence = [
        f"{each.ref} was changed, and its pods were not restarted" for each in stale_config(checked)
    ]
    evidence += (
        [f"it calls Service/{service}, which the deploy changed or removed"] if service else []
    )
    return Breakage(
        Cause.CALLER_BROKEN if service else Cause.NEW_ERRORS,
        f"keeps logging a new error: {error.gist}",
        f"logged it {counted(recurring.times, 'time')} in {span}, and {before}",
        tuple(evidence),
        is_due=True,
        pod=samples[error.sample],
        container=error.sample.container,
        quoted=lines,
        is_linked=bool(service),
    )
