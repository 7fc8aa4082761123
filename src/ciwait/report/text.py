"""Makes text from a user or the cluster printable, before any report applies its own escaping."""

import re

from ciwait.model.text import clip as clip
from ciwait.model.text import some, without_terminal_codes

LONGEST_LINE = 2000

# What a terminal acts on, XML forbids, or reorders the text around it.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")


def one_line(text: str, limit: int = LONGEST_LINE) -> str:
    text = clip(text, limit)
    if text.isprintable():
        return text
    text = _LINE_BREAK.sub(" ", without_terminal_codes(text).rstrip("\r\n"))
    return _UNPRINTABLE.sub("\ufffd", text)


def lines_of(text: str) -> list[str]:
    return [one_line(line) for line in _LINE_BREAK.split(text.rstrip("\r\n"))]


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    if minutes < 60:
        return f"{minutes}:{second:02}"
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def listed(items: list[str] | tuple[str, ...], most: int = 3) -> str:
    return some([one_line(item, 200) for item in items[:most]], most, of=len(items))
