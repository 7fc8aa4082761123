"""KEDA's ScaledObject and ScaledJob, which annotations pause."""

from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_number
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules.custom.known_facts import Known
from ciwait.rules.custom.rule_builders import conditions

_PREFIX = "autoscaling.keda.sh/"
_OFF = ("false", "f", "0")  # KEDA takes any other value, even a misspelt one, to mean a pause


def judge_scaler(obj: Obj, known: Known) -> Verdict:
    pinned = obj.annotations.get(f"{_PREFIX}paused-replicas")
    if obj.status and (pinned is not None or _is_on(obj, "paused")):
        return _judge_paused(obj, as_number(pinned), known)
    if obj.has("Paused") and (_is_on(obj, "paused-scale-in") or _is_on(obj, "paused-scale-out")):
        verdict = conditions("Ready", unless=["Fallback"])(obj, known)
        warning = "its scaling is paused in one direction"
        return ready(verdict.message, warning=warning) if verdict.state == "ready" else verdict
    # With no annotation left, `Paused` means that KEDA has yet to resume.
    return conditions("Ready", unless=["Paused", "Fallback"])(obj, known)


def _is_on(obj: Obj, annotation: str) -> bool:
    return obj.annotations.get(_PREFIX + annotation, "false").lower() not in _OFF


def _judge_paused(obj: Obj, pinned: int | None, known: Known) -> Verdict:
    """KEDA stops checking its triggers, so `Ready` may stay Unknown and `Fallback` true."""
    if (readiness := obj.condition("Ready")) and readiness.false:
        return waiting(str(readiness))
    # Older versions have only the count, and no condition.
    paused, count = obj.condition("Paused"), as_number(obj.status.get("pausedReplicaCount"))
    behind = (paused and not paused.true) or (None not in (pinned, count) and pinned != count)
    if behind and known.check_generation:
        return waiting("KEDA has not yet made the pause that was asked for", Cause.STALE_STATUS)
    return ready("paused, as asked", warning="it is paused, so KEDA does not scale it")
