"""Signals from conditions, in the many shapes that operators give them."""

import re
from collections.abc import Iterator, Sequence

from ciwait.model.causes import Cause
from ciwait.model.objects import Condition, read_conditions
from ciwait.model.shapes import Json, as_map, as_text
from ciwait.rules.custom.signals import Signal, Subject, Weight, stale
from ciwait.rules.custom.vocabulary import (
    ADVERSE,
    FINISHED,
    POSITIVE,
    Tone,
    gave_up_in,
    is_guess,
    tone_of,
    word_set,
    words_of,
)

_SUMMARIES = ("ready", "available", "healthy")
# These turn false when all is well: a scaled-to-zero service, a finished import.
_COME_AND_GO = FINISHED | word_set("running active live updated upgraded")
_KEEPING_UP = word_set("reconcile reconciled reconciliation uptodate applied")
_FIRST_STEPS = word_set(
    "creating initializing initialising provisioning installing pending starting"
)
_NO_COMPLAINT = ("NotRunning", "Unknown")
_SWITCHED_OFF = re.compile(r"disabled|not(enabled|applicable|required|needed|requested)")


def current_conditions(block: Json) -> list[Condition]:
    """One condition of each type, less those that are only a record of the past."""
    conditions = [item for item in read_conditions(_entries(block)) if item.type]
    if all(item.updated is not None for item in conditions):
        conditions.sort(key=lambda item: item.updated or 0)
    telling = [item for item in conditions if tone_of(item.type) is not Tone.NEUTRAL]
    repeats = len({item.type for item in telling}) < len(telling)
    if repeats and all(item.true or not item.status for item in telling):
        conditions = telling[-1:]
    elif conditions and not any(item.status for item in conditions):
        conditions = (telling or conditions)[-1:]
    latest = {item.type.lower(): item for item in conditions}.values()
    return [
        item._replace(status=item.status or "True")
        for item in latest
        if not _is_outgrown(item, conditions)
    ]


def stands_for_a_condition(block: Json) -> bool:
    """Conditions are also listed under other names, such as `constraints` or `checks`."""
    return "type" in block and block.get("status") in ("True", "False", "Unknown")


def _entries(block: Json) -> list[Json]:
    value = block.get("conditions") or block.get("Conditions") or block.get("condition")
    if stands_for_a_condition(block):
        value = [block]
    if isinstance(value, dict):
        value = [value] if "type" in value else [_named(*pair) for pair in value.items()]
    if not isinstance(value, list):
        return []
    entries = [{"type": item} if isinstance(item, str) else as_map(item) for item in value]
    return [_typed(entry) for entry in entries]


def _named(name: str, value: object) -> Json:
    return {"type": name, **(value if isinstance(value, dict) else {"status": value or "False"})}


def _typed(entry: Json) -> Json:
    state = entry.get("state") or entry.get("phase")
    entry = {"lastTransitionTime": entry.get("lastProbeTime"), **entry}
    if "type" not in entry:
        return {"type": state, **entry}
    # Go drops a false boolean and an empty string alike, so only a missing key means "so".
    return {**entry, "status": as_text(entry.get("status", state or "")) or _blank(entry)}


def _blank(entry: Json) -> str:
    return "Unknown" if "status" in entry else ""


def _is_outgrown(item: Condition, conditions: Sequence[Condition]) -> bool:
    """Some operators leave `Creating=True` behind when they add `Ready=True`."""
    if item.type.lower() not in _FIRST_STEPS or item.updated is None:
        return False
    return any(
        other.true
        and len(words_of(other.type)) == 1
        and tone_of(other.type) is Tone.GOOD
        and (other.updated or 0) > item.updated
        for other in conditions
    )


def condition_signals(conditions: Sequence[Condition], subject: Subject) -> list[Signal]:
    conditions = [item for item in conditions if item.type not in subject.informational]
    by_type = {item.type.lower(): item for item in conditions}
    summary = next((by_type[name] for name in _SUMMARIES if name in by_type), None)
    fresh = [item for item in conditions if not subject.is_behind(item.generation)]
    signals = [
        stale(item.type, item.generation, subject.generation)
        for item in _must_be_fresh(conditions, summary, subject)
        if subject.is_behind(item.generation)
    ]
    finished = any(item.true and item.type.lower() in FINISHED for item in fresh)
    for item in fresh:
        if finished and item.type.lower() in ("running", "active"):
            continue
        if item is summary and item.true:
            signals.append(Signal(True, Weight.WHOLE, item.type))
        elif signal := _signal(item, subject):
            signals.append(signal)
    return [*signals, *_crossplane_signals(conditions, summary)]


