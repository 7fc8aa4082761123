"""Completes the diagnosis of a wait that has ended badly."""

from ciwait.engine.evidence import Evidence
from ciwait.engine.judge import Judge
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import Fault, Finding, deaths
from ciwait.model.causes import Cause
from ciwait.model.kinds import EVENT
from ciwait.model.records import Detail, Diagnosis
from ciwait.rules.diagnosis.diagnose import Case, diagnose, kubectl

# Evidence that takes longer than this is said to be missing.
_PATIENCE, _LOG_PATIENCE = 2, 4.5


def explain(tracker: Tracker, judge: Judge, evidence: Evidence, now: float) -> bool:
    """False while it is worth waiting for more evidence."""
    assessment, ending = tracker.assessment, tracker.ending
    assert ending is not None
    if ending.status == "error" or assessment is None or tracker.query is None:
        diagnoses: tuple[Diagnosis, ...] = (_without_objects(tracker),)
    else:
        faults = _faults(tracker)
        logs_are_in = evidence.complete(tracker, faults, now)
        view, scene = judge.scene(tracker, now)
        case = Case(
            tracker.wait,
            tracker.query,
            tracker.cluster.context,
            assessment,
            faults,
            evidence.excerpts(tracker),
            ending.how,
            ending.cause,
            tracker.put_off_for,
        )
        diagnoses = diagnose(case, scene)
        waited = now - tracker.ended_at
        if (view.loading and waited < _PATIENCE) or (not logs_are_in and waited < _LOG_PATIENCE):
            return False
        for query in view.denied:
            if query.kind == EVENT:  # near misses are a courtesy, and not worth a wider role
                tracker.deny(query)
    tracker.diagnoses = diagnoses
    return True


def _faults(tracker: Tracker) -> list[tuple[Finding, Fault]]:
    assessment = tracker.assessment
    assert assessment is not None
    faults = assessment.faults
    if deaths(faults) or assessment.cause not in (Cause.JOB_FAILED, Cause.RESULT_UNKNOWN):
        return faults
    # A failed Job's last pod is deleted with it.
    return deaths(tracker.last_faults) or faults or list(tracker.last_faults)


def _without_objects(tracker: Tracker) -> Diagnosis:
    assessment, ending, cluster = tracker.assessment, tracker.ending, tracker.cluster
    assert ending is not None
    details = [Detail("wait", str(tracker.wait.location))] if tracker.wait.location else []
    cause = ending.cause or (assessment and assessment.cause) or Cause.NOT_READY
    if ending.status != "error":
        headline = f"{tracker.wait.name} {ending.how}: {tracker.message}"
        details.append(kubectl(cluster.context, "", "api-resources"))
        return Diagnosis(cause, headline, tuple(details))
    details.append(Detail("server", cluster.client.transport.server))
    if tracker.said_with_it:
        details.append(Detail("output", "with the error", tuple(tracker.said_with_it)))
    if cause == Cause.CLUSTER_UNREACHABLE and assessment:
        details.append(Detail("last seen", assessment.message))
    if cause == Cause.FORBIDDEN:
        namespace = tracker.query.namespace if tracker.query else ""
        details.append(kubectl(cluster.context, namespace, "auth", "can-i", "--list"))
    else:
        details.append(kubectl(cluster.context, "", "get", "--raw", "/readyz"))
    return Diagnosis(
        cause, f"{tracker.wait.name} was not checked: {tracker.message}", tuple(details)
    )
