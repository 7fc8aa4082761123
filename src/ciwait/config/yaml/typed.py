"""Give a document's values the types that Kubernetes would."""

import math
import re
from typing import Any

from ciwait.config.yaml.tree import Map, Node, Quoted, find_text, is_null
from ciwait.model.shapes import Json, as_map

_BOOLEANS = {
    spelling: value
    for value, words in ((True, ("y", "yes", "on", "true")), (False, ("n", "no", "off", "false")))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|[1-9][0-9]*|(0[0-7]*))")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 100
# Not its annotations, into which tools copy the whole manifest.
_SECRET_METADATA = ("name", "namespace", "deletionTimestamp", "finalizers")


def typed_object(manifest: Map) -> Json:
    obj: Json = _typed(manifest)
    metadata = as_map(obj.get("metadata"))
    if name := find_text(manifest, "metadata", "name"):
        metadata["name"] = name
    if obj.get("kind") == "Secret" and "/" not in find_text(manifest, "apiVersion"):
        kept = {key: metadata[key] for key in _SECRET_METADATA if key in metadata}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": kept}
    return obj


def _typed(node: Node) -> Any:
    if isinstance(node, Quoted):
        return str(node)
    if isinstance(node, str):
        return _scalar(node)
    if isinstance(node, Map):
        return {str(key): _typed(value) for key, value in node.items()}
    return [_typed(item) for item in node]


def _scalar(text: str) -> Any:
    """YAML 1.1 as Go reads it: no dates, no base 60."""
    if is_null(text):
        return None
    if text[0] not in "+-.0123456789" or len(text) > _LONGEST_NUMBER:
        return _BOOLEANS.get(text, text)
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        return int(digits, 8 if integer[2] else 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text
