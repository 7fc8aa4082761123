"""An object as `--evidence` saves it: with no Secret's content and no env value."""

import json
import re
from typing import Any

from ciwait.model.kinds import CONFIG_MAP, SECRET
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_map, as_text

_LEFT_OUT = "[left out]"
# Custom resources keep env and chart values under keys like these.
_HOLDS_VALUES = re.compile(
    r"(?i:env|environment)(?:[A-Z_]\w*|s)?|\w+Env(?:s|Vars?|ironment)?|\w*[hH]eaders"
    r"|values(?:Object|Content)?|(?:string|binary)?[dD]ata|patch(?:es)?|substitute|credentials"
)
_NAMES_A_PLACE = ("name", "valueFrom", "secretRef", "configMapRef")


def saved(obj: Obj) -> str:
    document = dict(obj.raw)
    metadata = {k: v for k, v in as_map(document.get("metadata")).items() if k != "managedFields"}
    if not obj.group and obj.kind in (SECRET.name, CONFIG_MAP.name):  # which envFrom reads
        metadata.pop("annotations", None)
        document = {key: document.get(key) for key in ("apiVersion", "kind")}
    return json.dumps(_scrubbed(document | {"metadata": metadata}), indent=2, ensure_ascii=False)


def _scrubbed(value: Any) -> Any:
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    return {key: _field(key, value) for key in value} if isinstance(value, dict) else value


def _field(key: str, parent: Json) -> Any:
    value = parent[key]
    if key == "annotations":  # tools copy whole manifests into them
        return {
            k: _LEFT_OUT if re.search(r"[{\n]|\w{100}", as_text(v)) else v
            for k, v in as_map(value).items()
        }
    is_selector = "operator" in parent
    if (_HOLDS_VALUES.fullmatch(key) and not is_selector) or (key == "value" and "name" in parent):
        return _without_values(value)
    return _scrubbed(value)


def _without_values(value: Any) -> Any:
    if isinstance(value, list):
        return [_item(item) if isinstance(item, dict) else _LEFT_OUT for item in value]
    if isinstance(value, dict):
        return {key: _without_values(item) for key, item in value.items()}
    return _LEFT_OUT


def _item(item: Json) -> Json:
    return {k: v if k in _NAMES_A_PLACE else _without_values(v) for k, v in item.items()}
