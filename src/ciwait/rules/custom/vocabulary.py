"""What the words of a condition type, a phase or a field name say about readiness."""

import re
from enum import Enum
from functools import lru_cache
from itertools import pairwise


class Tone(Enum):
    GOOD = "works"
    TAKEN = "was taken in, which is all that configuration ever reports"
    EARLY = "passed one step of several"
    BUSY = "is changing"
    BAD = "is broken"
    PAUSED = "is stopped on purpose"
    NEUTRAL = "says nothing about readiness"


POSITIVE = frozenset({Tone.GOOD, Tone.TAKEN, Tone.EARLY})
ADVERSE = frozenset({Tone.BAD, Tone.BUSY, Tone.PAUSED})


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FINISHED = word_set("""
    succeeded succeed success successful successfully complete completed done finished pass passed
""")
_GOOD = FINISHED | word_set("""
    ready available healthy running active ok green online up serving live stable operational normal
    synced synchronized insync reconciled applied deployed installed provisioned established bound
    programmed connected reachable compliant uptodate issued published steady enforced discoverable
    accessible usable ensured exists balanced wellformed activated satisfied succeeding passing
    functioning
    realized synchronised effective delivered converged
""")
_TAKEN = word_set("""
    accepted admitted valid validated verified configured created updated upgraded resolved attached
    released processed loaded provided generated offered imported exported propagated granted
    able
""")
_EARLY = word_set("""
    approved initialized initialised scheduled registered launched started allocated submitted
    assigned prepared
""")
_BAD = word_set("""
    error errors errored err failed failure failures failing fail fault faulted faulty degraded
    invalid stalled stuck blocked denied rejected refused broken crash crashed backoff lost missing
    offline down red yellow critical aborted canceled cancelled expired timeout exceeded conflict
    conflicted disconnected unschedulable terminal terminated deleted unknown unable insufficient
    incomplete inactive outdated stale noncompliant partial partially unrecoverable irreconcilable
    misconfigured unsupported mismatch unauthorized forbidden fatal problem exception dead notready
    recoverable orphan orphaned abnormal uncertain problems impaired inaccessible drifted evicted
    killed unresponsive reverted
""")
_GAVE_UP = word_set("failed failure error errored aborted cancelled canceled")
_WAITING = word_set("pending waiting wait awaiting queued needed required requested")
_BUSY = _WAITING | word_set("progress inprogress retry")
_PAUSED = word_set("paused pause suspended suspend stopped hibernated hibernation halted cordoned")
_NEGATIONS = word_set("not no non cannot never without")
# Any other word in -ing is work under way. These are nouns, or go on for as long as all is well.
_STEADY = word_set("""
    listening monitoring logging networking routing binding mapping setting archiving streaming
    replicating watching tracing alerting sharding peering messaging caching eventing autoscaling
    balancing scraping accepting using existing matching following leading operating working billing
    string ring ping spring thing warning polling forwarding mirroring clustering reporting sampling
    profiling auditing signing hosting pooling proxying receiving responding enforcing licensing
    naming staging metering throttling limiting filtering tiering managing
""")
# Advice, which a working object can carry for ever.
_ADVISORY = word_set("warning warnings deprecated deprecation upgradeable upgradable recommended")

# When one of these is running, or is the phase, the thing that it acts on is not settled.
OPERATIONS = word_set("""
    upgrade update rollout install restore migration init reconcile scale bootstrap restart workflow
    initialization recovery
""")
# Passing one of these only lets the real work begin.
_PRELIMINARIES = word_set("preliminary precheck preflight prerequisites preconditions references")
# So does fetching an input, as in `TokenLoaded`. Alone, these words are about the object itself.
_FETCHED = word_set("loaded resolved")
# So does being ready for something else, as in `ReadyToInstall`.
_READY_FOR = re.compile(r"\bready (to|for) (?!use$)\w+$")

