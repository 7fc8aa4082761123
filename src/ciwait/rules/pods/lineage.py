"""Tells which faults are runs of the same thing."""

from typing import NamedTuple

from ciwait.model.assessment import Fault
from ciwait.rules.pods.revisions import REVISION_HASH


class Lineage(NamedTuple):
    """One container of one revision, in whichever pod."""

    owner: str
    revision: str
    container: str


def lineage(fault: Fault) -> Lineage:
    pod = fault.obj
    owner = pod.owner.uid if pod.owner else pod.uid
    return Lineage(owner, pod.labels.get(REVISION_HASH, ""), fault.container)
