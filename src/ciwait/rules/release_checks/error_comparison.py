"""Which of the errors in the logs after a deploy are new, and which of those make it worse."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ciwait.logs.excerpt.choice import telling
from ciwait.model.questions import ErrorSample, ErrorTally, Recurring
from ciwait.model.text import LONGEST_UNMASKED, clip

_LEAST_TIMES = 3
_ALIKE = 0.72  # the share of their words. The others may be a user's name or a key.
_LEAST_SILENCE, _MOST_SILENCE = 5, 20  # after which an error has stopped
# How often the old logs would have had the error, had it been there. Only then is its lack proof.
_EXPECTED_BEFORE = 4
_BY_CHANCE = 3  # an error may come so many times as often as the one that it replaces
_Shape = tuple[str, ...]


class Baseline(NamedTuple):
    tallies: Mapping[ErrorSample, ErrorTally]
    were_replaced: bool  # then what they logged during the rollout is not the release's either

    def errors(self, tally: ErrorTally) -> list[tuple[_Shape, Recurring]]:
        return [*tally.earlier.items(), *(tally.later.items() if self.were_replaced else ())]

    def seconds(self, tally: ErrorTally) -> float:
        return tally.seconds_earlier + (tally.seconds_later if self.were_replaced else 0)


class NewError(NamedTuple):
    sample: ErrorSample  # one that has it
    recurring: Recurring  # over all of them
    has_baseline: bool
    is_worse: bool
    why_no_worse: str  # empty if it is not worth a warning

    @property
    def gist(self) -> str:
        return clip("".join(telling(self.recurring.lines)), LONGEST_UNMASKED)


def compare(
    baseline: Baseline, tallies: Mapping[ErrorSample, ErrorTally], now: float
) -> list[NewError]:
    """Those with a trace first, and then the most frequent."""
    old = {shape for tally in baseline.tallies.values() for shape, _ in baseline.errors(tally)}
    merged = _merged(tallies)
    errors = []
    for shape, (sample, recurring) in merged.items():
        if not any(_is_like(shape, other) for other in old):
            seconds = sum(
                t.seconds_later for s, t in tallies.items() if s.container == sample.container
            )
            rate = recurring.times / max(seconds, 1)
            gone = _rate_of_those_gone(baseline, merged, has_trace=recurring.has_trace)
            errors.append(_weighed(sample, recurring, rate, gone, baseline, now))
    return sorted(errors, key=lambda each: (not each.recurring.has_trace, -each.recurring.times))


def _weighed(
    sample: ErrorSample,
    recurring: Recurring,
    rate: float,
    rate_gone: float,
    baseline: Baseline,
    now: float,
) -> NewError:
    names = {each.container for each in baseline.tallies}
    own = [t for s, t in baseline.tallies.items() if s.container == sample.container]
    if not own and len(names) == 1 and sample.is_alone:  # its only container was renamed
        own = list(baseline.tallies.values())
    seconds = sum(map(baseline.seconds, own))
    between = (recurring.last - recurring.first) / max(recurring.times - 1, 1)
    silence = min(max(3 * between, _LEAST_SILENCE), _MOST_SILENCE)
    keeps_coming = recurring.times >= _LEAST_TIMES and now - recurring.last <= silence
    if not seconds:
        why = "and there is no earlier log to compare with" if keeps_coming else ""
    elif not keeps_coming:
        # In a log that has errors anyway, one or two of another shape are chance.
        is_chance = recurring.times < _LEAST_TIMES and any(map(baseline.errors, own))
        why = "" if is_chance else "which is new but did not keep coming"
    elif rate * seconds < _EXPECTED_BEFORE:
        why = "but the earlier logs are too short to show that it is new"
    elif rate <= _BY_CHANCE * rate_gone:
        why = "in place of one that came as often before"
    else:
        return NewError(sample, recurring, True, True, "")
    return NewError(sample, recurring, bool(seconds), False, why)


def _merged(
    tallies: Mapping[ErrorSample, ErrorTally],
) -> dict[_Shape, tuple[ErrorSample, Recurring]]:
    merged: dict[_Shape, tuple[ErrorSample, Recurring]] = {}
    for sample, tally in tallies.items():
        for shape, recurring in tally.later.items():
            like = (
                shape if shape in merged else next((s for s in merged if _is_like(shape, s)), None)
            )
            if like is None:
                merged[shape] = sample, recurring
                continue
            first, known = merged[like]
            merged[like] = (
                first,
                known._replace(
                    times=known.times + recurring.times,
                    first=min(known.first, recurring.first),
                    last=max(known.last, recurring.last),
                ),
            )
    return merged


def _rate_of_those_gone(baseline: Baseline, present: Iterable[_Shape], *, has_trace: bool) -> float:
    """An error that was only reworded leaves its old words behind."""

    def rate(tally: ErrorTally) -> float:
        times = sum(
            recurring.times
            for shape, recurring in baseline.errors(tally)
            if recurring.has_trace == has_trace
            and not any(_is_like(shape, other) for other in present)
        )
        return times / max(baseline.seconds(tally), 1) if times >= _LEAST_TIMES else 0

    return max(map(rate, baseline.tallies.values()), default=0) if baseline.were_replaced else 0


@lru_cache(maxsize=1 << 16)
def _is_like(one: _Shape, other: _Shape) -> bool:
    if one == other:
        return True
    matcher = SequenceMatcher(None, one, other, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE
