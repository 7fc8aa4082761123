"""Each question is a new request, so none is answered once a token has expired for good."""

from collections.abc import Iterable

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.model.questions import Answer, LogScan
from ciwait.rules.asking.turns import is_since
from ciwait.rules.memory import Stretch
from ciwait.rules.scene import Scene

_TO_RENEW = 15  # as long as any other read bears with a refusal
_SHUT_OUT = Stretch()


def shut_out_for_good(
    answers: Iterable[Answer | LogScan], wait: Wait, scene: Scene
) -> Assessment | None:
    refused = [answer for answer in answers if answer.shut_out]
    if not refused:
        return None
    latest = max(refused, key=lambda answer: answer.at)
    end = scene.since(_SHUT_OUT, type(latest).__name__) + _TO_RENEW
    if is_since(latest.at, end, scene) or scene.reached(scene.deadline(wait)):
        return Assessment("denied", latest.problem, Cause.CREDENTIALS)
    return None
