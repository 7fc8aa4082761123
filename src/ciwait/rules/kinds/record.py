"""What shared code may ask about a kind. A kind gives only what differs from the defaults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ciwait.model.assessment import Finding, Verdict
from ciwait.model.causes import Cause
from ciwait.model.kinds import EVENT, POD, POD_LOGS, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Check, Wait
from ciwait.model.pods import Pod
from ciwait.rules.kinds.replicas import Replicas
from ciwait.rules.pods.revisions import OwnedPods
from ciwait.rules.scene import Scene

# What a wait on anything that runs pods goes on to read.
POD_EVIDENCE = (POD, EVENT, POD_LOGS)

# None when pods may not be read. The last argument saves a read where they are at hand.
PodFinder = Callable[[Obj, Scene, Sequence[Pod] | None], OwnedPods | None]
_HOOK = "helm.sh/hook"


class LeftOut(StrEnum):
    """Why a wait is not about an object that its selector matches."""

    SKIPPED = "skipped by annotation"
    NOT_BLOCKING = "annotated as not blocking"
    OF_A_CRON_JOB = "owned by a CronJob"
    OF_A_JOB = "owned by a Job"
    TERMINATING = "terminating"
    HELM_TEST = "Helm test"
    EVICTED = "evicted"
    REPLACED = "ended, and replaced by its workload"
    SUCCEEDED = "succeeded"


@dataclass(frozen=True, slots=True)
class WorkloadRules:
    """For a kind that keeps a number of pods running."""

    replicas: Callable[[Obj], Replicas]
    pods: PodFinder
    # It takes up a new template itself, so its current pods are its owner's latest version.
    rolls_out: bool = True
    # Why the rollout cannot go on until someone deletes an old pod.
    stuck_on_old_pod: Callable[[Obj, OwnedPods], str | None] = lambda obj, owned: None
    # How many pods must be ready for a check to hold, where the kind knows.
    pods_needed: Callable[[Obj, Check], int | None] = lambda obj, check: None


@dataclass(frozen=True, slots=True)
class KindRules:
    status: Callable[[Obj, Wait, Scene], Verdict]
    # In a release it only has to exist, or is there before the release is applied.
    existence_is_enough: bool = False
    workload: WorkloadRules | None = None
    # For a kind that has pods but is no workload: which they are, and their faults.
    pods: PodFinder | None = None
    with_pods: Callable[[Obj, Verdict, Wait, Scene], Finding] | None = None
    why_left_out: Callable[[Obj, Wait], LeftOut | None] = lambda obj, wait: None

    # It only follows the other finding's pods, so it cannot be what they need.
    depends_on: Callable[[Obj, Finding], bool] = lambda obj, other: False
    # For what runs to an end.
    keeps_result_once_deleted: Callable[[Query], bool] = lambda query: False
    end_must_be_seen: Callable[[Wait], bool] = lambda wait: False
    deletes_itself: Callable[[Obj], bool] = lambda obj: False

    # For a diagnosis.
    advice: Callable[[Finding, Cause | None, Wait], str | None] = lambda finding, cause, wait: None
    note_if_never_seen: str = ""
    also_reads: tuple[Kind, ...] = ()  # which a Role must allow as well


def is_helm_hook(obj: Obj) -> bool:
    return _HOOK in obj.annotations


def hook_stages(obj: Obj) -> list[str]:
    """Such as `pre-upgrade` or `test`."""
    return [stage.strip() for stage in obj.annotations.get(_HOOK, "").split(",") if stage]
