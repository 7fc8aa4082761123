"""Rewrites a pattern of Python's `re` so that the `regex` library reads it the same way."""

import re

_TOKEN = re.compile(
    r"""(?P<set>\[\^?+\]?+(?:\\.|[^\]\\])*+\])
    | \(\?\#(?:\\.|[^)\\])*+\)
    | \(\?(?P<on>[a-zA-Z]*+)(?:-(?P<off>[a-z]++))?(?P<reach>[:)])
    | \\N\{[^}]*+\} | \\. | \{(?:[0-9]++,?+[0-9]*+|,[0-9]*+)\} | .""",
    re.VERBOSE | re.DOTALL,
)
_IN_SET = re.compile(r"\\.|\[", re.DOTALL)
_COMMENT = re.compile(r"(?:\\.|[^\n\\])*+", re.DOTALL)

# To the library, `{d}` asks for a fuzzy match and `[[:cntrl:]]` names a class.
_LITERAL = {"{": r"\{", "[": r"\["}
# Its letters include marks such as an emoji's last character, and its spaces are fewer.
_MEMBERS = {r"\w": r"\p{L}\p{N}_", r"\s": r"\s\x1c-\x1f"}
_WORD = r"[\p{L}\p{N}_]"
_UNICODE = {
    **{name: f"[{members}]" for name, members in _MEMBERS.items()},
    **{name.upper(): f"[^{members}]" for name, members in _MEMBERS.items()},
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}


def for_the_library(pattern: str, *, for_plain_text: bool) -> str:
    """`re` must take the pattern. On printable ASCII the library's own, quicker classes agree."""
    parts, position = [], 0
    flags: list[set[str]] = [set()]  # of each group that is open
    while token := _TOKEN.match(pattern, position):
        text, position, is_ascii = token[0], token.end(), for_plain_text or "a" in flags[-1]
        if token["reach"]:
            outer = flags.pop() if token["reach"] == ")" else flags[-1]
            dropped = (token["off"] or "") + ("a" if "u" in token["on"] else "")
            flags.append((outer | set(token["on"])) - set(dropped))
        elif text == "(":
            flags.append(flags[-1])
        elif text == ")":
            flags.pop()
        elif text.startswith("(?#"):
            text = ""
        elif text == "#" and "x" in flags[-1] and (comment := _COMMENT.match(pattern, position)):
            text, position = "", comment.end()
        elif token["set"]:
            text = _set(text, _LITERAL if is_ascii else _LITERAL | _MEMBERS)
        else:
            text = _LITERAL.get(text, text if is_ascii else _UNICODE.get(text, text))
        parts.append(text)
    return "".join(parts)


def _set(text: str, replacements: dict[str, str]) -> str:
    return "[" + _IN_SET.sub(lambda member: replacements.get(member[0], member[0]), text[1:])
