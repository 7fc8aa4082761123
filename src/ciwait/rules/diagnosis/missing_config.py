"""The nearest name or key to one that a pod's spec asks for in vain. Never any content."""

import re
from collections.abc import Iterator, Sequence

from ciwait.model.causes import Cause
from ciwait.model.config_references import config_references, keys_written
from ciwait.model.kinds import CLAIM, SERVICE_ACCOUNT, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.records import Detail
from ciwait.model.shapes import as_text, dig
from ciwait.model.text import similar, some
from ciwait.rules.diagnosis.case import AboutFault
from ciwait.rules.diagnosis.pod_spec import spec_of

_FEW = 8


def nearest(about: AboutFault) -> Iterator[Detail]:
    fault = about.fault
    if fault.cause not in (Cause.MISSING_CONFIG, Cause.MISSING_VOLUME):
        return
    complained_of = set(re.findall(r"[\w.-]+", fault.summary))
    wanted: dict[tuple[Kind, str], set[str]] = {}
    for each in config_references(spec_of(about)):
        if not each.optional and complained_of & {each.name, *each.keys}:
            wanted.setdefault((each.kind, each.name), set()).update(each.keys)
    claims = fault.obj.claims if isinstance(fault.obj, Pod) else ()
    wanted |= {(CLAIM, name): set() for name in claims if name in complained_of}
    for (kind, name), keys in wanted.items():
        query = Query(kind, fault.obj.namespace)
        found = about.case.lookups.find(query._replace(name=name))
        if found:
            yield from _keys(found[0], keys)
        elif found is not None:
            yield from _names(kind, name, about.case.lookups.find(query))


def nearest_account(about: AboutFault) -> Iterator[Detail]:
    owner = about.fault.obj
    name = as_text(dig(owner.spec, "template", "spec", "serviceAccountName"))
    if about.fault.cause == Cause.ADMISSION_REJECTED and name:
        accounts = about.case.lookups.find(Query(SERVICE_ACCOUNT, owner.namespace))
        if all(each.name != name for each in accounts or ()):
            yield from _names(SERVICE_ACCOUNT, name, accounts)


def _names(kind: Kind, name: str, neighbours: Sequence[Obj] | None) -> Iterator[Detail]:
    if close := similar(name, [each.name for each in neighbours or ()]):
        yield Detail("near", f"there is a {kind.name} named {some(close)}")
    elif neighbours is not None:
        yield Detail("near", f"no {kind.name} in this namespace has a name like {name}")


def _keys(config: Obj, wanted: set[str]) -> Iterator[Detail]:
    if not (keys := sorted(keys_written(config))):
        return
    for key in sorted(wanted - set(keys)):
        spellings = {each.lower(): each for each in keys}
        close = [spellings[each] for each in similar(key.lower(), list(spellings))]
        has = f"the nearest is {close[0]}" if close else f"it has {some(keys, _FEW)}"
        yield Detail("near", f"{config.ref} has no key {key}; {has}")
