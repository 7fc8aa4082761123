"""What commit d0dd62a offered, and the rule that later code may only add to it.

The files in `frozen/` are that commit's inputs and outputs. Do not regenerate them.
"""

import json
from pathlib import Path

FROZEN = Path(__file__).parent / "frozen"
ROOT = Path(__file__).parents[2]


def frozen(name):
    return json.loads((FROZEN / name).read_text(encoding="utf-8"))


def losses(old, new, path=""):
    """Where `new` differs from `old`, other than by more keys in a mapping."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{path}.{key} is gone" for key in old if key not in new]
        kept = [key for key in old if key in new]
        return gone + [loss for key in kept for loss in losses(old[key], new[key], f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = enumerate(zip(old, new, strict=True))
        return [loss for index, pair in pairs for loss in losses(*pair, f"{path}[{index}]")]
    if old == new and _json_type(old) == _json_type(new):
        return []
    return [f"{path} was {old!r}, and is {new!r}"]


def fields(value, path=""):
    """Each path in a JSON value, both bare and with its type: `.a`, `.a: array`, `.a[]`."""
    found = {path, f"{path}: {_json_type(value)}"}
    if isinstance(value, dict):
        return found.union(*(fields(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return found.union(*(fields(item, f"{path}[]") for item in value))
    return found


def _json_type(value):
    names = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    return names.get(type(value), "number")
