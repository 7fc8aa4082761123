"""The `http` key. No error quotes what may be a header's value."""

import re
from typing import Any

from ciwait.config.keys import values
from ciwait.config.keys.user_value import UserValue
from ciwait.config.problems import Findings, quoted
from ciwait.config.yaml.tree import Map
from ciwait.model.errors import BadValue
from ciwait.model.plan import HttpCheck
from ciwait.model.questions import climbs

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# These would make it something other than one plain GET.
_RESERVED_HEADERS = ("connection", "content-length", "transfer-encoding", "upgrade")
_PORT_NAME = r"[-a-z0-9]{0,62}[a-z][-a-z0-9]{0,62}"


def _path(text: str) -> str:
    if "://" in text.partition("?")[0]:
        raise BadValue("takes a path, not a URL", "to ask a URL, make it the resource")
    if text.startswith(("{", "[")):
        raise BadValue("is neither a path nor valid YAML", "close each bracket and quote")
    if not text.startswith("/"):
        raise BadValue("a path must start with /", "write /healthz, or {port: 8080, path: /}")
    if re.search(r"[\s#]", text) or not text.isprintable():
        raise BadValue("the path has a space or a #", "percent-encode it")
    if climbs(text):
        raise BadValue("the path has .. in it", "write the path in full")
    return text


def _port(text: str) -> int | str:
    if re.fullmatch(r"[0-9]{1,5}", text) and 0 < int(text) < 65536:
        return int(text)
    if re.fullmatch(_PORT_NAME, text):
        return text
    raise BadValue(f"{quoted(text)} is not a port", "give a number up to 65535, or a port's name")


def _status(text: str) -> int:
    if not re.fullmatch(r"[2-5][0-9][0-9]", text):
        raise BadValue(f"{quoted(text)} is not a status from 200 to 599", "write 200 or [200, 401]")
    return int(text)


def _statuses(entered: UserValue) -> tuple[int, ...]:
    if not (statuses := entered.each(lambda item: item.parse(_status))):
        raise entered.refuse("the list is empty", "leave it out to accept any 2xx")
    return statuses


def _headers(entered: UserValue) -> tuple[tuple[str, str], ...]:
    findings, headers = Findings(), {}
    entered = entered._replace(hint="write NAME: VALUE for each")
    for name, value in entered.entries().items():
        with findings.collecting():
            if not _HEADER_NAME.fullmatch(name):
                raise value.refuse("not a header's name")
            if name.lower() in _RESERVED_HEADERS:
                raise value.refuse(f"{name} cannot be set", "remove it")
            text = value.text(code=True).strip()
            if not text.replace("\t", " ").isprintable():
                message = f"the value of {name} has a line break or an invisible character"
                raise value.refuse(message, "remove it")
            headers[name] = text
    findings.check()
    return tuple(headers.items())


_STATUS = values.any_of(
    {"type": "integer", "minimum": 200, "maximum": 599},
    values.matching("[2-5][0-9][0-9]"),
    values.VARIABLE,
)
_PORT = values.any_of(
    {"type": "integer", "minimum": 1, "maximum": 65535},
    values.matching(f"[0-9]+|{_PORT_NAME}"),
    values.VARIABLE,
)
_PATH = values.scalar(_path, values.any_of(values.matching("/.*"), values.VARIABLE), "PATH")
_SUB_KEYS = {
    "path": _PATH,
    "port": values.scalar(_port, _PORT, ""),
    "scheme": values.choice("http", "https"),
    "status": values.ValueType(_statuses, values.one_or_many(_STATUS), ""),
    "contains": values.ValueType(
        lambda entered: entered.each(lambda item: item.text(code=True)),
        values.one_or_many(values.SCALAR),
        "",
    ),
    "jsonpath": values.checks("jsonpath", ""),
    "headers": values.ValueType(
        _headers, {"type": "object", "additionalProperties": values.SCALAR}, ""
    ),
    "insecure": values.BOOLEAN,
}


def _read_entry(entered: UserValue) -> HttpCheck:
    if not isinstance(entered.node, Map):
        return HttpCheck(entered.parse(_path, code=True))
    findings = Findings()
    fields: dict[str, Any] = {}
    entered = entered._replace(hint="for example {port: 8080, path: /version, contains: v2}")
    for name, value in entered.fields(_SUB_KEYS, findings).items():
        with findings.collecting():
            fields[name] = _SUB_KEYS[name].read(value)
    findings.check()
    return HttpCheck(**fields)


_MAPPING = values.spelt_any_way({name: kind.schema for name, kind in _SUB_KEYS.items()})
HTTP = values.ValueType(
    lambda entered: tuple(dict.fromkeys(entered.each(_read_entry))),
    values.one_or_many(values.any_of(_PATH.schema, _MAPPING)),
    "PATH",
    "mapping",
)
