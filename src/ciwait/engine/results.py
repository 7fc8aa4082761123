"""What the reports are told about one wait."""

from dataclasses import replace

from ciwait.engine.tracker import Tracker
from ciwait.expr.time_limit import TooSlow
from ciwait.model.records import Diagnosis, WaitResult
from ciwait.rules.app_checks.values import values_seen
from ciwait.rules.diagnosis.roles import roles_for


def wait_result(tracker: Tracker, now: float) -> WaitResult:
    wait, query, life = tracker.wait, tracker.goal.query, tracker.life
    return WaitResult(
        name=wait.name,
        status=life.status,
        message=tracker.outlook.message,
        kind=query.kind.name if query else wait.resource.kind,
        object_name=wait.resource.name,
        namespace=(query.namespace or None) if query else wait.namespace,
        context=tracker.cluster.context or None,
        location=wait.location,
        blocking=wait.blocking,
        started=life.began_at,
        ended=now if life.is_open else life.ended_at,
        diagnoses=_diagnoses_with_roles(tracker),
        warnings=tuple(tracker.warnings),
        notes=tracker.assessment.notes if tracker.assessment else (),
        evidence=tracker.evidence,
        timeline=tuple(tracker.timeline),
        values=_values(tracker),
    )


def _values(tracker: Tracker) -> tuple[object, ...]:
    wait, query, assessment = tracker.wait, tracker.goal.query, tracker.assessment
    if assessment is None or not (wait.checks or assessment.http_values):
        return ()
    try:
        return values_seen(assessment, wait, query.kind if query else None)
    except TooSlow:  # the reports are due
        return ()


def _diagnoses_with_roles(tracker: Tracker) -> tuple[Diagnosis, ...]:
    """The role is for the whole run, so that applying one of them is enough."""
    if not tracker.was_denied or not tracker.diagnoses:
        return tracker.diagnoses
    first, *others = tracker.diagnoses
    details = (*first.details[:-1], *roles_for(tracker.cluster.denied), *first.details[-1:])
    return (replace(first, details=details), *others)
