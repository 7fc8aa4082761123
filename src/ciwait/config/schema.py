"""The wait file's JSON Schema."""

from ciwait.config.keys import KEYS
from ciwait.config.values import STRING, any_of, one_or_many, spelt_any_way
from ciwait.config.waitfile import RULE_KEYS
from ciwait.model.shapes import Json

_NULL: Json = {"type": "null"}
_IGNORED: Json = {"patternProperties": {r"^(x-|\.|\$schema$)": {}}}


def _ref(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


def wait_file_schema() -> Json:
    keys = {key.name: {"description": key.help, **key.type.schema} for key in KEYS.values()}
    settings = spelt_any_way({name: _ref(name) for name in KEYS})
    rule = spelt_any_way(dict.fromkeys((*RULE_KEYS, "in_progress"), STRING))
    shorthand = {"type": "string", "pattern": "/"}
    sections = {
        "defaults": any_of(_ref("settings"), _NULL),
        "waits": one_or_many(any_of(_ref("settings"), shorthand)),
        "rules": any_of(one_or_many(rule | {"required": list(RULE_KEYS[:3])}), _NULL),
    }
    has_target = {"type": "object"} | any_of({"required": ["resource"]}, {"required": ["release"]})
    complete = one_or_many(any_of(has_target, shorthand))
    has_resources = any_of(
        {"properties": {"waits": complete}},
        {"properties": {"defaults": has_target}, "required": ["defaults"]},
    )
    wait = settings | has_target
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "ciwait wait file",
        **any_of(
            spelt_any_way(sections) | _IGNORED | has_resources | {"minProperties": 1},
            {"type": "array", "minItems": 1, "items": any_of(_ref("wait"), shorthand)},
            _ref("wait"),
        ),
        "definitions": {"settings": settings, "wait": wait, **keys},
    }
