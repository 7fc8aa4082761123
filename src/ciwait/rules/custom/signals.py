"""One thing that a status says for or against readiness, and how such things add up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ciwait.model.assessment import Verdict, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.text import and_more

NO_STATUS = waiting("its controller has not written a status yet", Cause.NO_STATUS)

_MOST_SHOWN = 3
_LONGEST = 400


@dataclass(frozen=True, slots=True)
class Known:
    """Times are the API server's, in Unix seconds, and None offline."""

    check_generation: bool = True
    run_started: float | None = None
    now: float | None = None
    changed_by: float = 0  # when the deploy had made its changes, at the latest
    first_seen: Obj | None = None  # this object as first read in the run
    names_revision: bool = False  # the wait has `revision`
    target: Obj | None = None  # the workload that `related` names, where it can be read
    target_readable: bool = False  # so no `target` means that there is none
    informational: frozenset[str] = frozenset()  # condition types that hold nothing


class Weight(IntEnum):
    """Readiness needs a signal in favour that outweighs every signal against."""

    DETAIL = 1
    PART = 2
    WHOLE = 3


class Signal(NamedTuple):
    ok: bool
    weight: Weight
    text: str
    cause: Cause | None = None


class Subject(NamedTuple):
    """What the readers of a status need to know about its object."""

    generation: int  # zero when staleness is not checked
    runs_pods: bool = False  # so being accepted or created is only a start
    one_shot: bool = False  # so running is only a start
    kind_words: frozenset[str] = frozenset()  # so `jobStatus` is the main state of a RayJob
    informational: frozenset[str] = frozenset()  # condition types that hold nothing

    @property
    def starts_only(self) -> bool:
        return self.runs_pods or self.one_shot

    def is_behind(self, observed: int | None) -> bool:
        return observed is not None and self.generation > 0 and observed < self.generation


def generation_to_check(obj: Obj, known: Known) -> int:
    return (obj.generation or 0) if known.check_generation else 0


def stale(what: str, observed: int | None, generation: int) -> Signal:
    text = f"{what} is from generation {observed}, and the spec is at {generation}"
    return Signal(False, Weight.WHOLE, text, Cause.STALE_STATUS)


def objections(signals: Sequence[Signal]) -> list[Signal]:
    """The signals against that nothing outweighs, heaviest first."""
    best = max((signal.weight for signal in signals if signal.ok), default=0)
    standing = [signal for signal in signals if not signal.ok and signal.weight >= best]
    return sorted(standing, key=lambda signal: -signal.weight)


def held_by(signals: Sequence[Signal]) -> Verdict:
    """A pause explains a stale status, and a stale status makes the rest old news."""
    for cause in (Cause.PAUSED, Cause.STALE_STATUS):
        if chosen := [signal.text for signal in signals if signal.cause == cause]:
            return waiting(listed(chosen[:1]), cause)
    return waiting(listed(signal.text for signal in signals))


def listed(texts: Iterable[str]) -> str:
    unique = list(dict.fromkeys(texts))
    shown = [text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..." for text in unique]
    more = len(shown) - _MOST_SHOWN
    return "; ".join(shown[:_MOST_SHOWN]) + (f"; {and_more(more)}" if more > 0 else "")
