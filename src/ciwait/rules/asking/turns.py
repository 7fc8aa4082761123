"""When a question is put again."""

from typing import Any

from ciwait.model.questions import Question
from ciwait.rules.scene import Scene

INTERVAL = 1
_ROUNDING = 1e-4  # of a Unix time's fraction


def is_since(at: float | None, moment: float, scene: Scene) -> bool:
    """`at` is in seconds since the run's start, and `moment` is on the scene's clock."""
    return at is not None and scene.started + at >= moment - _ROUNDING


def ask_again(question: Question[Any], due: float, scene: Scene, *, linger: bool = False) -> None:
    """`due` is in seconds since the run's start."""
    if scene.now >= scene.started + due - _ROUNDING:
        scene.snapshot.ask(question, linger=linger)
    else:  # not `reached`, since no verdict rests on this moment
        scene.wake_at = min(scene.wake_at, scene.started + due)
