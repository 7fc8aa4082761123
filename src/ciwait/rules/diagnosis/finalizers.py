"""The objects that keep a terminating object from going."""

from collections.abc import Iterator

from ciwait.model.kinds import CLAIM, NAMESPACE, POD
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.query import Query
from ciwait.model.records import Detail
from ciwait.model.words import counted
from ciwait.rules.diagnosis.case import MOST_OBJECTS, AboutHeld, Lookups
from ciwait.rules.kinds.namespace import kinds_that_remain


def holders(about: AboutHeld) -> Iterator[Detail]:
    obj, lookups = about.obj, about.case.lookups
    find = {NAMESPACE.name: _in_namespace, CLAIM.name: _using_claim}.get(obj.kind)
    if obj.deleting and find and (lines := list(find(obj, lookups))):
        yield Detail("held by", counted(len(lines), "object"), tuple(lines[:MOST_OBJECTS]))


def _in_namespace(namespace: Obj, lookups: Lookups) -> Iterator[str]:
    remaining = kinds_that_remain(namespace)
    kinds = {kind.qualified: kind for kind in lookups.kinds() if kind.qualified in remaining}
    for kind in list(kinds.values())[:MOST_OBJECTS]:
        for each in lookups.find(Query(kind, namespace.name)) or ():
            held = f"has the finalizer {', '.join(each.finalizers)}"
            yield f"{each.ref} {held if each.finalizers else 'is still there'}"


def _using_claim(claim: Obj, lookups: Lookups) -> Iterator[str]:
    for pod in lookups.find(Query(POD, claim.namespace)) or ():
        if isinstance(pod, Pod) and claim.name in pod.claims:
            yield f"{pod.ref} uses it"
