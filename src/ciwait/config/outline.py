"""The outline of YAML or JSON: a mark for each thing that a limit counts, and nothing else.

It follows indentation, brackets, quotes and comments, and checks no syntax. For valid input it
may have fewer marks than `TreeBuilder` would count, but never more.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ciwait.config import limits

DOCUMENT = "d"  # starts
ROOT_TEXT = "s"  # the document is a scalar, or starts with a key
ROOT_COLLECTION = "c"
VALUE = "v"  # is complete
OBJECT_END = "e"  # the value was an entry of a list that may hold objects or waits
LISTED = "l"  # and that list is surely a document's own list of them
TOP_KEY_END = "t"
KIND = "k"  # the document has a kind, and is no List
TOO_DEEP = "!"
LINE_END = "\n"

# In a shape, each word that matters is one capital, and all other text is `a`.
_WORDS = {b"items": b"\1", b"waits": b"\1", b"kind": b"\2", b"List": b"\3"}
_ITEMS, _KIND, _LIST, _UNKNOWN = "I", "K", "L", "?"
_SIGNS = {byte: byte for byte in b" \t\n-?:,[]{}#&*!|>'\"\\"}
_SIGNS |= dict(zip(b"\1\2\3\r", b"IKL\n", strict=True))
_SHAPES = bytes(_SIGNS.get(byte, ord("a")) for byte in range(256))
_OTHER_LINE_ENDS = ("\r\n", "\x85", "\u2028", "\u2029")

_PLAIN = "plain"
_SPACE = re.compile(r"[ \t]*+")
_ANCHOR_OR_TAG = re.compile(r"&[\w-]++|![\w!]*+(?=\s)")
_ALIAS = re.compile(r"\*[\w-]*+")
_BLOCK_PLAIN = re.compile(r"(?:[^:#\n]++|:(?!\s)|(?<!\s)#)*+")
_FLOW_PLAIN = re.compile(r"(?:[^:#\n,\[\]{}]++|:(?![\s,\[\]{}])|(?<!\s)#)*+")
_QUOTED = {'"': re.compile(r'(?:[^"\\\n]++|\\.?)*+'), "'": re.compile(r"(?:[^'\n]++|'')*+")}


class CannotOutline(Exception):
    """The text is too unusual, so the parser alone must judge it."""


@lru_cache(maxsize=16)  # padding repeats to the letter
def shape_of(text: str) -> str:
    """Lines that differ only in their letters and digits have the same shape and outline."""
    if "\ufeff" in text:  # libyaml skips some of them
        raise CannotOutline
    for line_end in _OTHER_LINE_ENDS:
        if line_end[0] in text:
            text = text.replace(line_end, "\n")
    data = text.encode(errors="replace")
    for word, stand_in in _WORDS.items():
        data = data.replace(word, stand_in)
    return data.translate(_SHAPES).decode()


class _OpenEntry(NamedTuple):
    """The entry that is being read, in one of the collections that are open."""

    sign: str  # - or : in a block, else [ or {
    column: int = 0
    key: str = ""
    is_empty: bool = False


class Position(NamedTuple):
    """All that the outline of the remaining text depends on."""

    entries: tuple[_OpenEntry, ...] = ()
    scalar: str = ""  # the unfinished one: its quote, or `_PLAIN`
    word: str = ""  # what the latest scalar would mean as a key
    key_column: int | None = None  # where a key would have started, if a colon follows
    starts_line: bool = True
    skips_line: bool = False
    is_document_marked: bool = False  # so the next top entry does not start one


@dataclass(slots=True)
class Outliner:
    """Reads a shape in phrases, each of which ends at the first line end, comma or `}`."""

    at: Position
    marks: list[str] = field(default_factory=list)
    tokens: int = 0

    def read(self, phrase: str, most_tokens: int) -> None:
        index = 0
        if self.at.starts_line:
            phrase = "\n" + phrase  # for the patterns that look behind
            index = self._start_line(phrase)
        while index < len(phrase) and phrase[index] != "\n" and not self.at.skips_line:
            self.tokens += 1
            if self.tokens > most_tokens:
                raise CannotOutline
            if self.at.scalar:
                index = self._rest_of_scalar(phrase, index)
            elif (index := _end(_SPACE, phrase, index)) < len(phrase) and phrase[index] != "\n":
                index = self._token(phrase, index)
        if phrase.endswith("\n"):
            self.marks.append(LINE_END)
            self.at = self.at._replace(starts_line=True, skips_line=False, key_column=None)

    def end_document(self) -> None:
        while self.at.entries:
            self._end_entry()
        self.at = Position(starts_line=False)

    @property
    def _in_flow(self) -> bool:
        return bool(self.at.entries) and self.at.entries[-1].sign in "[{"

    def _start_line(self, phrase: str) -> int:
        self.at = self.at._replace(starts_line=False)
        if self.at.scalar not in _QUOTED and phrase.startswith(("\n--- ", "\n---\t", "\n---\n")):
            self.end_document()
            self.marks.append(DOCUMENT)
            self.at = self.at._replace(is_document_marked=True)
            return len("\n---")
        if self.at.scalar == _PLAIN and not self._in_flow:
            # A plain or block scalar goes on while its lines are indented beyond its key or dash.
            column = _end(_SPACE, phrase, 1)
            owner = self.at.entries[-1].column if self.at.entries else 0
            if column > owner or phrase[column:] == "\n":
                self._note_text(phrase)
                self.at = self.at._replace(skips_line=True)
            else:
                self.at = self.at._replace(scalar="")
        return 1

    def _token(self, phrase: str, index: int) -> int:
        sign = phrase[index]
        if sign == "#":
            self.at = self.at._replace(skips_line=True)
        elif self._in_flow and sign in ",]}?:":
            self._flow_sign(sign)
        elif not self._in_flow and sign in "-?:" and phrase[index + 1 : index + 2].isspace():
            self._block_sign(sign, index)
        else:
            return self._start_value(phrase, index)
        return index + 1

    def _block_sign(self, sign: str, column: int) -> None:
        if sign == "-":
            entry = _OpenEntry("-", column)
        elif sign == ":" and self.at.key_column is not None:
            entry = _OpenEntry(":", self.at.key_column, self.at.word)
        else:  # `? key` and `: value` count as an entry each
            entry = _OpenEntry(":", column, _UNKNOWN)
        while self.at.entries and (last := self.at.entries[-1]).column >= entry.column:
            if last.column == entry.column and (last.sign, entry.sign) == (":", "-"):
                break  # a list need not be indented under its key
            self._end_entry()
            self.at = self.at._replace(is_document_marked=True)
        self._start_entry(entry)
        if sign == ":" and self.at.key_column is not None:
            self.marks.append(VALUE)
        self.at = self.at._replace(key_column=None, word="")

    def _flow_sign(self, sign: str) -> None:
        entry = self.at.entries[-1]
        if sign == "?":
            self._replace_entry(entry._replace(key=_UNKNOWN))
        elif sign == ":":
            self.marks.append(VALUE)
            self._replace_entry(entry._replace(key=entry.key or self.at.word))
        else:
            self._end_entry()
            if sign == ",":
                next_entry = _OpenEntry(entry.sign, is_empty=True)
                self.at = self.at._replace(entries=(*self.at.entries, next_entry))
        self.at = self.at._replace(word="")

    def _start_value(self, phrase: str, index: int) -> int:
        sign = phrase[index]
        if self._in_flow:
            self._replace_entry(self.at.entries[-1]._replace(is_empty=False))
        elif self.at.key_column is None:
            self.at = self.at._replace(key_column=index)
        if sign in "[{":
            self._start_entry(_OpenEntry(sign, is_empty=True))
            return index + 1
        if sign in "&!":
            if not (found := _ANCHOR_OR_TAG.match(phrase, index)):
                raise CannotOutline
            return found.end()
        if sign == "*":
            self._note_text(_LIST)  # as it may be
            self.at = self.at._replace(word=_UNKNOWN)
            return _end(_ALIAS, phrase, index)
        if not self.at.entries:
            self.marks.append(ROOT_TEXT)
        scalar = sign if sign in _QUOTED else _PLAIN
        self.at = self.at._replace(scalar=scalar, skips_line=sign in "|>")
        end = self._rest_of_scalar(phrase, index + (sign in _QUOTED))
        text = phrase[index:end].rstrip()
        word = text[1:-1] if sign in _QUOTED and not self.at.scalar else text
        known = word if word in (_ITEMS, _KIND) else ""
        self.at = self.at._replace(word=_UNKNOWN if "\\" in text else known)
        return end

    def _rest_of_scalar(self, phrase: str, index: int) -> int:
        scalar = self.at.scalar
        plain = _FLOW_PLAIN if self._in_flow else _BLOCK_PLAIN
        end = _end(_QUOTED.get(scalar, plain), phrase, index)
        following = phrase[end : end + 1]
        if following != ":" or not self.at.entries:  # a key is not part of the entry above it
            self._note_text(phrase[index:end])
        if following == "#":
            self.at = self.at._replace(skips_line=True)
        elif following not in ("", "\n") and not self.at.skips_line:
            self.at = self.at._replace(scalar="")
        return end + 1 if following == scalar else end

    def _note_text(self, text: str) -> None:
        entries = self.at.entries
        if not entries and ("[" in text or "{" in text):
            raise CannotOutline  # it may be JSON, after a kind of space that YAML does not know
        # A kind that may be a List's is not an object's.
        if len(entries) == 1 and entries[0].key == _KIND and (_LIST in text or "\\" in text):
            self._replace_entry(entries[0]._replace(key=""))

    def _start_entry(self, entry: _OpenEntry) -> None:
        if not self.at.entries:
            self.marks.append(
                ROOT_COLLECTION if self.at.is_document_marked else DOCUMENT + ROOT_COLLECTION
            )
        if len(self.at.entries) >= limits.MAX_DEPTH:
            self.marks.append(TOO_DEEP)
            self.at = self.at._replace(skips_line=True)
        else:
            self.at = self.at._replace(entries=(*self.at.entries, entry), is_document_marked=False)

    def _replace_entry(self, entry: _OpenEntry) -> None:
        self.at = self.at._replace(entries=(*self.at.entries[:-1], entry))

    def _end_entry(self) -> None:
        around, entry = self.at.entries[:-1], self.at.entries[-1]
        self.at = self.at._replace(entries=around)
        if entry.is_empty:
            return
        self.marks.append(VALUE)
        if entry.sign in ":{":
            if not around:
                self.marks.append(TOP_KEY_END + KIND if entry.key == _KIND else TOP_KEY_END)
        elif not around or (len(around) == 1 and around[0].key == _ITEMS and around[0].sign != "["):
            self.marks.append(OBJECT_END + LISTED)
        elif around[-1].key in (_ITEMS, _UNKNOWN):
            self.marks.append(OBJECT_END)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
