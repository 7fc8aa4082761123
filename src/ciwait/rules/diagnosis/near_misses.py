"""What the user may have meant, when nothing matches."""

import re
from collections.abc import Iterator, Sequence

from ciwait.expr.selectors import parse_selector
from ciwait.model.causes import Cause
from ciwait.model.kinds import (
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    NAMESPACE,
    POD,
    SECRET,
    SERVICE,
    STATEFUL_SET,
    Query,
)
from ciwait.model.objects import Obj
from ciwait.model.plan import Resource, Wait
from ciwait.model.records import Detail
from ciwait.model.shapes import as_map, dig
from ciwait.model.text import is_typo, names_instead, similar, some
from ciwait.rules.diagnosis.case import AboutFault, AboutWait
from ciwait.rules.kinds.table import pods_of, rules_of_kind
from ciwait.rules.pods.faults.admission import rejection
from ciwait.rules.pods.revisions import OwnedPods
from ciwait.rules.scene import Scene

_FEW = 5
_MISTAKEN_FOR_EACH_OTHER = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB)
# A name of one label: before a port, in a URL, or after a word that says what it is.
_HOST = re.compile(
    r"(?<![\w.-])([a-z][a-z\d-]{3,62})(?=:\d{2,5}\b)"
    r"""|(?:://|@|\b(?:lookup|host|name|address|ENOTFOUND) ["']?)([a-z][a-z\d-]{3,62})(?![\w.-])"""
)
_MOST_HOSTS = 20


def suggestions(about: AboutWait) -> Iterator[Detail]:
    assessment, query = about.case.assessment, about.case.query
    if assessment.cause != Cause.NOT_FOUND or assessment.left_out or assessment.was_deleted:
        return
    yield from (Detail("near", miss) for miss in _near_misses(query, about.scene))
    if note := rules_of_kind(query.kind).note_if_never_seen:
        yield Detail("note", note)


def _near_misses(query: Query, scene: Scene) -> Iterator[str]:
    find = scene.snapshot.find
    if query.kind == POD and not query.name and (makers := list(_without_pods(query, scene))):
        yield from makers[:_FEW]
        return
    neighbours = find(Query(query.kind, query.namespace)) or ()
    if query.namespace and not neighbours:
        yield from _namespace(query.namespace, scene)
    if query.name:
        yield from names_instead(query.name, [obj.name for obj in neighbours])
        if query.kind in _MISTAKEN_FOR_EACH_OTHER:
            for kind in _MISTAKEN_FOR_EACH_OTHER:
                if kind != query.kind and (obj := scene.get(kind, query.namespace, query.name)):
                    yield f"there is a {obj.ref}"
    else:
        yield from _labels(query.labels, neighbours)
    if query.namespace and (query.name or query.labels) and query.kind != SECRET:
        elsewhere = {obj.namespace for obj in find(query._replace(namespace="", whole=False)) or ()}
        if elsewhere := elsewhere - {query.namespace}:
            yield f"found in namespace {some(sorted(elsewhere))}"


def _without_pods(query: Query, scene: Scene) -> Iterator[str]:
    """Workloads whose pods would match. Then the selector is right, and the fault is theirs."""
    selector = parse_selector(query.labels)
    for kind in _MISTAKEN_FOR_EACH_OTHER if query.namespace and not query.fields else ():
        for obj in scene.snapshot.find(Query(kind, query.namespace)) or ():
            if selector.matches(as_map(dig(obj.spec, "template", "metadata", "labels"))):
                yield f"{obj.ref} makes such pods, but {_why_rejected(obj, scene) or 'it has none'}"


def rejected_below(owner: Obj, scene: Scene) -> Iterator[str]:
    """Workloads of a custom resource that cannot create their pods, so no pod leads to them."""
    for kind in _MISTAKEN_FOR_EACH_OTHER if owner.namespace else ():
        for obj in scene.snapshot.find(Query(kind, owner.namespace)) or ():
            if obj.owner and obj.owner.uid == owner.uid and (why := _why_rejected(obj, scene)):
                yield f"{obj.ref}: {why}"


def _why_rejected(workload: Obj, scene: Scene) -> str:
    owned = pods_of(workload, scene) or OwnedPods(workload)
    rejected = rejection(owned, Wait(workload.ref, Resource(workload.kind)), scene)
    return f"{rejected.summary}: {rejected.evidence}" if rejected else ""


def _namespace(name: str, scene: Scene) -> Iterator[str]:
    own = scene.snapshot.find(Query(NAMESPACE, name=name))
    names = [obj.name for obj in scene.snapshot.find(Query(NAMESPACE)) or ()]
    if own is not None and not own and not scene.snapshot.loading:
        close = similar(name, names)
        yield f"namespace {name} does not exist" + (f"; similar: {some(close)}" if close else "")


def _labels(selector: str, neighbours: Sequence[Obj]) -> Iterator[str]:
    for key, value in parse_selector(selector).equalities:
        values = sorted({obj.labels[key] for obj in neighbours if key in obj.labels})
        if value in values:
            continue
        if values:
            yield f"label {key} here is {some(similar(value, values) or values, 5)}"
        elif keys := sorted({k for o in neighbours for k, v in o.labels.items() if v == value}):
            yield f"{value} is the value of label {some(keys)}"


def near_services(about: AboutFault) -> Iterator[Detail]:
    log = about.case.logs.get(about.fault.group)
    found = (
        match[1] or match[2]
        for line in (log.lines if log else ())
        for match in _HOST.finditer(line)
    )
    if not (hosts := list(dict.fromkeys(found))[-_MOST_HOSTS:]):
        return
    services = about.case.lookups.find(Query(SERVICE, about.fault.obj.namespace)) or ()
    names = [each.name for each in services]
    for host in (host for host in hosts if host not in names):
        if meant := next((name for name in names if is_typo(host, name)), None):
            yield Detail("near", f"there is no Service named {host}, but there is {meant}")
