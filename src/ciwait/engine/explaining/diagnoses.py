"""Completes the diagnosis of a wait that has ended badly."""

from dataclasses import replace
from functools import partial

from ciwait.engine.explaining.evidence import MOST_WAITS, evidence_of
from ciwait.engine.explaining.faults import FaultWarnings
from ciwait.engine.explaining.side_reads import NoLookups, SideReads, SideView
from ciwait.engine.goals.goal import Look
from ciwait.engine.tracker import Tracker
from ciwait.model.assessment import Fault, Finding, deaths
from ciwait.model.causes import Cause
from ciwait.model.kinds import EVENT
from ciwait.model.records import Detail, Diagnosis
from ciwait.rules.diagnosis.case import Case, kubectl
from ciwait.rules.diagnosis.diagnose import diagnose

# Evidence that takes longer than this is said to be missing.
_PATIENCE, _LOG_PATIENCE = 2, 4.5


class Explainer:
    def __init__(self, logs: FaultWarnings, *, saves_evidence: bool) -> None:
        self._logs, self._saves_evidence = logs, saves_evidence
        self._reads, self._evidence_reads = SideReads(), SideReads()
        self._saved: set[Tracker] = set()

    def explain(self, tracker: Tracker, look: Look) -> bool:
        """Gives the wait its diagnoses. False while it is worth waiting for more."""
        lookups = SideView(self._reads, tracker, look.snapshot)
        if not tracker.diagnoses:
            tracker.diagnoses = _diagnoses(tracker, look, self._logs, lookups)
        return self._save_evidence(tracker, look) and bool(tracker.diagnoses)

    def _save_evidence(self, tracker: Tracker, look: Look) -> bool:
        has_room = tracker in self._saved or len(self._saved) < MOST_WAITS
        if not (self._saves_evidence and has_room and tracker.assessment):
            return True
        self._saved.add(tracker)
        view = SideView(self._evidence_reads, tracker, look.snapshot)
        tracker.evidence = evidence_of(tracker.assessment.findings, _faults(tracker), view)
        return not view.loading or look.now - tracker.life.ended_at >= _PATIENCE


def _diagnoses(
    tracker: Tracker, look: Look, logs: FaultWarnings, lookups: SideView
) -> tuple[Diagnosis, ...]:
    """Empty while more is on its way."""
    assessment, ending, query = tracker.assessment, tracker.life.ending, tracker.goal.query
    assert ending is not None
    if assessment is None or query is None:
        return (_without_objects(tracker),)
    faults, awaited = _faults(tracker), tracker.outlook.put_off_for
    case_with = partial(Case, tracker.wait, query, tracker.cluster.context, assessment, faults)
    if ending.status == "error":
        known = case_with(logs.excerpts(tracker), NoLookups())
        return (_without_objects(tracker), *_last_seen(known, look))
    logs_are_in = logs.complete(tracker, faults, look.now)
    case = case_with(
        logs.excerpts(tracker),
        lookups,
        ending.how,
        ending.cause,
        f"for {awaited}, in case that was what it needed" if awaited else "",
        logs.first_excerpts(tracker),
    )
    diagnoses = diagnose(case, look.scene)
    waited = look.now - tracker.life.ended_at
    if ((look.snapshot.loading or lookups.loading) and waited < _PATIENCE) or (
        not logs_are_in and waited < _LOG_PATIENCE
    ):
        return ()
    for denied in look.snapshot.denied:
        if denied.kind == EVENT:  # near misses are a courtesy, and not worth a wider role
            tracker.deny(denied)
    return diagnoses


def _last_seen(case: Case, look: Look) -> list[Diagnosis]:
    """What was wrong before the cluster stopped answering, from what had been read by then."""
    if not any(fault.current and not fault.quiet for _, fault in case.faults):
        return []
    return [
        replace(each, headline=f"when last seen, {each.headline}")
        for each in diagnose(case, look.scene)
    ]


def _faults(tracker: Tracker) -> list[tuple[Finding, Fault]]:
    assessment = tracker.assessment
    assert assessment is not None
    faults = assessment.faults
    if deaths(faults) or assessment.cause not in (Cause.JOB_FAILED, Cause.RESULT_UNKNOWN):
        return faults
    # A failed Job's last pod is deleted with it.
    return deaths(tracker.latest.last_faults) or faults or list(tracker.latest.last_faults)


def _without_objects(tracker: Tracker) -> Diagnosis:
    assessment, ending, cluster = tracker.assessment, tracker.life.ending, tracker.cluster
    assert ending is not None
    details = [Detail("wait", str(tracker.wait.location))] if tracker.wait.location else []
    cause = ending.cause or (assessment and assessment.cause) or Cause.NOT_READY
    has_own_words = tracker.goal.advice or (
        ending.status == "failed" and tracker.goal.only_adds_waits
    )
    if has_own_words and cause not in (Cause.CLUSTER_UNREACHABLE, Cause.CREDENTIALS):
        how = ending.how or ("failed" if ending.status == "failed" else "was not checked")
        headline = f"{tracker.wait.name} {how}: {tracker.outlook.message}"
        return Diagnosis(cause, headline, (*details, *tracker.goal.advice))
    if ending.status != "error":
        headline = f"{tracker.wait.name} {ending.how}: {tracker.outlook.message}"
        exchange = assessment.exchange if assessment else ()
        details += exchange or [kubectl(cluster.context, "", "api-resources")]
        return Diagnosis(cause, headline, tuple(details))
    headline = f"{tracker.wait.name} was not checked: {tracker.outlook.message}"
    if cause == Cause.EXPRESSION_TOO_SLOW:
        return Diagnosis(cause, headline, tuple(details))
    details.append(Detail("server", cluster.api.server))
    if tracker.outlook.output:
        details.append(Detail("output", "with the error", tuple(tracker.outlook.output)))
    if cause == Cause.CLUSTER_UNREACHABLE and assessment:
        details.append(Detail("last seen", assessment.message))
    if cause == Cause.FORBIDDEN:
        namespace = tracker.goal.query.namespace if tracker.goal.query else ""
        details.append(kubectl(cluster.context, namespace, "auth", "can-i", "--list"))
    else:
        details.append(kubectl(cluster.context, "", "get", "--raw", "/readyz"))
    return Diagnosis(cause, headline, tuple(details))
