"""The top level of a wait file: `defaults`, `waits` and `rules`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ciwait.config.drafts import BLANK, Draft
from ciwait.config.keys.resources import parse_kind, parse_typed
from ciwait.config.keys.settings import Settings, read_key, read_settings
from ciwait.config.keys.table import KEYS
from ciwait.config.keys.user_value import UserValue
from ciwait.config.keys.values import STRING, any_of, one_or_many, spelt_any_way
from ciwait.config.problems import Findings, closest, folded
from ciwait.config.yaml.tree import Document, Items, Map, Node, is_null
from ciwait.expr.checks import parse_check
from ciwait.model.errors import Location
from ciwait.model.plan import KindRule
from ciwait.model.shapes import Json

SECTIONS = ("defaults", "waits", "rules")
RULE_KEYS = ("apiVersion", "kind", "current", "failed", "inProgress")
# Keys that only hold anchors, as in Compose and GitLab files, or that point to the schema.
IGNORED_PREFIXES = ("x-", ".", "$schema")
_NULL: Json = {"type": "null"}
_IGNORED: Json = {"patternProperties": {r"^(x-|\.|\$schema$)": {}}}


class WaitFile(NamedTuple):
    drafts: list[Draft]
    shared_defaults: Settings  # `defaults` with no waits beside them are for the whole run
    rules: list[tuple[KindRule, Location]]


def is_wait_file(root: Node, *, guess: bool) -> bool:
    """With `guess`, a misspelt one counts too. Anything else is never quoted in an error."""
    if isinstance(root, Items):
        return guess or any(isinstance(item, Map) and _names_a_target(item) for item in root)
    if not isinstance(root, Map):
        return False
    keys = {folded(key) for key in root if not key.startswith(IGNORED_PREFIXES)}
    if "waits" in keys or "resource" in keys or (keys and keys <= set(SECTIONS)):
        return True
    if not guess:
        return "wait" in keys
    misspelt = any(closest(key, (*SECTIONS, "resource"), 0.75) for key in list(keys)[:50])
    return misspelt or bool(keys and keys <= set(map(folded, KEYS)))


def _names_a_target(wait: Map) -> bool:
    return "resource" in wait or "release" in wait


def read_wait_file(document: Document, environ: Mapping[str, str], findings: Findings) -> WaitFile:
    sections = _sections(UserValue(document.root, document.place, environ=environ), findings)
    defaults: Settings = {}
    if (entered := sections.get("defaults")) and not is_null(entered.node):
        with findings.collecting():
            _expect(entered, Map, "defaults must be a mapping", "write defaults: {timeout: 5m}")
            defaults = read_settings(entered._replace(label=""), findings)
    drafts = []
    for entry in _entries(sections.get("waits")):
        with findings.collecting():
            drafts += _read_wait(entry._replace(label=""), defaults, findings)
    shared = {} if "waits" in sections else defaults
    return WaitFile(drafts, shared, _read_rules(sections.get("rules"), findings))


def read_rules(
    document: Document, environ: Mapping[str, str], findings: Findings
) -> list[tuple[KindRule, Location]]:
    sections = _sections(UserValue(document.root, document.place, environ=environ), findings)
    return _read_rules(sections.get("rules"), findings)


def _sections(top: UserValue, findings: Findings) -> dict[str, UserValue]:
    if not isinstance(top.node, Map):
        return {"waits": top}
    kept = Map(
        (key, node) for key, node in top.node.items() if not key.startswith(IGNORED_PREFIXES)
    )
    kept.line, kept.lines = top.node.line, top.node.lines
    top = top._replace(node=kept)
    keys = set(map(folded, kept))
    if keys.isdisjoint(SECTIONS) and not keys.isdisjoint(map(folded, KEYS)):
        return {"waits": top}
    for key, value in top.entries().items():
        if key in KEYS:
            hint = "move it under defaults, or into an entry of waits"
            findings.add(*value.refuse(f"{key} cannot be at the top level", hint).problems)
            del kept[key]
    return top.fields(SECTIONS, findings)


def _entries(section: UserValue | None) -> list[UserValue]:
    return [] if section is None or is_null(section.node) else section.items()


def _expect(entered: UserValue, shape: type, message: str, suggestion: str) -> None:
    if not isinstance(entered.node, shape):
        raise entered._replace(label="").refuse(message, suggestion)


def _read_wait(entered: UserValue, defaults: Settings, findings: Findings) -> list[Draft]:
    base = replace(BLANK, location=entered.place)
    if isinstance(entered.node, str) and "/" in entered.node:
        return [Draft(base, read_key(KEYS["resource"], entered), defaults)]
    _expect(entered, Map, "a wait must be a mapping", "write - resource: KIND/NAME")
    problems_before = len(findings.problems)
    own = read_settings(entered, findings)
    if "resource" not in own and len(findings.problems) > problems_before:
        return []  # a bad or misspelt resource is not also a missing one
    return [Draft(base, own, defaults)]


def _read_rules(section: UserValue | None, findings: Findings) -> list[tuple[KindRule, Location]]:
    rules = []
    for entry in _entries(section):
        with findings.collecting():
            rules.append((_read_rule(entry, findings), entry.place))
    return rules


def _read_rule(entered: UserValue, findings: Findings) -> KindRule:
    hint = "a rule has apiVersion, kind and current, and may have failed and inProgress"
    fields = entered._replace(hint=hint).fields(RULE_KEYS, findings)
    expressions = {}
    for name in RULE_KEYS[2:]:
        if name in fields:
            with findings.collecting():
                check = fields[name].parse(lambda text: parse_check("cel", text), code=True)
                expressions[name] = check.text
    if missing := [name for name in RULE_KEYS[:3] if name not in fields]:
        raise entered.refuse(f"the rule has no {' or '.join(missing)}", hint)
    kind = fields["kind"].parse(parse_kind).kind
    resource = fields["apiVersion"].parse(lambda text: parse_typed(text, kind))
    return KindRule(
        resource.group or "",
        resource.kind,
        expressions.get("current", ""),
        expressions.get("failed"),
        expressions.get("inProgress"),
    )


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
