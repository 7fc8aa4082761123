"""Workloads that were not deployed, but that the deploy may have broken."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ciwait.engine.goals.goal import DONE, Look
from ciwait.engine.goals.objects import Objects
from ciwait.model.assessment import Assessment, Finding
from ciwait.model.config_references import config_references
from ciwait.model.kinds import (
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    STATEFUL_SET,
    Kind,
    Query,
)
from ciwait.model.objects import Obj, is_controller
from ciwait.model.plan import Wait
from ciwait.rules.kinds.service import selector_of, selects
from ciwait.rules.release_checks.callers import was_ready_at
from ciwait.rules.release_checks.checked import names_the_service, settings_text
from ciwait.rules.wiring.pod_templates import templates_of

_MOST_UNLINKED = 10
_LONGEST_WATCH = 120  # one that is merely busy, as with its own rollout, does not hold the run


def bystanders_of(changed: Sequence[Obj], look: Look) -> Iterator[tuple[Kind, Obj, bool]]:
    """With whether it refers to one of those Services, Secrets, ConfigMaps or accounts."""
    for namespace in sorted({obj.namespace for obj in changed}):
        here = [obj for obj in changed if obj.namespace == namespace]
        # Any workload may call a Service, or log in to one, by settings that ciwait cannot see.
        began = look.scene.deploy.began if look.scene.deploy else 0
        may_be_called = any(
            o.kind in (SERVICE.name, SECRET.name) and (o.created or 0) < int(began) for o in here
        )
        room = _MOST_UNLINKED if may_be_called else 0
        for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, CRON_JOB):
            for workload in look.snapshot.find_if_allowed(Query(kind, namespace)) or ():
                if any(_refers_to(workload, each) for each in here):
                    yield kind, workload, True
                elif kind != CRON_JOB and (room := room - 1) >= 0:
                    yield kind, workload, False


def _refers_to(workload: Obj, changed: Obj) -> bool:
    for template in templates_of(workload):
        if changed.kind == SERVICE.name:
            is_called = names_the_service(settings_text(template.spec), changed.name)
            return is_called or selects(selector_of(changed), template.labels)
        if changed.kind == SERVICE_ACCOUNT.name:
            return template.spec.get("serviceAccountName") == changed.name
        named = ((each.kind.name, each.name) for each in config_references(template.spec))
        return (changed.kind, changed.name) in named
    return False


class Bystander(Objects):
    """It fails only if it was healthy, and the deploy is known to bear on it."""

    is_quiet = True

    def __init__(self, wait: Wait, *, is_linked: bool) -> None:
        super().__init__(wait)
        self._is_linked = is_linked
        self._began_at: float | None = None
        self._last: Assessment | None = None

    def depends_on(self, query: Query) -> bool:
        return False

    def assess(self, look: Look) -> Assessment | None:
        if self._last:
            return self._last
        assessment = super().assess(look)
        if assessment is None or look.snapshot.loading:
            return assessment
        is_first = self._began_at is None
        self._began_at = look.scene.now if self._began_at is None else self._began_at
        if not assessment.findings or (is_first and not _was_healthy(assessment.findings[0], look)):
            self._last = DONE
        elif assessment.state != "ready":
            self._last = self._short_of_a_failure(assessment, self._began_at, look)
        return self._last or replace(
            assessment, message="" if assessment.state == "ready" else assessment.message, notes=()
        )

    def _short_of_a_failure(
        self, assessment: Assessment, began_at: float, look: Look
    ) -> Assessment | None:
        due = [fault for _, fault in assessment.faults if fault.due]
        is_linked = self._is_linked or any(fault.is_linked for fault in due)
        is_crashing = any(fault.failures and fault.current for _, fault in assessment.faults)
        if is_linked and (due or is_crashing):
            return None
        moment = min(began_at + _LONGEST_WATCH, look.scene.deadline(self._wait))
        if not due and not look.scene.reached(moment):
            return None
        warnings = tuple(
            f"it was not deployed, and since then it {fault.headline}" for fault in due[:1]
        )
        findings = [replace(finding, faults=()) for finding in assessment.findings]
        return replace(DONE, warnings=warnings, findings=findings)


def _was_healthy(finding: Finding, look: Look) -> bool:
    """And nobody else has deployed it since."""
    deploy, obj = look.scene.deploy, finding.obj
    assert deploy
    is_someone_elses = any(
        w.time >= int(deploy.began) and not is_controller(w) for w in obj.writers
    )
    if is_someone_elses or finding.verdict.state == "failed":
        return False
    if obj.kind == CRON_JOB.name:
        return True
    return bool(finding.pods) and all(was_ready_at(pod, deploy.began) for pod in finding.pods)
