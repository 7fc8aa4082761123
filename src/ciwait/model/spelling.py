"""Which word someone may have meant."""

from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from ciwait.model.words import some

_LONG_WORD = 8
_FEW = 5


def similar(word: str, words: Sequence[str]) -> list[str]:
    """Generous, for suggestions."""
    containing = sorted(
        other for other in words if len(word) > 2 and (word in other or other in word.split("-"))
    )
    return list(dict.fromkeys(get_close_matches(word, words, cutoff=0.65) + containing))


def names_instead(missing: str, names: Sequence[str]) -> list[str]:
    """A line to show beside a name that was not found, if there is one to show."""
    if close := similar(missing, names):
        return [f"similar names: {some(close)}"]
    return [f"there is only {some(sorted(names), _FEW)}"] if 0 < len(names) <= _FEW else []


def is_typo(word: str, meant: str) -> bool:
    """Strict, for verdicts: only the case and one character differ, or two in a long word."""
    longest = max(len(word), len(meant))
    blocks = SequenceMatcher(None, word.lower(), meant.lower()).get_matching_blocks()
    alike = sum(block.size for block in blocks)
    return alike > 0 and longest - alike <= (2 if longest >= _LONG_WORD else 1)
