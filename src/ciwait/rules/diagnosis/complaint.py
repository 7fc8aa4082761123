"""What is wrong, in the cluster's own words."""

from collections.abc import Iterator

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.records import Detail
from ciwait.rules.diagnosis.case import AboutFault
from ciwait.rules.kinds.claim import unbound_claims


def cause(about: AboutFault) -> Iterator[Detail]:
    fault = about.fault
    evidence = "" if fault.evidence == fault.summary else fault.evidence
    for container in fault.obj.containers if isinstance(fault.obj, Pod) else ():
        if container.spec.image in fault.summary:  # a runtime repeats it in every clause
            evidence = evidence.replace(f' "{container.spec.image}"', "")
    yield Detail("cause", fault.summary, tuple(evidence.splitlines()))


def earlier_deaths(about: AboutFault) -> Iterator[Detail]:
    """They have no diagnosis of their own, since the container is up again."""
    faults = (fault for _, fault in about.case.faults if fault.obj is about.fault.obj)
    for fault in faults:
        if fault.failures and not fault.active and fault.group != about.fault.group:
            yield Detail("earlier", fault.summary)


def claims_in_the_way(about: AboutFault) -> list[Obj]:
    fault = about.fault
    return unbound_claims(fault.obj, about.scene) if fault.cause == Cause.UNSCHEDULABLE else []
