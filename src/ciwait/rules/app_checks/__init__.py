"""Asking the app itself: `http`, `log-line` and `fail-on: log-line`."""

from ciwait.model.assessment import Assessment
from ciwait.model.plan import Wait
from ciwait.rules.app_checks.http import with_answers
from ciwait.rules.app_checks.log_lines import with_log_lines
from ciwait.rules.scene import Scene


def ask_the_app(assessment: Assessment, wait: Wait, scene: Scene) -> Assessment:
    assessment = with_log_lines(assessment, wait, scene)
    if wait.http and assessment.state == "ready":
        assessment = with_answers(assessment, wait, scene)
    return assessment
