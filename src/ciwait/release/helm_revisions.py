"""What Helm's records say about the revision that is gated."""

from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.text import some
from ciwait.release.helm_record import HelmRevision, HookPhase, RevisionStatus

_GONE = (RevisionStatus.UNINSTALLING, RevisionStatus.UNINSTALLED)


def revision_to_gate(newest: HelmRevision, wanted: int | None, followed: int | None) -> int:
    """`followed` is the last answer. A later fix takes its place, and a rollback does not."""
    if wanted:
        return wanted
    is_undone = followed and newest.rollback_to and newest.number > followed
    return followed if followed and is_undone else newest.number


def assess_revision(gated: HelmRevision, newest: HelmRevision, *, insisted: bool) -> Assessment:
    name = f"revision {gated.number}"
    if gated.status is RevisionStatus.FAILED:
        hooks = [hook.ref for hook in gated.hooks if hook.phase is HookPhase.FAILED]
        in_hook = f", in hook {some(hooks)}" if hooks else ""
        return Assessment(
            "failed", f"Helm recorded {name} as failed{in_hook}", Cause.RELEASE_FAILED
        )
    if gated.status in _GONE:
        return Assessment("failed", f"{name} is {gated.status}", Cause.RELEASE_FAILED)
    if gated.number != newest.number:
        return replaced(gated.number, newest)
    if gated.status is not RevisionStatus.DEPLOYED:
        return Assessment("waiting", f"{name} is {gated.status}", Cause.RELEASE_PENDING)
    if gated.rollback_to and not insisted:
        warning = f"{name} is a rollback to {gated.rollback_to}; `revision` insists on your own"
        return Assessment("ready", f"{name} is deployed", warnings=(warning,))
    return Assessment("ready", f"{name} is deployed")


def replaced(number: int, newest: HelmRevision) -> Assessment:
    message = f"revision {number} was replaced by revision {newest.number}"
    if newest.rollback_to:
        return Assessment(
            "failed", f"{message}, a rollback to {newest.rollback_to}", Cause.ROLLED_BACK
        )
    return Assessment("failed", message, Cause.RELEASE_FAILED)


def has_applied_its_objects(revision: HelmRevision) -> bool:
    """Otherwise what is there may be the previous revision's, and says nothing about this one."""
    if revision.status is RevisionStatus.FAILED:
        return all(hook.phase is HookPhase.SUCCEEDED for hook in revision.hooks)
    return revision.status is RevisionStatus.DEPLOYED
