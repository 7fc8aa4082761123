"""The `logs` key. Each sub-key is a setting of its own, so that they merge one by one."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ciwait.config.keys import values
from ciwait.config.keys.user_value import UserValue
from ciwait.config.keys.values import read_regex
from ciwait.config.problems import Findings, quoted
from ciwait.config.yaml.tree import Map
from ciwait.model.errors import BadValue
from ciwait.model.plan import Logs

PREFIX = "logs."
REGEX_FOR = "logs.regex."
SKIP_REGEX_FOR = "logs.skip-regex."


def parse_container(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise BadValue(f"{quoted(name)} is not a container name", "use a-z, 0-9 and -")
    return name


def parse_containers(text: str) -> tuple[str, ...]:
    return tuple(parse_container(name.strip()) for name in text.split(","))


def _containers(entered: UserValue) -> tuple[str, ...]:
    lists = entered.each(lambda item: item.parse(parse_containers))
    return tuple(name for names in lists for name in names)


_MODE = values.choice("on-failure", "follow", "none")
_CONTAINERS = values.ValueType(_containers, values.one_or_many(values.SCALAR), "")
_REGEXES = values.any_of(values.SCALAR, {"type": "object", "additionalProperties": values.SCALAR})
SUB_KEYS = {
    "mode": _MODE,
    "containers": _CONTAINERS,
    "skip-containers": _CONTAINERS,
    "regex": values.ValueType(read_regex, _REGEXES, ""),
    "tail": values.whole_number(0),
}


def _read_entry(entered: UserValue) -> dict[str, Any]:
    if not isinstance(entered.node, Map):
        return {PREFIX + "mode": _MODE.read(entered)}
    findings, settings = Findings(), {}
    for name, value in entered.fields(SUB_KEYS, findings).items():
        if name == "regex" and isinstance(value.node, Map):
            for container, regex in value.entries().items():
                with findings.collecting():
                    regex._replace(node=container).parse(parse_container)
                    settings[REGEX_FOR + container] = read_regex(regex)
        else:
            with findings.collecting():
                settings[PREFIX + name] = SUB_KEYS[name].read(value)
    findings.check()
    return settings


def _read(entered: UserValue) -> dict[str, Any]:
    return {name: value for entry in entered.each(_read_entry) for name, value in entry.items()}


def with_settings(logs: Logs, settings: Mapping[str, Any]) -> Logs:
    regexes, skips = dict(logs.container_regex), dict(logs.container_skip_regex)
    changes = {}
    for name, value in settings.items():
        if name.startswith(REGEX_FOR):
            regexes[name.removeprefix(REGEX_FOR)] = value
        elif name.startswith(SKIP_REGEX_FOR):
            skips[name.removeprefix(SKIP_REGEX_FOR)] = value
        else:
            changes[name.removeprefix(PREFIX).replace("-", "_")] = value
    if "tail" in changes:
        changes["by_content"] = False
    changes["container_skip_regex"] = tuple(sorted(skips.items()))
    return replace(logs, container_regex=tuple(sorted(regexes.items())), **changes)


_MAPPING = values.spelt_any_way({name: kind.schema for name, kind in SUB_KEYS.items()})
LOGS = values.ValueType(_read, values.any_of(_MODE.schema, _MAPPING), _MODE.metavar, "mapping")
