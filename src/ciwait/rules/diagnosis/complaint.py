"""What is wrong, in the cluster's own words."""

from collections.abc import Iterator

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.records import Detail
from ciwait.rules.diagnosis.case import AboutFault
from ciwait.rules.kinds.claim import unbound_claims


def cause(about: AboutFault) -> Iterator[Detail]:
    fault = about.fault
    evidence = "" if fault.evidence == fault.summary else fault.evidence
    yield Detail("cause", fault.summary, tuple(evidence.splitlines()))


def claims_in_the_way(about: AboutFault) -> list[Obj]:
    fault = about.fault
    return unbound_claims(fault.obj, about.scene) if fault.cause == Cause.UNSCHEDULABLE else []
