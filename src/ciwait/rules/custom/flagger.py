"""Flagger's Canary.

A release changes the target workload, not the Canary, and Flagger only looks at the target once
per analysis interval. Until it has, the phase is the previous release's.
"""

from ciwait.expr.duration import format_duration, parse_duration
from ciwait.model.assessment import Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.errors import BadValue
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_text, dig
from ciwait.rules.custom.general import pause_signals
from ciwait.rules.custom.signals import NO_STATUS, Known, held_by

_RESULTS = ("Initialized", "Succeeded", "Failed")
# Flagger finishes these before it looks for a newer revision.
_PAST_ANALYSIS = ("Promoting", "Finalising")
_DEFAULT_INTERVAL = 60
_SHORTEST_INTERVAL = 10
# Time for one of Flagger's turns to do its API calls and write the status.
_MARGIN = 10


def judge_canary(obj: Obj, known: Known) -> Verdict:
    if paused := pause_signals(obj):
        return held_by(paused)
    phase = _phase(obj)
    if not phase:
        return NO_STATUS
    if phase not in _RESULTS:
        weight, failures = (
            as_count(obj.status.get(key)) for key in ("canaryWeight", "failedChecks")
        )
        return waiting(f"{phase}: weight {weight}%, {failures} failed checks")
    noticed_by = _noticed_by(obj, known)
    if noticed_by is None:
        promoted = obj.condition("Promoted")
        why = promoted.message if promoted and promoted.message else "the analysis failed"
        return failed(f"Failed: {why}") if phase == "Failed" else ready(phase)
    if settles_at(obj, known) is not None:
        looks = f"Flagger looks for a new revision every {format_duration(_interval(obj))}"
        return waiting(
            f"{phase} may be left from the previous release; {looks}", Cause.STALE_STATUS
        )
    return _judge_unchanged(obj, known)


def settles_at(obj: Obj, known: Known) -> float | None:
    moment = _noticed_by(obj, known)
    return moment if moment is not None and known.now is not None and known.now < moment else None


def _judge_unchanged(obj: Obj, known: Known) -> Verdict:
    """Flagger has had a turn since the change, and started no analysis."""
    phase = _phase(obj)
    if phase == "Failed":
        if _is_reverted(obj, known.first_seen):
            warning = "the last analysis failed, and the target is back at the promoted revision"
            return ready("the promoted revision is serving", warning=warning)
        return waiting("an earlier analysis failed, and Flagger has found no new revision since")
    rollout = known.target.condition("Progressing") if known.target else None
    changed, decided = rollout.updated if rollout else None, _decided_at(obj)
    if known.target and changed and decided and changed > decided + _MARGIN:
        text = f"{known.target.ref} changed after {phase}, and Flagger has not begun to analyse it"
        return waiting(text, Cause.STALE_STATUS)
    return ready(phase, note="Flagger found no new revision to analyse")


def _noticed_by(obj: Obj, known: Known) -> float | None:
    """When Flagger will have seen this release; None if the phase can be taken as it stands."""
    if known.run_started is None or not known.check_generation or _phase(obj) not in _RESULTS:
        return None
    first, decided = known.first_seen or obj, _decided_at(obj) or 0
    new_spec, turn = _applied(first) != _applied(obj), _interval(obj) + _MARGIN
    changed = max(known.run_started, known.changed_by)
    if _phase(first) in _PAST_ANALYSIS:
        return None if new_spec else max(changed, decided) + turn
    moved = (_phase(first), _decided_at(first) or 0) != (_phase(obj), decided)
    # A Failed canary's hash follows the target even when no analysis starts.
    return None if moved or (new_spec and _phase(obj) != "Failed") else changed + turn


def _is_reverted(obj: Obj, first: Obj | None) -> bool:
    """A failed change of a tracked ConfigMap or Secret leaves the two hashes equal too."""
    if not _applied(obj) or _applied(obj) != obj.status.get("lastPromotedSpec"):
        return False
    return not obj.status.get("trackedConfigs") or _applied(first or obj) != _applied(obj)


def _decided_at(obj: Obj) -> float | None:
    """Not status.lastTransitionTime, which a Failed canary renews on every turn."""
    promoted = obj.condition("Promoted")
    return promoted.updated if promoted else None


def _interval(obj: Obj) -> float:
    text = dig(obj.spec, "analysis", "interval") or dig(obj.spec, "canaryAnalysis", "interval")
    try:
        return max(parse_duration(as_text(text)), _SHORTEST_INTERVAL)
    except BadValue:
        return _DEFAULT_INTERVAL


def _phase(obj: Obj) -> str:
    return as_text(obj.status.get("phase"))


def _applied(obj: Obj) -> str:
    return as_text(obj.status.get("lastAppliedSpec"))
