"""Makes text from a user or the cluster printable, and escapes it for Markdown."""

import re
from collections.abc import Sequence

from ciwait.model.text import LONGEST_LINE, clip, some, without_terminal_codes

# What a terminal acts on, XML forbids, or reorders the text around it.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_TOKEN = re.compile(r"[\w.+/:@%?=#-]+|[\\`*\[\]<>&~$|]")
# GitHub makes links and emoji of these whatever is escaped, but never inside a code span.
_LINK_OR_EMOJI = re.compile(r"://|www\.|@|#\d|GH-\d|:[\w+-]+:", re.IGNORECASE)
_ACTIVE = re.compile(r"#|(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is plain
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;", "\\": "&#92;", "|": "&#124;"}
_BACKTICKS = re.compile(r"`+")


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


def inline(text: str, limit: int = LONGEST_LINE) -> str:
    """Safe in a table cell, a heading or a paragraph, but not as the first thing on a line."""
    return _TOKEN.sub(_escape, one_line(text, limit).strip())


def fenced(lines: Sequence[str], language: str = "text") -> str:
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(body))])
    return f"{fence}{language}\n{body}\n{fence}\n\n"


def _escape(match: re.Match[str]) -> str:
    token = match[0]
    if token in _ENTITIES:
        return _ENTITIES[token]
    if token in "*[]~$":
        return f"\\{token}"
    if _LINK_OR_EMOJI.search(token):
        return f"`{token}`"
    return _ACTIVE.sub(r"\\\g<0>", token) if "_" in token or "#" in token else token


def collapsed(label: str, body: str) -> str:
    return body and f"<details><summary>{label}</summary>\n\n{body.rstrip()}\n\n</details>"
