"""An object that the command of `ciwait run` changed, and may also delete again."""

from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.objects import Objects
from ciwait.model.assessment import Assessment, deaths, merge
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait

_LATE_NEWS = 1


class ChangedObject(Objects):
    def __init__(self, wait: Wait, deploy: Deploy, *, is_hook: bool) -> None:
        super().__init__(wait)
        self._deploy, self._is_hook = deploy, is_hook
        self._at_fault: Assessment | None = None  # the last one with faults, while it was there

    def assess(self, look: Look) -> Assessment | None:
        assessment = super().assess(look)
        if assessment is None or look.snapshot.loading:
            return assessment
        if assessment.cause == Cause.RESULT_UNKNOWN:
            return self._once_deleted(assessment, look.now)
        has_died = self._at_fault and deaths(self._at_fault.faults)
        if assessment.state == "ready":
            self._at_fault = None
        elif deaths(assessment.faults) or (assessment.faults and not has_died):
            self._at_fault = assessment
        return assessment

    def _once_deleted(self, unknown: Assessment, now: float) -> Assessment:
        """Helm deletes hooks, and uninstalls a first release that fails."""
        if self._at_fault and self._deploy.has_failed:
            fault = merge(fault for _, fault in self._at_fault.faults)[0][0]
            message = f"{fault.summary}, and the command then deleted it"
            return Assessment("failed", message, fault.cause, findings=self._at_fault.findings)
        if self._at_fault and self._deploy.is_under_way:
            return Assessment("absent", "deleted while it was at fault", Cause.NOT_FOUND)
        if self._is_hook:
            return Assessment("skipped", "deleted by Helm, whose exit status covers it")
        by_the_command = now < self._deploy.ended_at + _LATE_NEWS
        if by_the_command and unknown.state == "absent" and not self._at_fault:
            warning = "not checked: it was deleted while the command ran"
            return Assessment("skipped", "gone", warnings=(warning,))
        return unknown