_TONES = {
    word: tone
    for tone, words in (
        (Tone.NEUTRAL, _STEADY),
        (Tone.GOOD, _GOOD),
        (Tone.TAKEN, _TAKEN),
        (Tone.EARLY, _EARLY),
        (Tone.BUSY, _BUSY),
        (Tone.BAD, _BAD),
        (Tone.PAUSED, _PAUSED),
    )
    for word in words
}
_PHRASES = {
    "up to date": "uptodate",
    "in sync": "insync",
    "out of sync": "unsynced",
    "out of date": "outdated",
    "back off": "backoff",
    "timed out": "timeout",
    "not found": "missing",
    "no matching": "missing",
    "already exists": "conflict",
    "rolled back": "failed",
    "rollback complete": "reverted",
    "rollback completed": "reverted",
    "rollback succeeded": "reverted",
    "delete complete": "deleted",
    "pre check": "precheck",
    "rolled out": "deployed",
    "scaled up": "scaled",
    "scaled down": "scaled",
    "scaling down": "scaling",
    "scaling up": "scaling",
    "setting up": "creating",
    "backing up": "backing",
    "update available": "recommended",
    "upgrade available": "recommended",
    "not required": "skipped",
    "not needed": "skipped",
    "opt in required": "recommended",
    "in use": "active",
    "well formed": "wellformed",
    "dead letter": "deadletter",
    "fail fast": "failfast",
    "fault tolerance": "tolerance",
    "provisioning started": "started",
}
_PHRASE = re.compile(rf"\b(?:{'|'.join(_PHRASES)})\b")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST = 200


def words_of(text: str) -> tuple[str, ...]:
    """`TLSNotReady`, `tls_not_ready` and `TLS not ready` give the same words."""
    return _split(text[:_LONGEST])


@lru_cache(maxsize=4096)
def _split(text: str) -> tuple[str, ...]:
    joined = " ".join(_WORD.findall(text)).lower()
    return tuple(_PHRASE.sub(lambda found: _PHRASES[found[0]], joined).split())


def tone_of(text: str) -> Tone:
    """What it means for the named thing to be so. The gravest word decides."""
    words = words_of(text)
    tones = [word_tone(word) for word in words]
    # In `FailedNotVisible` the negation belongs to the reason, and does not undo the failure.
    negated = not _NEGATIONS.isdisjoint(words) and words[0] != "failed"
    if not _ADVISORY.isdisjoint(words):
        return Tone.NEUTRAL
    if negated:
        if Tone.BAD in tones or Tone.PAUSED in tones:
            return Tone.NEUTRAL
        return Tone.BAD if POSITIVE & set(tones) else Tone.NEUTRAL
    # In `ProvisioningSucceeded` the last word is the outcome; in `WaitingForReady` it is not.
    if tones and tones[-1] in (Tone.GOOD, Tone.TAKEN) and _WAITING.isdisjoint(words):
        tones = [tone for tone in tones if tone is not Tone.BUSY]
    if "running" in words and not OPERATIONS.isdisjoint(words):
        tones.append(Tone.BUSY)
    if _is_first_step(words):
        tones = [Tone.EARLY if tone in POSITIVE else tone for tone in tones]
    gravest_first = (Tone.BAD, Tone.PAUSED, Tone.BUSY, Tone.GOOD, Tone.TAKEN, Tone.EARLY)
    return next((tone for tone in gravest_first if tone in tones), Tone.NEUTRAL)


def _is_first_step(words: tuple[str, ...]) -> bool:
    fetched = len(words) > 1 and not _FETCHED.isdisjoint(words)
    return (
        fetched or not _PRELIMINARIES.isdisjoint(words) or bool(_READY_FOR.search(" ".join(words)))
    )


def gave_up_in(text: str) -> bool:
    """`PartiallyFailed` is an outcome; `FailedOver` and `NoError` are not."""
    return not _GAVE_UP.isdisjoint(words_of(text)[-1:]) and tone_of(text) is Tone.BAD


def word_tone(word: str) -> Tone:
    if word.startswith("un") and _TONES.get(word[2:]) in POSITIVE:
        return Tone.BAD
    return _TONES.get(word) or (Tone.BUSY if word.endswith("ing") else Tone.NEUTRAL)


def is_listed(word: str) -> bool:
    return word in _TONES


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
