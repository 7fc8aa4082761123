"""What an unbound claim asks for, beside the classes that the cluster has."""

from collections.abc import Iterator, Sequence

from ciwait.model.kinds import CLAIM, STORAGE_CLASS
from ciwait.model.objects import Obj
from ciwait.model.query import Query
from ciwait.model.records import Detail
from ciwait.model.shapes import as_text, dig
from ciwait.model.words import some
from ciwait.rules.diagnosis.case import AboutFault, AboutHeld, Case
from ciwait.rules.diagnosis.complaint import claims_in_the_way
from ciwait.rules.diagnosis.template_diff import words_of

_IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"
_MOST_CLAIMS = 5


def of_a_fault(about: AboutFault) -> Iterator[Detail]:
    return _unbound(claims_in_the_way(about), about.case)


def of_what_holds(about: AboutHeld) -> Iterator[Detail]:
    is_pending = about.obj.kind == CLAIM.name and about.obj.status.get("phase") == "Pending"
    return _unbound([about.obj] if is_pending and not about.obj.deleting else [], about.case)


def _unbound(claims: Sequence[Obj], case: Case) -> Iterator[Detail]:
    if not claims:
        return
    names = some([claim.name for claim in claims])
    yield Detail("claims", f"{names}: not bound", tuple(map(_asks, claims[:_MOST_CLAIMS])))
    if (classes := case.lookups.find(Query(STORAGE_CLASS))) is not None:
        defaults = [each.name for each in classes if each.annotations.get(_IS_DEFAULT) == "true"]
        listed = some([each.name for each in classes], 8)
        text = f"{listed}; the default is {some(defaults) or 'not set'}"
        yield Detail("classes", text if classes else "the cluster has no StorageClass")


def _asks(claim: Obj) -> str:
    size = as_text(dig(claim.spec, "resources", "requests", "storage"))
    name, volume = (as_text(claim.spec.get(key)) for key in ("storageClassName", "volumeName"))
    parts = [size, *words_of(claim.spec.get("accessModes"))]
    parts += [f"storageClassName {name}" if name else "no storageClassName"]
    parts += [f"volumeName {volume}"] if volume else []
    return f"{claim.name} asks for {', '.join(filter(None, parts))}"
