"""Faults whose end is foregone once the rest of the workload is taken into account."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.config_references import config_references, data_written
from ciwait.model.kinds import CONTROLLER_REVISION, CRON_JOB, DEPLOYMENT, JOB, REPLICA_SET, Query
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod, ProbeRequest, has_finished
from ciwait.model.shapes import as_map, as_time, dig
from ciwait.rules.kinds.table import stuck_on_old_pod
from ciwait.rules.pods.faults import pod_faults
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.pods.revisions import OwnedPods, children, revision_number, template_in
from ciwait.rules.scene import Scene, Stretch

_REFUSED_FOR_GOOD = re.compile(r"statuscode: 4(?!08|25|29)\d\d")
_STUCK_FOR = 10
_DEATHS_OF_A_BROKEN_POD = 3
_NEEDS_ANOTHER_IMAGE = (
    Cause.IMAGE_NOT_FOUND,
    Cause.IMAGE_REJECTED,
    Cause.IMAGE_NEVER_PULL,
    Cause.INVALID_IMAGE_NAME,
)
_LONG_UNREADY = 300

_REFUSED, _STUCK = Stretch(), Stretch()


def made_due(
    faults: Sequence[Fault], workload: Obj, owned: OwnedPods, wait: Wait, scene: Scene
) -> list[Fault]:
    def is_foregone(fault: Fault) -> bool:
        if fault.is_a_pattern:
            return all(pod.ready for pod in owned.old) and not _may_be_mended(fault, scene)
        return _is_a_wrong_probe(fault, workload, owned, wait, scene)

    return [
        replace(fault, due=True) if not fault.due and is_foregone(fault) else fault
        for fault in faults
    ]


def _may_be_mended(fault: Fault, scene: Scene) -> bool:
    """By a later step of the script, or by a migration that the run does not wait for."""
    if scene.deploy and scene.deploy.may_take_more_steps:
        return True
    for job in scene.snapshot.find_if_allowed(Query(JOB, fault.obj.namespace)) or ():
        is_routine = job.spec.get("suspend") or (job.owner and job.owner.kind == CRON_JOB.name)
        completed = as_time(job.status.get("completionTime")) or 0
        if not is_routine and (not has_finished(job) or completed >= fault.attempt_began):
            return True
    return False


def _is_a_wrong_probe(
    fault: Fault, workload: Obj, owned: OwnedPods, wait: Wait, scene: Scene
) -> bool:
    """Some servers answer 404 while they start, so it must be a probe that has just changed."""
    if fault.cause != Cause.READINESS_PROBE or not _REFUSED_FOR_GOOD.search(fault.evidence):
        return False
    since = scene.since(_REFUSED, (fault.obj.uid, fault.container))
    if not scene.reached(since + grace_for(fault.cause, wait)):
        return False
    before = [pod for pod in owned.old if pod.ready] or _pod_of_the_last_revision(workload, scene)
    asked = _requests(fault.obj, fault.container)
    return bool(before) and all(_requests(pod, fault.container) != asked for pod in before)


def _pod_of_the_last_revision(workload: Obj, scene: Scene) -> list[Obj]:
    kind = REPLICA_SET if workload.kind == DEPLOYMENT.name else CONTROLLER_REVISION
    history = sorted(children(kind, workload, scene), key=revision_number)
    return [
        parse_object({"apiVersion": "v1", "kind": "Pod", **template_in(revision)})
        for revision in history[-2:-1]
    ]


def _requests(pod: Obj, container: str) -> list[ProbeRequest]:
    specs = (each.spec for each in (pod.containers if isinstance(pod, Pod) else ()))
    probes = (p for spec in specs if spec.name == container for p in (spec.readiness, spec.startup))
    return [probe.request for probe in probes if probe]


def blocked_by_an_old_pod(obj: Obj, owned: OwnedPods, wait: Wait, scene: Scene) -> list[Fault]:
    """An old pod that is merely starting gets ready, and the rollout then goes on."""
    if not stuck_on_old_pod(obj, owned) or owned.leaving:
        return []
    for pod in owned.old:
        for fault in () if pod.ready else pod_faults(pod, wait, scene):
            if _is_lasting(fault, obj, scene):
                since = scene.since(_STUCK, pod.uid)
                is_due = scene.reached(since + (_STUCK_FOR if wait.grace is None else wait.grace))
                summary = f"old pod {pod.name} blocks the rollout until deleted: {fault.summary}"
                headline = f"is stuck behind its broken old pod {pod.name}"
                stuck = Fault(Cause.NEEDS_POD_DELETION, pod, summary, headline, due=is_due)
                return [replace(stuck, attempt_began=fault.attempt_began or scene.now)]
    return []


def _is_lasting(fault: Fault, workload: Obj, scene: Scene) -> bool:
    if fault.due or fault.incurable or fault.cause in _NEEDS_ANOTHER_IMAGE:
        return True
    if not fault.failures:
        return fault.active and (fault.obj.created or 0) < scene.now - _LONG_UNREADY
    if not fault.current or fault.failures < _DEATHS_OF_A_BROKEN_POD:
        return False
    # Settings that are newer than its last attempt may cure it.
    references = config_references(as_map(dig(workload.spec, "template", "spec")))
    found = (
        scene.snapshot.find_if_allowed(Query(each.kind, workload.namespace, each.name)) or ()
        for each in references
    )
    return all(data_written(config) < fault.attempt_began for each in found for config in each)
