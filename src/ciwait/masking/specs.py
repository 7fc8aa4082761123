"""Text from a spec is shown only if it is of a sort that is known to be harmless."""

import re
from collections.abc import Sequence
from typing import Any

from ciwait.masking.shapes import SECRET_NAME, is_plain_value, looks_random, without_query_values
from ciwait.model.shapes import as_text

LEFT_OUT = "…"
_COMMANDS = ("command", "args")
# Fields whose text is a name, a place, a time or one of a few words.
_HARMLESS_FIELD = re.compile(
    r"name|\w+Name|namespace|kind|apiVersion|uid|resourceVersion|image(ID)?|reference|containerID"
    r"|path|\w+Path|workingDir|port|protocol|scheme|host|hostname|\w*IPs?|type|\w+Policy|medium"
    r"|\w+Mode|\w+(Time|Timestamp|At)|schedule|timeZone|phase|state|status|reason|message|driver"
    r"|chart|version|revision|qosClass|serviceAccount"
)
# Fields that hold nothing but labels, names and choices.
_HARMLESS_BLOCKS = frozenset(
    {
        *("labels", "matchLabels", "matchExpressions", "selector", "nodeSelector", "affinity"),
        *("tolerations", "topologySpreadConstraints", "securityContext", "ownerReferences"),
        *("finalizers", "accessModes", "valueFrom", "secretKeyRef", "configMapKeyRef"),
    }
)
# Fields in which even a number or a path is the user's own value.
_OWN_VALUES = re.compile(
    r"(?i:env|environment)(?:[A-Z_]\w*|s)?|\w+Env(?:s|Vars?|ironment)?|\w*[hH]eaders|annotations"
    r"|values(?:Object|Content)?|(?:string|binary)?[dD]ata|patch(?:es)?|substitute|credentials"
    r"|volumeAttributes|options"
)
_PATH = re.compile(r"\.{0,2}/[\w./-]{0,200}")
_PROGRAM = re.compile(r"[a-z][a-z0-9._-]{0,30}")
_LONG_FLAG = re.compile(r"--[A-Za-z][\w.-]{0,60}|-[A-Za-z][\w.-]{1,60}(?==)")
# One dash can also begin a flag with its value attached, as in `-pVALUE`.
_SHORT_FLAG = re.compile(
    r"-(?:[b-jl-oq-tvx-z][a-z]{1,11}|[a-z]+(?:[-.][a-z]+)+|port|path)\Z|-[A-Za-z]"
)
_TAKES_A_LOGIN = ("-a", "-p", "-u", "-w", "-k")
# kubectl and the API server print whole patches and objects, a Secret's included.
_DUMP = re.compile(r"(?:&?[\w.]{0,80}\{|map\[).*[}\]]")


def shown_value(path: Sequence[str], value: object) -> str:
    """A scalar, given the fields that lead to it."""
    text = as_text(value).lower() if isinstance(value, bool) else as_text(value)
    return without_query_values(text) if _is_harmless(path, text) else LEFT_OUT


def _is_harmless(path: Sequence[str], text: str) -> bool:
    field, parent = (*reversed(path), "", "")[:2]
    if not _HARMLESS_BLOCKS.isdisjoint(path) or text in ("", "true", "false"):
        return True
    if own := [each for each in path if _OWN_VALUES.fullmatch(each)]:
        return field == "name" and not own[0].startswith(("annotations", "data", "stringData"))
    if field == "key":
        return "items" in path or parent.endswith("Ref")
    if SECRET_NAME.search(field):
        return False
    return bool(_HARMLESS_FIELD.fullmatch(field)) or is_plain_value(text)


def shown_words(words: Sequence[str], *, begins_with_a_program: bool = False) -> list[str]:
    """One for each word of a command: flags' names, and values that are numbers or paths."""
    shown = [_shown_word(word, before) for before, word in zip(["", *words], words, strict=False)]
    if begins_with_a_program and words and _PROGRAM.fullmatch(words[0]):
        shown[0] = words[0]
    return shown


def _shown_word(word: str, before: str) -> str:
    flag = _LONG_FLAG.match(word) or _SHORT_FLAG.match(word)
    name, rest = (flag[0], word[flag.end() :]) if flag else ("", word)
    if flag and not rest:
        return name
    owner = name or (before if before.startswith("-") and "=" not in before else "")
    equals, value = ("=", rest[1:]) if flag and rest.startswith("=") else ("", rest)
    is_path = _PATH.fullmatch(value) and not any(map(looks_random, re.split("[/._-]", value)))
    may_be_a_login = owner in _TAKES_A_LOGIN or SECRET_NAME.search(owner)
    is_harmless = (is_path or is_plain_value(value)) and not may_be_a_login
    return name + equals + (value if is_harmless else LEFT_OUT)


def without_values(value: Any, path: Sequence[str] = ()) -> Any:
    """A whole object, with the same shape."""
    if isinstance(value, dict):
        return {key: without_values(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list) and path and path[-1] in _COMMANDS:
        return shown_words(list(map(as_text, value)), begins_with_a_program=path[-1] == "command")
    if isinstance(value, list):
        return [without_values(item, path) for item in value]
    shown = shown_value(path, value)
    return shown if isinstance(value, str) or shown == LEFT_OUT else value


def without_dumps(line: str) -> str:
    return _DUMP.sub(f"{{{LEFT_OUT}}}", line)