def _crossplane_signals(
    conditions: Sequence[Condition], summary: Condition | None
) -> Iterator[Signal]:
    """Its providers use any API group. `Ready` stays true through an update, even a failed one."""
    for item in conditions:
        if (item.type, item.reason) == ("Synced", "ReconcileSuccess") and not summary:
            yield Signal(False, Weight.WHOLE, "Synced, but no Ready condition yet")
        elif item.type in ("AsyncOperation", "LastAsyncOperation") and item.false:
            yield Signal(False, Weight.WHOLE, str(item))


def _must_be_fresh(
    conditions: Sequence[Condition], summary: Condition | None, subject: Subject
) -> list[Condition]:
    """Many operators restamp only the conditions that they touch, so not all need be fresh."""
    if summary and summary.generation is not None:
        return [summary]
    stamped = [item for item in conditions if item.generation is not None]
    if all(subject.is_behind(item.generation) for item in stamped):
        return stamped
    return [item for item in stamped if tone_of(item.type) is Tone.GOOD]


def _signal(item: Condition, subject: Subject) -> Signal | None:
    tone, reason = tone_of(item.type), tone_of(item.reason)
    if not item.true and not item.false and item.status.lower() != "unknown":
        said = tone_of(item.status)
        if said in (Tone.BAD, Tone.BUSY):
            return _against(item, Weight.WHOLE)
        if said is Tone.GOOD:
            return Signal(True, Weight.DETAIL, f"{item.type}={item.status}")
    if tone in POSITIVE:
        return _positive(item, tone, subject)
    if tone is Tone.NEUTRAL:
        return _by_reason(item, reason)
    if tone is Tone.BUSY:
        # As on a Deployment, `Progressing` stays true once done, and turns false on giving up.
        done = reason is Tone.GOOD and item.reason.lower() not in ("running", "active")
        holds = not done if item.true else reason is Tone.BAD and item.reason not in _NO_COMPLAINT
        return _against(item, _weight_by_name(item)) if holds else None
    if tone is Tone.BAD and item.message and item.status == "Unknown":
        return _against(item, Weight.PART)
    return _against(item, _weight_by_name(item)) if item.true else None


def _weight_by_name(item: Condition) -> Weight:
    """A summary such as `Ready` outweighs a guess, unless the reason bears the guess out."""
    borne_out = tone_of(item.reason) in ADVERSE and not is_guess(item.reason)
    return Weight.PART if is_guess(item.type) and not borne_out else Weight.WHOLE


def only_denies_trouble(conditions: Sequence[Condition]) -> bool:
    """Some operators have conditions only for what is abnormal, and set them all to false."""
    return all_abnormal(conditions) and any(tone_of(item.type) is Tone.BAD for item in conditions)


def all_abnormal(conditions: Sequence[Condition]) -> bool:
    """Whether each is the false one of a kind that could never say "ready"."""
    return all(item.false and tone_of(item.type) in ADVERSE for item in conditions)


def _positive(item: Condition, tone: Tone, subject: Subject) -> Signal | None:
    words = words_of(item.type)
    if not item.true:
        return _unmet(item, subject)
    if words[-1] in FINISHED and gave_up_in(item.reason):
        return _against(item, Weight.WHOLE)
    if words == ("running",) or (subject.one_shot and words[-1] == "running"):
        # To an Ansible-based operator it is the playbook that is running.
        in_playbook = item.reason == "Running" and "reconcil" in item.message.lower()
        if subject.one_shot or in_playbook or tone_of(item.reason) in (Tone.BUSY, Tone.BAD):
            return _against(item, Weight.PART)
    if subject.one_shot and not set(words[:-1]) <= subject.kind_words | {"job"}:
        return None  # `SetupCompleted` is one step of the run
    if tone is Tone.GOOD or (tone is Tone.TAKEN and not subject.starts_only):
        return Signal(True, Weight.DETAIL, item.type)
    return None


def _unmet(item: Condition, subject: Subject) -> Signal | None:
    words = words_of(item.type)
    switched_off = len(words) > 1 and _SWITCHED_OFF.search(item.reason.lower())
    if item.false and (switched_off or (subject.one_shot and words[-1] == "running")):
        return None
    about_all = len(words) == 1 and words[0] not in _COME_AND_GO
    under_way = words[-1] in ("updated", "upgraded") and tone_of(item.reason) is Tone.BUSY
    weighty = about_all or under_way or not _KEEPING_UP.isdisjoint(words)
    return _against(item, Weight.WHOLE if weighty else Weight.PART)


def _by_reason(item: Condition, reason: Tone) -> Signal | None:
    """A type that says nothing, such as `LastOperation`, often has a reason that does."""
    if reason is Tone.BAD and item.false:
        return _against(item, Weight.DETAIL)
    if item.true and reason is Tone.GOOD:
        return Signal(True, Weight.DETAIL, f"{item.type}: {item.reason}")
    return None


def _against(item: Condition, weight: Weight) -> Signal:
    paused = tone_of(item.type if item.true else item.reason) is Tone.PAUSED
    return Signal(False, weight, str(item), Cause.PAUSED if paused else None)
