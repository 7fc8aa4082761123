"""Signals from a status's plain fields: phases, booleans and error messages."""

from collections.abc import Iterator

from ciwait.model.causes import Cause
from ciwait.model.shapes import Json, as_number, as_text, dig
from ciwait.rules.custom.signals import Signal, Subject, Weight, stale
from ciwait.rules.custom.vocabulary import (
    ADVERSE,
    OPERATIONS,
    Tone,
    is_guess,
    is_outcome,
    tone_of,
    word_set,
    words_of,
)

_STATE_NAMES = word_set("phase state status health result verdict")
# The others often hold a state, but never the main one.
_ANY_STATE_NAMES = _STATE_NAMES | word_set("stage progress robustness readiness")
_OVERALL = word_set("overall current printable display lifecycle cluster")
_NOT_NOW = word_set("desired target previous prev expected requested next initial original")
_ERROR_NAMES = word_set("error errors err failure failures")
_ERROR_ENDINGS = _ERROR_NAMES | word_set("message messages msg reason details")
_GENERATION_WORDS = word_set("""
    last generation observed reconciled applied processed synced evaluated successful deployed
    controller operator scheduler
""")
_NEEDS = word_set("ready available healthy synced uptodate reconciled")
_PLAINLY_GOOD = word_set("ready healthy running succeeded success successful completed ok synced")
_LABELS = word_set("name namespace type kind id mode policy reason")
_TROUBLED = word_set("unready unhealthy unavailable degraded problems starting")
# As a state, and only then, these say that the thing is doing its work.
_IN_SERVICE = word_set("enabled open managing listening watching streaming")
_WHOLE_FLAGS = (("ready",), ("is", "ready"), ("ready", "to", "use"), ("available",), ("healthy",))


def field_signals(block: Json, subject: Subject) -> Iterator[Signal]:
    for name, value in block.items():
        key = as_text(name)
        words = words_of(key)
        if not words or words[0] in _NOT_NOW:
            continue
        signal = None
        if isinstance(value, bool) or as_text(value).lower() in ("true", "false"):
            signal = _flag(key, as_text(value).lower() == "true", subject)
        elif _lists_trouble(key, value):
            signal = Signal(False, Weight.WHOLE, f"{key} is not empty")
        elif _lists_members(key, value):
            ok = key.lower() == "ready"
            signal = Signal(ok, Weight.DETAIL if ok else Weight.PART, f"{key} lists {value[0]}")
        elif isinstance(value, str) and value and names_a_state(key):
            signal = _state(key, value, detail_of(block), subject)
        elif words[-1] in _ERROR_ENDINGS and not _ERROR_NAMES.isdisjoint(words):
            signal = _error(key, value)
        elif words[-1] == "generation" and len(words) > 1 and set(words) <= _GENERATION_WORDS:
            signal = _stamp(key, value, subject)
        elif words[0] == "reconcile":
            signal = _stamp(key, dig(value, "generation"), subject)
        if signal:
            yield signal


def plain_word(block: Json) -> str | None:
    """The last resort: a field of any name that is just `Success`, while none says otherwise."""
    texts = {as_text(key): value for key, value in block.items() if isinstance(value, str)}
    if any(tone_of(value) in ADVERSE for value in texts.values()):
        return None
    for key, value in texts.items():
        if value.lower() in _PLAINLY_GOOD and (_LABELS | _NOT_NOW).isdisjoint(words_of(key)):
            return f"{key} is {value}"
    return None


def lag_signals(block: Json) -> Iterator[Signal]:
    """Pairs such as currentVersion and targetVersion, which differ while a change rolls out."""
    for name, value in block.items():
        noun = as_text(name).removeprefix("current")
        if noun in ("Version", "Revision", "Image") and noun != name and as_text(value):
            for prefix in ("desired", "target", "update", "updated"):
                if (wanted := as_text(block.get(prefix + noun))) and wanted != as_text(value):
                    yield Signal(False, Weight.WHOLE, f"{name} is {value}, not yet {wanted}")


def detail_of(block: Json) -> str:
    """The explanation that goes with a phase, ready to append."""
    names = ("message", "errorMessage", "error", "reason", "phaseReason")
    text = next(
        (block[name] for name in names if isinstance(block.get(name), str) and block[name]), ""
    )
    return f": {text}" if text else ""


def _lists_trouble(key: str, value: object) -> bool:
    """Such as `failedNamespaces`, `unready` or `upgradeInProgress`: empty when all is well."""
    words = words_of(key)
    if not value or not isinstance(value, str | list) or not _ERROR_NAMES.isdisjoint(words):
        return False
    if isinstance(value, list) and words[0] in _TROUBLED:
        return True
    return words[-2:] == ("in", "progress") or (words[0] == "failed" and words[-1].endswith("s"))


