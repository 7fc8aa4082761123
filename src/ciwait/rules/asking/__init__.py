"""Asking the app itself: `http`, `log-line` and `fail-on: log-line`."""

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.rules.asking.http import with_answers
from ciwait.rules.asking.log_lines import with_log_lines
from ciwait.rules.scene import Scene


def ask_the_app(assessment: Assessment, wait: Wait, scene: Scene) -> Assessment:
    assessment = with_log_lines(assessment, scene)
    if wait.http and assessment.state == "ready":
        assessment = with_answers(assessment, wait, scene)
    return assessment


def is_not_listening_yet(assessment: Assessment | None) -> bool:
    """Its pods are Ready, for want of a probe, but its app is still starting."""
    if assessment is None or assessment.cause != Cause.HTTP_NO_ANSWER:
        return False
    return any(finding.pods for finding in assessment.findings)
