"""Which word of a name the whole name is about. The others only qualify it."""

from itertools import pairwise

from ciwait.rules.custom.vocabulary import (
    ADVERSE,
    OPERATIONS,
    POSITIVE,
    Tone,
    is_listed,
    word_set,
    word_tone,
    words_of,
)

_PREPOSITIONS = word_set("to for on in by with of from at as due")
# `ErrorOccurred` and `HealthyState` say no more than their first words.
_EMPTY_ENDINGS = word_set("occurred detected found present state status")


def is_outcome(state: str) -> bool:
    """Whether a good word is the point, as in `SyncedToCluster`, but not in `RunningTests`."""
    words = words_of(state)
    if words[:2] == ("ready", "to") or words[1:2] == ("for",):
        return words[2:] == ("use",)
    is_sentence = " " in state.strip() and word_tone(words[0]) in POSITIVE and words[0] != "running"
    return is_sentence or "successfully" in words or _is_about(words, POSITIVE)


def is_guess(name: str) -> bool:
    """Whether a name only looks like trouble, as `FaultTolerant` does, but not `FailedScale`."""
    words = words_of(name)
    telling = [word for word in words if word_tone(word) in ADVERSE]
    if len(telling) != 1 or not OPERATIONS.isdisjoint(words):
        return False
    if telling[0].endswith("ing") and not _describes(telling[0]):
        return len(words) > 1  # `SelfHealing` may be a feature, but a bare `Resizing` is work
    if _is_about(words, ADVERSE):
        return False
    # In `DegradedModeAllowed` it is something else that has happened.
    last = _without_empty_ending(words)[-1]
    return last.endswith("ed") or word_tone(last) in POSITIVE or not _describes(telling[0])


def _is_about(words: tuple[str, ...], tones: frozenset[Tone]) -> bool:
    heads = [word for word, after in pairwise(words) if after in _PREPOSITIONS]
    return any(word_tone(word) in tones for word in (*heads, *_without_empty_ending(words)[-1:]))


def _without_empty_ending(words: tuple[str, ...]) -> tuple[str, ...]:
    return words[:-1] if len(words) > 1 and words[-1] in _EMPTY_ENDINGS else words


def _describes(word: str) -> bool:
    """`failed`, `invalid` and `upgrading` say how the next word is. `fault` is just a noun."""
    if word.endswith("ing"):
        stem = word[:-3]
        is_operation = any(name.startswith(stem) for name in OPERATIONS)
        return is_operation or any(map(is_listed, (word, stem, f"{stem}ed")))
    return word.endswith("ed") or word.startswith(("in", "un"))
