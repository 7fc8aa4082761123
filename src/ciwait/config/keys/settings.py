"""Keys that have been read, from a file, a flag or an annotation, and how they reach a `Wait`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from ciwait.config.keys import logs
from ciwait.config.keys.table import KEYS, Key
from ciwait.config.keys.user_value import UserValue
from ciwait.config.keys.values import LANGUAGES
from ciwait.config.problems import Findings
from ciwait.config.yaml.documents import parse_documents
from ciwait.config.yaml.tree import Node, Quoted
from ciwait.model.errors import InputError, Location
from ciwait.model.plan import Wait

PROBE_PATIENCE_FOR = "probe-patience."


class Setting(NamedTuple):
    value: Any
    place: Location


Settings: TypeAlias = dict[str, Setting]


def read_key(key: Key, entered: UserValue) -> Settings:
    value = key.type.read(entered._replace(hint=f"for example {key.example}"))
    if value is None and key.name in ("namespace", "context"):  # empty is unset, as in kubectl
        return {}
    parts = value if isinstance(value, dict) else {key.name: value}
    return {name: Setting(part, entered.place) for name, part in parts.items()}


def read_settings(entered: UserValue, findings: Findings) -> Settings:
    """The keys of a mapping. Bad ones go to `findings`, and the rest are returned."""
    settings: Settings = {}
    for name, value in entered.fields(KEYS, findings).items():
        with findings.collecting():
            for part, setting in read_key(KEYS[name], value).items():
                if settings.setdefault(part, setting).value != setting.value:
                    raise value.refuse(f"two different values for {part}", "keep one")
    return settings


def inline_node(key: Key, text: str) -> Node:
    """The text of a flag or annotation, which is YAML where the key takes a list or a mapping."""
    listed = key.type.nests in ("list", "mapping") and re.match(r"\s*(\[|- )", text)
    if listed or (key.type.nests == "mapping" and re.match(r"\s*(\{|[\w./-]+:\s)", text)):
        try:
            documents = list(parse_documents(str(text), key.name))
        except InputError:
            return Quoted(text)  # a CEL expression may start with a bracket too
        if len(documents) == 1 and not documents[0].repeats:
            return documents[0].root
    return Quoted(text)


def with_settings(wait: Wait, settings: Settings) -> Wait:
    changes: dict[str, Any] = {}
    log_settings, patience = {}, {}
    for name, (value, _) in settings.items():
        if name.startswith(logs.PREFIX):
            log_settings[name] = value
        elif name.startswith(PROBE_PATIENCE_FOR):
            patience[name.removeprefix(PROBE_PATIENCE_FOR)] = value
        elif name not in LANGUAGES and name != "context":  # a wait is copied for each context
            changes[name.replace("-", "_")] = value
    if log_settings:
        changes["logs"] = logs.with_settings(wait.logs, log_settings)
    if patience:
        changes["probe_patience"] = tuple(sorted((dict(wait.probe_patience) | patience).items()))
    if not settings.keys().isdisjoint(LANGUAGES):
        changes["checks"] = ()
        for name in LANGUAGES:
            entered = settings.get(name)
            changes["checks"] += entered.value if entered else value_of(wait, KEYS[name])
    return replace(wait, **changes) if changes else wait


def value_of(wait: Wait, key: Key) -> Any:
    if key.name in LANGUAGES:
        return tuple(check for check in wait.checks if check.language == key.name)
    return getattr(wait, key.field)


def layered(*layers: Mapping[str, Setting]) -> Settings:
    """Merge settings, strongest first. A weaker layer never changes what kind of wait it is."""
    merged: Settings = {}
    for layer in layers:
        state = merged["state"].value if "state" in merged else None
        checked = any(name in merged and merged[name].value for name in LANGUAGES)
        for name, setting in layer.items():
            if name in LANGUAGES and state in ("exists", "deleted"):
                continue
            if name == "state" and setting.value == "deleted" and checked:
                continue
            merged.setdefault(name, setting)
    return merged
