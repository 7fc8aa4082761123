"""What a line of a log is: a stack frame, an error, or a note of what was left out."""

import re
from enum import IntEnum

from ciwait.model.text import counted

_READ_OF_A_LINE = 500  # characters

_FRAME = re.compile(
    r"""# JVM, Node, .NET, Rust
      \s+at\ (?:\S.*\)|\S+:\d+|.*\)\ in\ .*:line\ \d+)(?:\ \{|,|\ ~?\[.*\])?$
    | \s+File\ ".*",\ line\ \d+                                  # Python
    | \s+from\ \S+:\d+:in\  | \s*\S+\.rb:\d+:in\ [`'][^']*'$     # Ruby
    | (?:PHP\ +)?\#\d+\ (?:/|\[internal|\{main) | PHP\ +\d+\.\   # PHP
    | \s+\d+:\ +(?:0x[\da-f]+\ -\ )?(?:\S*::\S.*|[\w<>]+)$       # Rust
    | \t\S+\.(?:go|s):\d+                                        # Go: the place, below the call
    | \s+\.\.\.\ \d+\ (?:more$|common\ frames|lines\ matching|levels)
    | \s+---\ End\ of\ inner\ exception | ---\ End\ of\ stack\ trace | \s+\[Previous\ line\ repeated
    """,
    re.VERBOSE,
)
_LIBRARY = re.compile(
    r"at (?:java|jdk|sun|kotlin|scala|jakarta|org\.(?:springframework|apache|hibernate)|System"
    r"|Microsoft)\w?\.|node_modules|node:|(?:site|dist)-packages|/lib/python|<frozen|/gems/|/vendor/"
    r"|/rustc/|\.cargo/|\b(?:core|std|__rustc)::|/pkg/mod/|\bruntime[./]|\.\.\. \d|--- End"
)
_ERROR = re.compile(
    r"\b(?:ERROR|ERR|FATAL|CRIT(?:ICAL)?|SEVERE|PANIC|EMERG)\b|\w(?:Error|Exception)(?::|\)?$| \[)"
    r"|^[EF]\d{4} |Caused by|^\s*---> |\[cause\]|panicked at|Segmentation fault|FAILED TO START"
    r"|(?i:\b(?:error|fatal|panic|exception):|\b(?:level|lvl)=(?:err|fatal|panic|crit)"
    r"|\[(?:error|emerg|crit|alert|fatal)\]|^(?:error|fatal|fail|crit)\b|uncaught|unhandled)"
)
_TROUBLE = re.compile(
    r"error|fatal|panic|exception|fail|cannot|can't|could not|unable|denied|refused|not found"
    r"|no such|missing|invalid|unknown|timed out|not set|required|warn",
    re.IGNORECASE,
)
_ROUTINE_LEVEL = re.compile(r".{0,60}?(?:\b(?:INFO|DEBUG|TRACE)\b|level=(?:info|debug|trace))")
_VARYING = re.compile(r"(?<![a-f])[a-f]*+\d[\da-f]*+")
_NOTE = re.compile(r"\s*… [\d,]* ?(?:more|earlier)")


class Gravity(IntEnum):
    ROUTINE = 0
    TROUBLE = 1
    ERROR = 2


def is_frame(line: str) -> bool:
    return _FRAME.match(line[:_READ_OF_A_LINE]) is not None


def is_library(frame: str) -> bool:
    return _LIBRARY.search(frame) is not None


def gravity(line: str) -> Gravity:
    start = line[:_READ_OF_A_LINE]
    if is_frame(start) or is_note(start):
        return Gravity.ROUTINE
    if _ERROR.search(start) and not _ROUTINE_LEVEL.match(start):
        return Gravity.ERROR
    return Gravity.TROUBLE if _TROUBLE.search(start) else Gravity.ROUTINE


def shape(line: str) -> str:
    """Equal for lines that differ only in times, counts and identifiers."""
    return _VARYING.sub("0", line[:_READ_OF_A_LINE])


def note(number: int, noun: str, rest: str = "") -> str:
    return f"… {counted(number, f'more {noun}')}{rest}"


def is_note(line: str) -> bool:
    return _NOTE.match(line) is not None