def _stamp(key: str, value: object, subject: Subject) -> Signal | None:
    observed = -1 if value == -1 else as_number(value)
    return stale(key, observed, subject.generation) if subject.is_behind(observed) else None


def _lists_members(key: str, value: object) -> bool:
    """Some operators sort the names of their pods or nodes into `ready`, `stopped`, `applying`."""
    if not (isinstance(value, list) and value and isinstance(value[0], str)):
        return False
    unsettled = tone_of(key) in (Tone.BUSY, Tone.PAUSED) and key != "required"
    return key.lower() == "ready" or (unsettled and len(words_of(key)) == 1)


def names_a_state(key: str) -> bool:
    words = words_of(key)
    named = not _ANY_STATE_NAMES.isdisjoint(words[-1:])
    return named or (len(words) == 1 and tone_of(key) is Tone.GOOD)


def is_main_state(key: str, kind_words: frozenset[str] = frozenset()) -> bool:
    words = words_of(key)
    return bool(words) and words[-1] in _STATE_NAMES and set(words[:-1]) <= _OVERALL | kind_words


def _flag(key: str, value: bool, subject: Subject) -> Signal | None:
    words, tone = words_of(key), tone_of(key)
    text = f"{key} is {str(value).lower()}"
    if "condition" in words:
        return None  # it is the status of a condition that may be good or bad
    if words in _WHOLE_FLAGS or words[-1] in _STATE_NAMES:
        return Signal(value, Weight.PART if value else Weight.WHOLE, text)
    if words == ("required",) or (words[0] == "backup" and "backup" not in subject.kind_words):
        return None
    if tone is Tone.GOOD:
        # `databaseReady` is a need; `agentInstalled` is as often an option.
        needed = len(words) == 1 or words[-1] in _NEEDS
        return Signal(value, Weight.PART if needed and not value else Weight.DETAIL, text)
    if tone is Tone.TAKEN and not (value and subject.starts_only):
        return Signal(value, Weight.PART if words == ("valid",) else Weight.DETAIL, text)
    if value and tone in ADVERSE:
        # A longer name is as often a setting, such as `loggingEnabled`, as a state.
        is_state = len(words) == 1 or words[0] in ("is", "has") or words[-1] == "progress"
        weight = Weight.WHOLE if is_state else Weight.DETAIL
        return Signal(False, weight, text, Cause.PAUSED if tone is Tone.PAUSED else None)
    return None


def _state(key: str, value: str, detail: str, subject: Subject) -> Signal | None:
    tone, main, words = tone_of(value), is_main_state(key, subject.kind_words), words_of(value)
    text = f"{key} is {value}"
    if tone in (Tone.GOOD, Tone.TAKEN) and not is_outcome(value):
        tone = Tone.NEUTRAL
    if subject.one_shot and "running" in words:
        tone = Tone.BUSY
    if words[-1:] in (("warn",), ("warning",)) and "health" in words_of(key):
        tone = Tone.BAD
    if len(words) == 1 and words[0] in OPERATIONS and words_of(key)[0] != "last":
        tone = Tone.BUSY
    if main and len(words) == 1 and words[0] in _IN_SERVICE:
        tone = Tone.TAKEN
    if tone is Tone.GOOD:
        return Signal(True, Weight.PART if main else Weight.DETAIL, text)
    if tone is Tone.TAKEN and not subject.starts_only:
        return Signal(True, Weight.DETAIL, text)
    if tone is Tone.PAUSED and not main:
        # As often as not it is an optional feature that is stopped.
        return Signal(False, Weight.DETAIL, text + detail)
    if tone in ADVERSE:
        is_past = words_of(key)[0] == "last" and tone is not Tone.BUSY
        guessed = is_guess(value) and not (main and tone is Tone.BUSY)
        weight = Weight.PART if is_past or guessed else Weight.WHOLE
        return Signal(False, weight, text + detail, Cause.PAUSED if tone is Tone.PAUSED else None)
    return Signal(False, Weight.DETAIL, text + detail) if main and tone is not Tone.TAKEN else None


def _error(key: str, value: object) -> Signal | None:
    first = value[0] if isinstance(value, list) and value else value
    message = first if isinstance(first, str) else dig(first, "message")
    if not isinstance(message, str) or message.lower() in ("", "none", "null", "0"):
        return None
    # `lastError` is often kept after the error has gone.
    weight = Weight.DETAIL if words_of(key)[0] == "last" else Weight.WHOLE
    return Signal(False, weight, f"{key}: {message}")
