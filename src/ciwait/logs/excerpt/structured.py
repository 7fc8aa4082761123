"""JSON and logfmt lines as plain ones, with a stack trace on lines of its own."""

import json
import re
from collections.abc import Iterator

from ciwait.model.shapes import Json

_LEVELS = ("level", "severity", "levelname", "lvl", "log.level", "loglevel", "@l")
_MESSAGES = ("message", "msg", "event", "@m", "@mt")
# The same on every line, or of no use in mending.
_ROUTINE = re.compile(
    r"@?(t|ts|time|timestamp|asctime|version)|pid|hostname|v|level_value|thread(_name)?|ecs\..*"
)
# pino and bunyan
_NUMBERED = {"10": "trace", "20": "debug", "30": "info", "40": "warn", "50": "error", "60": "fatal"}
_PAIR = re.compile(r' *([\w.@-]+)=("(?:[^"\\]|\\.)*+"|[^\s"]*)')
_DEEPEST = 5


def unpacked(line: str) -> list[str]:
    record = _json(line) or _logfmt(line)
    fields = dict(_flat(record, "", _DEEPEST))
    level, message = _take(fields, _LEVELS), _take(fields, _MESSAGES)
    if not level and not message:
        return [line]
    first, *below = message.splitlines() or [""]
    words = [_NUMBERED.get(level, level).upper(), first]
    for key, value in fields.items():
        if "\n" in value.strip():
            below += value.splitlines()
        elif value and not _ROUTINE.fullmatch(key.lower()):
            words.append(f'{key}="{value.strip()}"' if " " in value else f"{key}={value.strip()}")
    return [" ".join(filter(None, words)), *below]


def _take(fields: dict[str, str], names: tuple[str, ...]) -> str:
    keys = {key.lower(): key for key in fields}
    return next((fields.pop(keys[name]) for name in names if name in keys), "")


def _json(line: str) -> Json:
    try:
        record: Json = json.loads(line) if line.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}
    return record


def _logfmt(line: str) -> Json:
    """It reads well as it is, unless it holds line breaks."""
    record, position = {}, 0
    while "\\n" in line and (pair := _PAIR.match(line, position)):
        record[pair[1]], position = _unquoted(pair[2]), pair.end()
    return {} if line[position:].strip() else record


def _unquoted(value: str) -> str:
    try:
        return str(json.loads(value, strict=False)) if value.startswith('"') else value
    except ValueError:  # an escape that only Go knows
        return value


def _flat(record: Json, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            yield from _flat(value, f"{prefix}{key}.", depth - 1)
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + key, text
