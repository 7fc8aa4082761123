"""What the sections of a diagnosis are given, and the kubectl commands that they suggest."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ciwait.model.assessment import Assessment, Fault, Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.questions import LogExcerpt
from ciwait.model.records import Detail
from ciwait.rules.pods.revisions import Lineage
from ciwait.rules.scene import Scene

MOST_OBJECTS = 10


class Lookups(Protocol):
    """Reads that only add to a diagnosis, so a denial is not worth a warning or a wider role."""

    def find(self, query: Query) -> Sequence[Obj] | None:
        """None if it may not be read, or has not been yet."""

    def kinds(self) -> Sequence[Kind]: ...


@dataclass(frozen=True, slots=True)
class Case:
    wait: Wait
    query: Query
    context: str
    assessment: Assessment
    faults: Sequence[tuple[Finding, Fault]]
    logs: Mapping[tuple[str, str, str], LogExcerpt]  # by fault group
    lookups: Lookups
    timed_out: str = ""  # how: "timed out after 5m"
    cause: Cause | None = None  # where the engine knows better than the assessment
    put_off: str = ""
    first_logs: Mapping[Lineage, LogExcerpt] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class AboutWait:
    case: Case
    scene: Scene
    finding: Finding | None  # the one that the headline is about
    headline: str


@dataclass(frozen=True, slots=True)
class AboutFault:
    case: Case
    scene: Scene
    finding: Finding
    group: Sequence[Fault]  # the same fault in each pod that has it, the worst first

    @property
    def fault(self) -> Fault:
        return self.group[0]


@dataclass(frozen=True, slots=True)
class AboutHeld:
    """Objects that hold the wait, with no fault to blame."""

    case: Case
    scene: Scene
    findings: Sequence[Finding]  # never empty

    @property
    def obj(self) -> Obj:
        return self.findings[0].obj

    @property
    def unready_pod(self) -> Pod | None:
        pods = self.findings[0].pods
        return next((pod for pod in pods if not pod.ready and pod is not self.obj), None)


def kubectl(context: str, namespace: str, *arguments: str, label: str = "next") -> Detail:
    words = ["kubectl"]
    if context:
        words += ("--context", context)
    if namespace:
        words += ("-n", namespace)
    return Detail(label, shlex.join((*words, *arguments)))
