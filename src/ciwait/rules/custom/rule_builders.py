"""The pieces that a line of the family table is built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ciwait.model.assessment import Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_map, as_text, dig
from ciwait.rules.custom.fields import detail_of
from ciwait.rules.custom.general import judge_general, pause_signals, status_signals, subject_of
from ciwait.rules.custom.signals import NO_STATUS, Known, Weight, held_by, listed, objections, stale

Rule = Callable[[Obj, Known], Verdict]

_ACTED = ready("its controller has acted on it")
_FIRST_STATUS = 5  # how long after creation a running controller may take to write one


def static(obj: Obj, known: Known) -> Verdict:
    """For kinds whose status is usually empty: only a complaint in it holds the wait."""
    against = objections(status_signals(obj, subject_of(obj, known)))
    if against := [signal for signal in against if signal.weight > Weight.DETAIL]:
        return held_by(against)
    return ready("exists", warning="it is suspended" if pause_signals(obj) else "")


@dataclass(frozen=True, slots=True)
class IfReported:
    """For kinds that only some installations report on: a new object gets a moment to hear."""

    rule: Rule

    def __call__(self, obj: Obj, known: Known) -> Verdict:
        if obj.status:
            return self.rule(obj, known)
        if self.settles_at(obj, known) is not None:
            return NO_STATUS
        return ready("exists", note="no controller has reported on it")

    def settles_at(self, obj: Obj, known: Known) -> float | None:
        if obj.status or obj.created is None or known.now is None:
            return None
        moment = obj.created + _FIRST_STATUS
        return moment if known.now < moment else None


def no_condition(*types: str) -> Rule:
    """Only one of these conditions, when true, holds the wait. They take globs."""

    def rule(obj: Obj, known: Known) -> Verdict:
        for item in obj.conditions:
            if item.true and any(fnmatchcase(item.type, glob) for glob in types):
                return waiting(str(item))
        return ready("exists")

    return rule


def no_field(*paths: str) -> Rule:
    """Only one of these counts or lists of trouble, when it has any, holds the wait."""

    def rule(obj: Obj, known: Known) -> Verdict:
        for path in paths:
            if value := dig(obj.status, *path.split(".")):
                items = value if isinstance(value, list) else [value]
                return waiting(f"{path}: {listed(map(as_text, items))}")
        return ready("nothing in its status is amiss")

    return rule


def stamped(obj: Obj, known: Known) -> Verdict:
    """Ready once any condition, whatever it says, is about this generation."""
    if not obj.conditions:
        return NO_STATUS
    subject = subject_of(obj, known)
    if all(subject.is_behind(item.generation) for item in obj.conditions):
        return held_by([stale("its status", obj.conditions[-1].generation, subject.generation)])
    return _ACTED


def scheduled(running: Rule) -> Rule:
    """For schedules whose controller writes no status while they are suspended."""

    def rule(obj: Obj, known: Known) -> Verdict:
        return (static if pause_signals(obj) else running)(obj, known)

    return rule


def reported(key: str, complaints: Rule = static) -> Rule:
    """For configuration that always gets `key`, and little else while it selects nothing."""

    def rule(obj: Obj, known: Known) -> Verdict:
        verdict = complaints(obj, known)
        if verdict.state != "ready":
            return verdict
        return _ACTED if key in obj.status else NO_STATUS

    return rule


def observed(key: str) -> Rule:
    """For kinds that, unless they have conditions, report only the generation they acted on."""

    def rule(obj: Obj, known: Known) -> Verdict:
        if obj.conditions or as_count(obj.status.get(key)) < 1:
            return judge_general(obj, known)
        verdict = static(obj, known)
        return _ACTED if verdict.state == "ready" else verdict

    return rule


def conditions(*types: str, unless: Sequence[str] = ()) -> Rule:
    """Ready when every one of `types` is true, and none of `unless`."""

    def rule(obj: Obj, known: Known) -> Verdict:
        if paused := pause_signals(obj):
            return held_by(paused)
        if not obj.status:
            return NO_STATUS
        subject = subject_of(obj, known)
        for type_ in unless:
            if obj.has(type_):
                return waiting(
                    str(obj.condition(type_)), Cause.PAUSED if type_ == "Paused" else None
                )
        for type_ in types:
            found = obj.condition(type_)
            if found is None:
                return waiting(f"no {type_} condition yet")
            if subject.is_behind(found.generation):
                return held_by([stale(type_, found.generation, subject.generation)])
            if not found.true:
                return waiting(str(found))
        return ready(", ".join(types))

    return rule


def state(path: str, wanted: str, *, ends: Sequence[str] = ()) -> Rule:
    """Ready when the field has the wanted value. With `ends`, the kind runs to completion."""
    *parents, key = path.split(".")

    def rule(obj: Obj, known: Known) -> Verdict:
        block = as_map(dig(obj.status, *parents))
        value = as_text(block.get(key))
        if value == wanted:
            return ready(f"{path} is {value}", final=bool(ends))
        text = f"{path} is {value or 'not set'}{detail_of(block) or _explanation(obj)}"
        if value in ends:
            return failed(text)
        if paused := pause_signals(obj):
            return held_by(paused)
        return waiting(text) if obj.status else NO_STATUS

    return rule


def _explanation(obj: Obj) -> str:
    unmet = next((f"; {item}" for item in obj.conditions if item.false and item.message), "")
    return detail_of(obj.status) or unmet


def runs_once(obj: Obj, known: Known) -> Verdict:
    """For kinds whose `Succeeded` condition is Unknown until the end."""
    result = obj.condition("Succeeded")
    if result and result.false:
        return failed(str(result))
    verdict = conditions("Succeeded")(obj, known)
    return ready("Succeeded", final=True) if verdict.state == "ready" else verdict


def counted(have: int, wanted: int, what: str, note: str = "") -> Verdict:
    text = f"{have}/{wanted} {what}"
    return ready(text, note=note) if have >= wanted else waiting(text)


def gave_up(text: str, when: float | None, known: Known) -> Verdict:
    """A failure from before the run may be the very thing that the release is about to mend."""
    is_old = known.run_started is not None and (when or 0) < known.run_started
    return waiting(f"before this run, {text}") if is_old else failed(text)


def caught_up(status_path: str, spec_path: str) -> Rule:
    """For a status that repeats part of the spec: where both are set, they must agree."""

    def rule(obj: Obj, known: Known) -> Verdict:
        actual = as_text(dig(obj.status, *status_path.split(".")))
        wanted = as_text(dig(obj.spec, *spec_path.split(".")))
        if actual and wanted and actual != wanted:
            return waiting(f"{status_path} is {actual}, not yet {wanted}")
        return _ACTED

    return rule


def handled(*annotations: str) -> Rule:
    """For annotations that ask for something, and that the controller removes once it is done."""

    def rule(obj: Obj, known: Known) -> Verdict:
        for name in annotations:
            if name in obj.annotations and known.check_generation:
                return waiting(f"its {name} request has not been handled yet", Cause.STALE_STATUS)
        return _ACTED

    return rule


def despite(*types: str, rule: Rule) -> Rule:
    """These conditions only inform, at any level. The object's own give a warning when true."""

    def lenient(obj: Obj, known: Known) -> Verdict:
        verdict = rule(obj, replace(known, informational=frozenset(types)))
        warnings = [str(obj.condition(type_)) for type_ in types if obj.has(type_)]
        return replace(verdict, warnings=(*verdict.warnings, *warnings))

    return lenient


def all_of(*rules: Rule) -> Rule:
    """The first verdict that is not ready, else the first."""

    def rule(obj: Obj, known: Known) -> Verdict:
        verdicts = [part(obj, known) for part in rules]
        return next((verdict for verdict in verdicts if verdict.state != "ready"), verdicts[0])

    return rule
