"""Text for people: counts, lists, shortened lines, and which word someone may have meant."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

LONGEST_LINE = 2000  # in a report
# Until it has been masked. A report keeps far less of each end, so it never shows half a secret.
LONGEST_UNMASKED = 16_000

_CUT = re.compile(r" \[(\d[\d,]{0,15}) characters cut\] ")
_LONG_WORD = 8
_FEW = 5
# Colours, cursor movements and window titles. They carry no text, so they are dropped.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")


def plural(noun: str, number: int) -> str:
    if number == 1:
        return noun
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith("ss") else "s")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def and_more(number: int) -> str:
    return f"and {number:,} more"


def some(names: Sequence[str], most: int = 3, *, of: int = 0) -> str:
    """`of`: how many there are, where `names` has only the first."""
    shown, more = ", ".join(names[:most]), (of or len(names)) - most
    return f"{shown} {and_more(more)}" if more > 0 else shown


def clip(text: str, limit: int) -> str:
    """Keeps both ends, since an error's cause is as often last as first."""
    if len(text) <= limit:
        return text
    kept = max(limit - 40, 0) // 2
    middle = text[kept : len(text) - kept]
    earlier = sum(int(cut[1].replace(",", "")) - len(cut[0]) for cut in _CUT.finditer(middle))
    return f"{text[:kept]} [{len(middle) + earlier:,} characters cut] {text[len(text) - kept :]}"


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


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)
