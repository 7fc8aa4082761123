"""Hides the secrets that are known, in any usual spelling, and then whatever looks like one."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

import ahocorasick

from ciwait.masking.shapes import HIDDEN, without_credentials
from ciwait.masking.values import known
from ciwait.model.plan import SecretValues
from ciwait.model.text import without_terminal_codes

_SHORTEST_ENCODED = 8
# Whether to leave a known value where it stands. It gets the text, and the value's start and end.
Spare = Callable[[str, int, int], bool]


class Mask:
    """Any thread may use it."""

    def __init__(self, *secrets: SecretValues) -> None:
        self._spellings: dict[str, bool] = {}  # true if it counts only as a whole word
        self._seen: set[SecretValues] = set()
        self._automaton: tuple[int, Any] = (0, None)  # with how many spellings it has
        for each in secrets:
            self.hide(each)

    def hide(self, secrets: SecretValues) -> bool:
        """True if they are news."""
        if secrets in self._seen:
            return False
        self._seen.add(secrets)
        for word in secrets.words:
            for spelling in _spellings(word):
                self._spellings.setdefault(spelling, spelling == word)
        for value in secrets.values:
            self._spellings.update(dict.fromkeys(_spellings(value), False))
        return True

    def remember(self, *credentials: str) -> None:
        self.hide(known(*credentials))

    def clean(self, text: str, spare: Spare = lambda *_: False) -> str:
        """A colour code can stand inside a secret or after its label, and reports drop the code."""
        if "\x1b" in text:
            plain = without_terminal_codes(text)
            if (hidden := without_credentials(self.without_values(plain, spare))) != plain:
                return hidden
        return without_credentials(self.without_values(text, spare))

    def without_values(self, text: str, spare: Spare = lambda *_: False) -> str:
        parts, done = [], 0
        for start, end in sorted(self._matches(text)):
            if end > done and not spare(text, start, end):
                parts += [text[done:start], HIDDEN] if start >= done else []  # or they overlap
                done = end
        return "".join([*parts, text[done:]])

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        size, automaton = self._automaton
        if size != len(self._spellings):
            automaton, spellings = ahocorasick.Automaton(), list(self._spellings)
            for spelling in spellings:
                automaton.add_word(spelling, spelling)
            automaton.make_automaton()
            self._automaton = len(spellings), automaton
        for last, spelling in automaton.iter(text) if automaton else ():
            start, end = last + 1 - len(spelling), last + 1
            beside = text[max(start - 1, 0) : start] + text[end : end + 1]
            if not (self._spellings[spelling] and re.search(r"\w", beside)):
                yield start, end


def _spellings(value: str) -> set[str]:
    """As it is, inside JSON, a URL and Python's quotes, and in base64."""
    data, as_json = value.encode(errors="replace"), json.dumps(value)[1:-1]
    by_go = re.sub("[&<>]", lambda match: f"\\u{ord(match[0]):04x}", as_json)
    plain = {value, as_json, by_go, repr(value)[1:-1], quote(data, safe=""), quote_plus(data)}
    encoded = {base64.b64encode(data).decode()}
    # Inside a longer text, such as `user:password`, it can begin at any of three bytes.
    for before in range(3):
        text = base64.b64encode(bytes(before) + data).decode()
        encoded.add(text[-(-before * 4 // 3) : (before + len(data)) * 4 // 3])
    encoded |= {text.translate(str.maketrans("+/", "-_")) for text in encoded}
    return plain | {text for text in encoded if len(text) >= _SHORTEST_ENCODED}
