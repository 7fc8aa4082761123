"""When a question is put again, and when that is no use."""

from collections.abc import Iterable
from typing import Any

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.questions import Answer, LogScan, Question
from ciwait.rules.scene import Scene, Stretch

INTERVAL = 1
_ROUNDING = 1e-4  # of a Unix time's fraction
_TO_RENEW = 15  # as long as any other read bears with a refusal
_REJECTED = Stretch()


def is_since(at: float | None, moment: float, scene: Scene) -> bool:
    """`at` is in seconds since the run's start, and `moment` is on the scene's clock."""
    return at is not None and scene.started + at >= moment - _ROUNDING


def ask_again(question: Question[Any], due: float, scene: Scene, *, linger: bool = False) -> None:
    """`due` is in seconds since the run's start."""
    if scene.now >= scene.started + due - _ROUNDING:
        scene.snapshot.ask(question, linger=linger)
    else:  # not `reached`, since no verdict rests on this moment
        scene.wake_at = min(scene.wake_at, scene.started + due)


def rejected_for_good(
    answers: Iterable[Answer | LogScan], wait: Wait, scene: Scene
) -> Assessment | None:
    refused = [answer for answer in answers if answer.credentials_rejected]
    if not refused:
        return None
    latest = max(refused, key=lambda answer: answer.at)
    end = scene.since(_REJECTED, type(latest).__name__) + _TO_RENEW
    if is_since(latest.at, end, scene) or scene.reached(scene.deadline(wait)):
        return Assessment("denied", latest.problem, Cause.CREDENTIALS)
    return None
