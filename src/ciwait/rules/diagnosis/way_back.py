"""What state a failed release has left the cluster in, and the command that goes back."""

import shlex
from collections.abc import Iterator
from functools import partial
from math import inf

from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import SECRET, Query
from ciwait.model.objects import HELM_NAMESPACE, HELM_RELEASE, Obj
from ciwait.model.pods import is_workload
from ciwait.model.records import CLUSTER_STATE, GO_BACK, Detail
from ciwait.model.shapes import as_count
from ciwait.model.text import counted
from ciwait.rules.diagnosis.case import AboutWait, kubectl
from ciwait.rules.diagnosis.changes import earlier_revision
from ciwait.rules.kinds.table import pods_of

_FOLLOWS_GIT = ("argocd.argoproj.io/", "toolkit.fluxcd.io/")  # in its labels or annotations
_WAS_DEPLOYED = ("deployed", "superseded")


def sections(about: AboutWait) -> Iterator[Detail]:
    finding, case = about.finding, about.case
    if not finding or case.wait.goal == "deleted":
        return
    if case.assessment.cause == Cause.ROLLED_BACK:
        yield Detail(CLUSTER_STATE, "it is back at an earlier revision")
        return
    if is_workload(finding.obj) and pods_of(finding.obj, about.scene) is not None:
        yield Detail(CLUSTER_STATE, _who_serves(finding))
    if not case.wait.is_bystander:
        yield from _way_back(finding, about)


def _who_serves(finding: Finding) -> str:
    ref, current = finding.obj.ref, sum(pod.ready for pod in finding.pods)
    if finding.old_ready:
        beside = f", beside {counted(current, 'new one')}" if current else ""
        return f"{ref} still serves from {counted(finding.old_ready, 'old pod')}{beside}"
    if current and finding.verdict.cause == Cause.NEEDS_POD_DELETION:
        return f"{ref} serves from {counted(current, 'ready pod')}"
    if current:
        return f"{ref} serves only from the revision at fault, with {counted(current, 'ready pod')}"
    return f"{ref} has no ready pod, so nothing serves"


def _way_back(finding: Finding, about: AboutWait) -> Iterator[Detail]:
    obj, case = finding.obj, about.case
    marks = (*obj.labels, *obj.annotations)
    is_synced = any(tool in mark for mark in marks for tool in _FOLLOWS_GIT)
    failing = [fault.obj for _, fault in case.faults]
    before = earlier_revision(obj, failing, about.scene, case.lookups)
    go_back = partial(kubectl, case.context, obj.namespace, label=GO_BACK)
    if case.assessment.cause == Cause.SCALED_TO_ZERO:
        yield go_back("scale", obj.ref.lower(), "--replicas=1")
    elif is_synced or case.query.kind.name in ("Application", "Kustomization", "HelmRelease"):
        yield Detail("note", "to go back, revert the commit: a sync would undo a rollback by hand")
    elif HELM_RELEASE in obj.annotations:
        yield from _by_helm(obj, before.last_worked if before else inf, about)
    elif before and not before.was_ready and _old_pods_fail_too(obj, about):
        yield Detail(
            "note", f"going back may not help: revision {before.number} is not ready either"
        )
    elif before and _has_new_pods(finding, about):
        yield go_back("rollout", "undo", obj.ref.lower(), f"--to-revision={before.number}")


def _old_pods_fail_too(workload: Obj, about: AboutWait) -> bool:
    owned = pods_of(workload, about.scene)
    return bool(owned and owned.old and not any(pod.ready for pod in owned.old))


def _has_new_pods(finding: Finding, about: AboutWait) -> bool:
    """Otherwise its template is not what this deploy changed."""
    deploy = about.scene.deploy
    return not deploy or all((pod.created or 0) >= int(deploy.began) for pod in finding.pods)


def _by_helm(obj: Obj, last_worked: float, about: AboutWait) -> Iterator[Detail]:
    """With a number, since Helm's own choice is the last revision even if that one failed."""
    release, namespace = (obj.annotations.get(key, "") for key in (HELM_RELEASE, HELM_NAMESPACE))
    query = Query(SECRET, namespace, labels=f"owner=helm,name={release}")
    records = about.case.lookups.find(query)
    numbers = {as_count(each.labels.get("version")): each for each in records or ()}
    earlier = [
        number
        for number, record in numbers.items()
        if number < max(numbers) and record.labels.get("status") in _WAS_DEPLOYED
        if (record.created or 0) <= last_worked
    ]
    context = about.case.context
    place = ["-n", namespace, *(["--kube-context", context] if context else [])]
    if earlier:
        yield Detail(GO_BACK, shlex.join(["helm", "rollback", release, str(max(earlier)), *place]))
    elif records:
        yield Detail("note", f"release {release} has no earlier revision to go back to")
    else:
        yield Detail(
            GO_BACK, shlex.join(["helm", "history", release, *place]) + "  # then rollback"
        )
