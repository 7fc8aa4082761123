"""Compiles a module's regexes when they are first used, rather than when it is imported.

ciwait, its packages and the standard library define about 170 of them, and a passing run uses
few. Compiling them all would be a seventh of that run.
"""

import re
import sys
from typing import Any

_compile = re.compile
_IN_A_FUNCTION = 0x2  # `inspect.CO_NEWLOCALS`, without importing that


class LatePattern:
    """Stands for an `re.Pattern`, also to `isinstance` and so to the functions of `re`."""

    __class__ = re.Pattern  # type: ignore[assignment]

    def __init__(self, pattern: Any, flags: int) -> None:
        self._source = pattern, flags

    def __reduce__(self) -> tuple[Any, ...]:
        return LatePattern, self._source

    def __getattr__(self, name: str) -> Any:
        value = getattr(_compile(*self._source), name)
        setattr(self, name, value)
        return value


def compile_late(pattern: Any, flags: int = 0) -> Any:
    """In a function it compiles at once, since the pattern may be a user's and invalid."""
    if isinstance(pattern, str | bytes) and not sys._getframe(1).f_code.co_flags & _IN_A_FUNCTION:
        return LatePattern(pattern, flags)
    return _compile(pattern, flags)


def install() -> None:
    re.compile = compile_late
