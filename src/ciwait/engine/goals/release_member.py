"""The wait for one member of a release, which the command may delete again."""

from collections.abc import Callable
from dataclasses import replace

from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.objects import Objects
from ciwait.model.assessment import DELETED, Assessment, deaths, merge
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.release.members import Member
from ciwait.rules.kinds.record import is_helm_hook
from ciwait.rules.objects.custom_resource import has_a_rule

_LATE_NEWS = 1
_TO_BE_UNDERSTOOD = 30
_UNEXPLAINED = (Cause.NO_STATUS, Cause.STATUS_UNKNOWN)


class ReleaseMember(Objects):
    def __init__(
        self, wait: Wait, obj: Obj, member: Member, deploy: Deploy, is_deleted: Callable[[], bool]
    ) -> None:
        super().__init__(wait)
        self.may_interrupt = member.is_recorded
        self._member, self._deploy, self._is_deleted = member, deploy, is_deleted
        self._is_hook, self._was_seen = is_helm_hook(obj), bool(obj.uid)
        self._at_fault: Assessment | None = None  # the last one with faults, while it was there

    def assess(self, look: Look) -> Assessment | None:
        assessment = super().assess(look)
        if assessment is None or look.snapshot.loading:
            return assessment
        deploy = self._deploy
        is_excused = self._is_deleted() and not deploy.is_under_way and not deploy.has_failed
        if is_excused and assessment.state != "ready":
            return Assessment("skipped", DELETED)
        is_gone = assessment.cause == Cause.NOT_FOUND and self._was_seen
        if is_gone or assessment.cause == Cause.RESULT_UNKNOWN:
            return self._once_gone(assessment, look.now)
        has_died = self._at_fault and deaths(self._at_fault.faults)
        if assessment.state == "ready":
            self._at_fault = None
        elif deaths(assessment.faults) or (assessment.faults and not has_died):
            self._at_fault = assessment
        return self._unless_never_understood(assessment, look)

    def _once_gone(self, gone: Assessment, now: float) -> Assessment:
        """Helm deletes hooks, and uninstalls a first release that fails."""
        deploy = self._deploy
        if self._at_fault and deploy.has_failed:
            fault = merge(fault for _, fault in self._at_fault.faults)[0][0]
            message = f"{fault.summary}, and the command then deleted it"
            return Assessment("failed", message, fault.cause, findings=self._at_fault.findings)
        if self._is_hook and not (self._at_fault and deploy.is_under_way):
            return Assessment("skipped", "deleted by Helm, whose exit status covers it")
        if gone.state == "failed":
            return gone
        if deploy.is_under_way:
            return Assessment("absent", "deleted, and may be created again", Cause.NOT_FOUND)
        by_the_command = now < deploy.ended_at + _LATE_NEWS and not self._member.is_recorded
        if by_the_command and not self._at_fault:
            warning = "not checked: it was deleted while the command ran"
            return Assessment("skipped", "gone", warnings=(warning,))
        return replace(gone, cause=Cause.RESULT_UNKNOWN)

    def _unless_never_understood(self, assessment: Assessment, look: Look) -> Assessment:
        """Nobody asked for it by name, so a status that tells nothing must not hold the run."""
        scene, wait = look.scene, assessment.wait or self._wait
        if assessment.cause not in _UNEXPLAINED or not wait.from_manifest or wait.checks:
            return assessment
        finding = assessment.findings[0]
        is_starting = any(not (pod.ready or pod.finished) for pod in finding.pods)
        if has_a_rule(finding.obj, scene) or is_starting or self._deploy.is_under_way:
            return assessment
        moment = scene.started + max(self._member.at, 0) + _TO_BE_UNDERSTOOD
        if not scene.reached(min(moment, scene.deadline(wait))):
            return assessment
        warning = f"not verified: {assessment.message}"
        return Assessment("skipped", "not verified", warnings=(warning,))
