"""The rule for kinds that nobody taught: gather what the status says, and weigh it."""

from collections.abc import Iterator, Sequence

from ciwait.expr.generation import has_failed_at_this_generation
from ciwait.model.assessment import Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Condition, Obj
from ciwait.model.shapes import Json, as_maps, as_number, as_text, as_time
from ciwait.rules.custom.conditions import (
    all_abnormal,
    condition_signals,
    current_conditions,
    only_denies_trouble,
    stands_for_a_condition,
)
from ciwait.rules.custom.counters import counter_signals, held_back
from ciwait.rules.custom.fields import (
    detail_of,
    field_signals,
    is_main_state,
    lag_signals,
    names_a_state,
    plain_word,
)
from ciwait.rules.custom.signals import (
    NO_STATUS,
    Known,
    Signal,
    Subject,
    Weight,
    generation_to_check,
    held_by,
    listed,
    objections,
)
from ciwait.rules.custom.vocabulary import FINISHED, Tone, gave_up_in, tone_of, word_set, words_of

_ONE_SHOT = word_set("job run backup restore workflow build task migration test experiment")
_SCHEDULES = word_set("cron schedule scheduled periodic")
_LASTING = word_set("scaled session stream streaming")
_RUN_PODS = word_set("cluster deployment")
_POD_KEYS = ("replicas", "instances", "image", "containers", "podTemplate")
_END_TIMES = ("completionTime", "completionTimestamp", "finishedAt", "endTime", "completedAt")
# Parts of a status that tell of the past, of the spec, or of something outside the cluster.
_NOT_PARTS = word_set("""
    condition conditions history histories successful previous transition transitions timestamps
    events log logs spec template config deprecated provider inventory backup backups versions
    revisions labels annotations schema definitions
""")
_DEEPEST = 3


def judge_general(obj: Obj, known: Known) -> Verdict:
    subject = subject_of(obj, known)
    signals = [*pause_signals(obj), *status_signals(obj, subject)]
    against = objections(signals)
    conditions = current_conditions(obj.status)
    if not any(signal.cause for signal in against) and (end := _dead_end(obj, conditions, subject)):
        return end
    if against:
        return held_by(against)
    best = max((signal.weight for signal in signals if signal.ok), default=None)
    if best is None:
        return _without_signals(obj, conditions, subject)
    texts = [signal.text for signal in signals if signal.ok and signal.weight == best]
    finished = any(not FINISHED.isdisjoint(words_of(text)) for text in texts)
    return ready(listed(texts), final=subject.one_shot and finished)


def _without_signals(obj: Obj, conditions: Sequence[Condition], subject: Subject) -> Verdict:
    if not obj.status:
        return NO_STATUS
    if _is_schedule(obj) and any(as_time(value) for value in obj.status.values()):
        return ready("its controller keeps its schedule")
    if not conditions and not subject.one_shot and (said := plain_word(obj.status)):
        return ready(said)
    stamps = [as_number(obj.status.get("observedGeneration")), *(c.generation for c in conditions)]
    observed = obj.generation is not None and obj.generation in stamps
    if observed and only_denies_trouble(conditions) and not subject.starts_only:
        return ready(listed(f"{item.type}=False" for item in conditions))
    message = f"nothing in its status says that it is ready{_seen(obj, conditions)}"
    return waiting(message, Cause.STATUS_UNKNOWN)


def _is_schedule(obj: Obj) -> bool:
    return "schedule" in obj.spec or not _SCHEDULES.isdisjoint(words_of(obj.kind))


def subject_of(obj: Obj, known: Known) -> Subject:
    words = words_of(obj.kind)
    # A JobSet ends as a Job does, and a BackupSession as a Backup.
    stem = words_of(obj.kind.removesuffix("Set").removesuffix("Session"))
    lasting = _is_schedule(obj) or not _LASTING.isdisjoint(stem)
    return Subject(
        generation_to_check(obj, known),
        runs_pods=any(key in obj.spec for key in _POD_KEYS) or not _RUN_PODS.isdisjoint(words[-1:]),
        one_shot=not _ONE_SHOT.isdisjoint(stem[-1:]) and not lasting,
        kind_words=frozenset(words),
        informational=known.informational,
    )


def pause_signals(obj: Obj) -> list[Signal]:
    return [
        Signal(False, Weight.WHOLE, f"spec.{key} is true", Cause.PAUSED)
        for key in ("paused", "pause", "suspend", "suspended")
        if obj.spec.get(key) is True
    ]


def status_signals(obj: Obj, subject: Subject) -> list[Signal]:
    dated = {"observedGeneration": obj.generation} if has_failed_at_this_generation(obj) else {}
    own = _block_signals({**obj.status, **dated}, obj.spec, subject)
    speaks = any(signal.ok for signal in own)
    parts = [*_part_signals(obj.status, subject, "", 1, speaks), *_shortfalls(obj, subject)]
    if not all_abnormal(current_conditions(obj.status)):
        # An object that has conditions of its own will use them to say that it is ready.
        return [*own, *(signal for signal in parts if not signal.ok)]
    return [*own, *parts]


