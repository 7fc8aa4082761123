"""The ways to write a resource, and what counts as a name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from ciwait.config.keys import values
from ciwait.config.keys.user_value import UserValue
from ciwait.config.problems import Findings, quoted
from ciwait.config.yaml.tree import RENDER_FIRST, Map
from ciwait.masking.shapes import without_query_values
from ciwait.model.errors import BadValue, Problem
from ciwait.model.kinds import Kind, built_in
from ciwait.model.plan import EVERY_NAMESPACE, HELM_RELEASE, Resource, Url, Wait

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_KIND = re.compile(r"[A-Za-z][-A-Za-z0-9]{0,62}")
_VERSION = re.compile(r"v\d+((alpha|beta)\d+)?")
# Some kinds take any name that fits in a URL path, such as `system:node` or `csr-Ab_1`.
_FREELY_NAMED = re.compile(
    r"((cluster)?role(binding)?|apiservice|csr|certificatesigningrequest|clustertrustbundle|event"
    r"|ip|ipaddress|user|group|identit(y|ie)|image|imagestreamtag|istag)(e?s)?",
    re.IGNORECASE,
)


def known_kind(resource: Resource) -> Kind | None:
    return built_in(resource.kind, resource.group)


def _canonical(kind: str, group: str | None, version: str | None) -> Resource:
    known = built_in(kind, group)
    return Resource(known.name, known.group, version) if known else Resource(kind, group, version)


def parse_kind(text: str) -> Resource:
    """`kind`, `kind.group` or `kind.version.group`."""
    kind, dot, rest = text.partition(".")
    version, _, group = rest.lower().partition(".")
    if not _VERSION.fullmatch(version):
        version, group = "", rest.lower()
    if not _KIND.fullmatch(kind) or len(group) > 253 or (group and not _SUBDOMAIN.fullmatch(group)):
        _refuse_placeholder(text)
        hint = (
            "write one wait for each kind" if "," in text else "write KIND/NAME, as in job/migrate"
        )
        raise BadValue(f"{quoted(text)} is not a kind", hint)
    return _canonical(kind, group if dot else None, version or None)


def parse_typed(api_version: str, kind: str) -> Resource:
    group, slash, version = api_version.rpartition("/")
    if len(api_version) > 317 or not (
        _SUBDOMAIN.fullmatch(group) and re.fullmatch(_LABEL, version)
        if slash
        else _VERSION.fullmatch(version)
    ):
        _refuse_placeholder(api_version)
        hint = "write GROUP/VERSION, as in apps/v1, or v1"
        raise BadValue(f"{quoted(api_version)} is not an apiVersion", hint)
    return _canonical(_bare_kind(kind), group, version)


def _bare_kind(text: str) -> str:
    if not _KIND.fullmatch(text):
        _refuse_placeholder(text)
        raise BadValue(f"{quoted(text)} is not a kind", "write one word, as in Deployment")
    return text


def named(resource: Resource, name: str) -> Resource:
    if not name:
        raise BadValue("the name is empty", "is a variable empty?")
    if _FREELY_NAMED.fullmatch(resource.kind):
        valid = name.isprintable() and name not in (".", "..") and not re.search("[/%${*]", name)
    else:
        valid = len(name) <= 253 and bool(_SUBDOMAIN.fullmatch(name))
    if not valid:
        _refuse_placeholder(name)
        hint = "names have up to 253 of a-z, 0-9, - and ., with a letter or digit at each end"
        if re.search(r"[*?,]", name):
            hint = "to match several objects, give the kind alone and selectors"
        raise BadValue(f"{quoted(name)} is not a valid name", hint)
    return replace(resource, name=name)


def parse_resource(text: str) -> Resource:
    if is_url(text):
        return parse_url(text)
    if text.count("/") > 1:
        hint = "write KIND/NAME or KIND.GROUP/NAME; the namespace is given apart"
        raise BadValue(f"{quoted(text)} has more than one /", hint)
    kind, slash, name = text.partition("/")
    resource = parse_kind(kind.strip())
    return named(resource, name.strip()) if slash else resource


def parse_namespace(text: str) -> str:
    if text != EVERY_NAMESPACE and not (len(text) <= 63 and re.fullmatch(_LABEL, text)):
        _refuse_placeholder(text)
        hint = 'use up to 63 of a-z, 0-9 and -, or "*" for every namespace'
        raise BadValue(f"{quoted(text)} is not a valid namespace", hint)
    return text


def _refuse_placeholder(text: str) -> None:
    if "{{" in text:
        raise BadValue(f"{quoted(text)} is an unrendered template", RENDER_FIRST)
    if "$" in text:
        hint = "only ${NAME} in a wait file is expanded"
        raise BadValue(f"{quoted(text)} holds an unexpanded variable", hint)


def _read_namespace(entered: UserValue) -> str | None:
    return entered.parse(parse_namespace) if entered.text(may_be_empty=True).strip() else None


def _read_resource(entered: UserValue) -> dict[str, Any]:
    if not isinstance(entered.node, Map):
        return {"resource": entered.parse(parse_resource)}
    findings = Findings()
    fields = entered.fields(("apiVersion", "kind", "metadata", "name", "namespace"), findings)
    if "metadata" in fields:
        for key, value in fields["metadata"].fields(("name", "namespace"), findings).items():
            if fields.setdefault(key, value) is not value:
                raise value.refuse("is given twice", "keep the one under metadata")
    findings.check()
    if "kind" not in fields:
        raise entered.refuse("has no kind", "add kind: Deployment, or write deployment/NAME")
    if "apiVersion" in fields:
        kind = fields["kind"].parse(_bare_kind)
        resource = fields["apiVersion"].parse(lambda text: parse_typed(text, kind))
    else:
        resource = fields["kind"].parse(parse_kind)
    if "name" in fields:
        resource = fields["name"].parse(lambda name: named(resource, name))
    settings: dict[str, Any] = {"resource": resource}
    if "namespace" in fields and (namespace := _read_namespace(fields["namespace"])):
        settings["namespace"] = namespace
    return settings


_METADATA = {"name": values.SCALAR, "namespace": values.SCALAR}
_OBJECT_FORM = values.spelt_any_way(
    {
        "apiVersion": values.STRING,
        "kind": values.STRING,
        "metadata": values.spelt_any_way(_METADATA),
        **_METADATA,
    }
)
RESOURCE = values.ValueType(
    _read_resource, values.any_of(values.STRING, _OBJECT_FORM | {"required": ["kind"]}), "KIND/NAME"
)
NAMESPACE = values.ValueType(_read_namespace, values.SCALAR, "NAME")


def _read(entered: UserValue) -> dict[str, object]:
    resource = entered.parse(lambda text: named(HELM_RELEASE, text))
    return {"release": resource.name, "resource": resource}


RELEASE = values.ValueType(_read, values.SCALAR, "NAME")


def check_releases(waits: Iterable[Wait], findings: Findings) -> None:
    for wait in waits:
        for message, suggestion in _mistakes(wait) if wait.is_for_a_release else ():
            findings.add(Problem(message, wait.location, suggestion))


def _mistakes(wait: Wait) -> Iterator[tuple[str, str]]:
    if replace(wait.resource, name=None) != HELM_RELEASE:
        yield "a wait has a resource or a release, not both", "make it two waits"
    if wait.namespace == EVERY_NAMESPACE:
        yield "a release is in one namespace", "name it"
    if wait.goal == "deleted":
        yield "a release cannot be awaited as deleted", "use helm uninstall --wait"
    if wait.revision and not re.fullmatch("[1-9][0-9]{0,8}", wait.revision):
        yield f"{quoted(wait.revision)} is not a Helm revision", "helm history lists the numbers"


_USAGE = "write https://HOST/PATH, and percent-encode spaces and a password's punctuation"


def is_url(text: str) -> bool:
    """Also one that lacks its scheme but has a password, which must not be quoted as a name."""
    return "://" in text or bool(re.match(r"[^/@:]*:[^@]*@", text))


def parse_url(text: str) -> Url:
    if not re.match(r"https?://", text, re.IGNORECASE):
        raise BadValue("a URL must start with http:// or https://", _USAGE)
    if "${" in text:
        raise BadValue("the URL holds an unexpanded variable", "only a wait file expands ${NAME}")
    try:
        parts = urlsplit(text)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"[\w:-]+(\.[\w-]+)*\.?", host) or port == 0 or re.search(r"\s", text):
        raise BadValue("the URL has a space, or no valid host and port", _USAGE)
    if "@" in parts.fragment:  # what precedes it is then the start of a password
        raise BadValue("the URL has a # before an @", _USAGE)
    place = parts.netloc.rpartition("@")[2]
    address = parts._replace(netloc=place, fragment="").geturl()
    login = (unquote(parts.username or ""), unquote(parts.password or ""))
    return Url(
        name=without_query_values(address),
        address=address,
        login=login if any(login) else None,
    )