def _shortfalls(obj: Obj, subject: Subject) -> Iterator[Signal]:
    """A part that is named after the kind, such as `cluster`, counts what the spec asks for."""
    for name, part in _parts(obj.status):
        if name in subject.kind_words:
            yield from (signal for signal in counter_signals(part, obj.spec) if not signal.ok)


def _block_signals(block: Json, spec: Json, subject: Subject) -> list[Signal]:
    conditions = condition_signals(current_conditions(block), subject)
    if stands_for_a_condition(block):
        return conditions
    return [
        *conditions,
        *field_signals(block, subject),
        *counter_signals(block, spec),
        *(() if held_back(spec, 1) else lag_signals(block)),
    ]


def _part_signals(
    block: Json, subject: Subject, path: str, depth: int, outer_speaks: bool
) -> Iterator[Signal]:
    """Components, listeners, parents: each part is weighed alone, and then has one voice."""
    for name, part in _parts(block):
        # A part's observedGeneration is often another object's, as in a workload's copied status.
        is_own = "conditions" in part and "replicas" not in part
        signals = [
            signal
            for signal in _block_signals(part, {}, subject._replace(runs_pods=False))
            if signal.cause != Cause.STALE_STATUS or is_own
        ]
        where = f"{path}{name}"
        against = objections(signals)
        favour = [signal for signal in signals if signal.ok]
        if against and against[0].weight > Weight.DETAIL:
            weight = _complaint_weight(part, where, depth if outer_speaks else 1)
            cause = against[0].cause if against[0].cause == Cause.STALE_STATUS else None
            yield Signal(False, weight, f"{where}: {against[0].text}", cause)
        elif against:
            yield Signal(False, Weight.DETAIL, f"{where}: {against[0].text}")
        elif favour:
            yield Signal(True, Weight.DETAIL, f"{where}: {favour[0].text}")
        if depth < _DEEPEST:
            speaks = outer_speaks or bool(favour)
            yield from _part_signals(part, subject, f"{where}.", depth + 1, speaks)


def _complaint_weight(part: Json, where: str, depth: int) -> Weight:
    """The deeper or older a complaint, the likelier that the summary has allowed for it."""
    state = as_text(part.get("state") or part.get("status") or part.get("phase"))
    if depth > (2 if gave_up_in(state) else 1):
        return Weight.DETAIL
    is_past = where.startswith("last") and tone_of(state) is not Tone.BUSY
    return Weight.PART if is_past else Weight.WHOLE


def _parts(block: Json) -> Iterator[tuple[str, Json]]:
    for name, value in block.items():
        key = as_text(name)
        if not isinstance(value, dict | list) or not _NOT_PARTS.isdisjoint(words_of(key)):
            continue
        if isinstance(value, dict) and all(isinstance(item, dict) for item in value.values()):
            # A map of parts by name is a list in all but shape.
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        elif isinstance(value, dict):
            yield key, value
            yield from _states_by_name(key, value)
        for index, item in enumerate(as_maps(value)):
            yield f"{key}[{as_text(item.get('name')) or index}]", item


def _states_by_name(key: str, states: Json) -> Iterator[tuple[str, Json]]:
    """As in `hostHealth: {a.example.com: Healthy}`, where no key could be a field's name."""
    if names_a_state(key) and not any(as_text(name).isidentifier() for name in states):
        for name, state in states.items():
            if isinstance(state, str) and tone_of(state) is not Tone.NEUTRAL:
                yield f"{key}.{name}", {"state": state}


def _dead_end(obj: Obj, conditions: Sequence[Condition], subject: Subject) -> Verdict | None:
    """A reconciler retries whatever it reports, unless it says that it has stopped trying."""
    fresh = [item for item in conditions if not subject.is_behind(item.generation)]
    for item in fresh:
        if item.true and item.type.lower() == "stalled":
            return failed(str(item), Cause.STALLED)
    if not subject.one_shot or not any(as_time(obj.status.get(key)) for key in _END_TIMES):
        return None
    for key, value in obj.status.items():
        if is_main_state(as_text(key)) and gave_up_in(as_text(value)):
            return failed(f"{key} is {value}{detail_of(obj.status)}")
    for item in fresh:
        if (item.type, item.status) in (("Failed", "True"), ("Succeeded", "False")):
            return failed(str(item))
    return None


def _seen(obj: Obj, conditions: Sequence[Condition]) -> str:
    states = [f"{key} is {value}" for key, value in obj.status.items() if _is_state(key, value)]
    if seen := [*states, *(f"{item.type}={item.status}" for item in conditions)]:
        return f" ({listed(seen)})"
    return f" (it has {listed(map(as_text, obj.status))})"


def _is_state(key: object, value: object) -> bool:
    return is_main_state(as_text(key)) and as_text(value) != ""
