"""OpenShift's own kinds, and the Operator Lifecycle Manager's."""

from ciwait.model.assessment import Verdict, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.shapes import as_count, as_maps, as_text, dig
from ciwait.rules.custom.fields import detail_of
from ciwait.rules.custom.general import pause_signals
from ciwait.rules.custom.rule_builders import counted, gave_up, static
from ciwait.rules.custom.signals import NO_STATUS, Known, held_by


def subscription(obj: Obj, known: Known) -> Verdict:
    status = obj.status
    if not status:
        return NO_STATUS
    installed, newest = as_text(status.get("installedCSV")), as_text(status.get("currentCSV"))
    pending = obj.condition("InstallPlanPending")
    needs_approval = bool(pending and pending.true and pending.reason == "RequiresApproval")
    for item in obj.conditions:
        trouble = item.true and item.type.endswith(("Failed", "Missing", "Unhealthy"))
        if trouble and not _is_harmless(item.type, obj):
            return waiting(str(item))
    if needs_approval and installed and as_text(obj.spec.get("startingCSV")) in ("", installed):
        # Manual approval is how a version is pinned.
        return _once_it_runs(installed, known, note=f"{newest} awaits approval")
    if pending and pending.true:
        return waiting(str(pending), Cause.PAUSED if needs_approval else None)
    if status.get("state") == "AtLatestKnown" and installed and newest in ("", installed):
        return _once_it_runs(installed, known)
    return waiting(f"{newest or 'the operator'} is not installed yet")


def _once_it_runs(installed: str, known: Known, note: str = "") -> Verdict:
    """OLM calls an operator installed as soon as its ClusterServiceVersion exists."""
    if not known.target_readable:
        note = note or f"csv/{installed} was not read, so the operator may not run yet"
    elif not known.target or known.target.status.get("phase") != "Succeeded":
        status = known.target.status if known.target else {}
        phase = as_text(status.get("phase")) or "not there yet"
        return waiting(f"csv/{installed} is {phase}{detail_of(status)}")
    return ready(f"{installed} is installed", note=note)


def _is_harmless(type_: str, obj: Obj) -> bool:
    """A used install plan may be cleared away, and a sick catalog may be someone else's."""
    if type_ == "InstallPlanMissing":
        return obj.status.get("state") == "AtLatestKnown"
    own = [
        item.get("healthy") is True
        for item in as_maps(obj.status.get("catalogHealth"))
        if dig(item, "catalogSourceRef", "name") == obj.spec.get("source")
    ]
    return type_ == "CatalogSourcesUnhealthy" and bool(own) and all(own)


def operator_group(obj: Obj, known: Known) -> Verdict:
    """Both of its conditions are true when something is wrong, which their names do not say."""
    for type_ in ("MultipleOperatorGroup", "OperatorGroupServiceAccount"):
        if obj.has(type_):
            return waiting(str(obj.condition(type_)))
    return static(obj, known)


def deployment_config(obj: Obj, known: Known) -> Verdict:
    if paused := pause_signals(obj):
        return held_by(paused)
    progress = obj.condition("Progressing")
    if progress and progress.false and progress.reason == "ProgressDeadlineExceeded":
        return gave_up(str(progress), progress.updated, known)
    if not progress or progress.reason != "NewReplicationControllerAvailable":
        return waiting(str(progress or "no rollout has begun")) if obj.status else NO_STATUS
    # A test configuration is scaled back to zero once it has rolled out.
    wanted = 0 if obj.spec.get("test") is True else as_count(obj.spec.get("replicas"), 1)
    return counted(as_count(obj.status.get("availableReplicas")), wanted, "replicas available")


def image_stream(obj: Obj, known: Known) -> Verdict:
    """Only tags that point at a registry are imported; builds and pushes fill the rest later."""
    verdict = static(obj, known)
    if verdict.state != "ready":
        return verdict
    histories = {as_text(item.get("tag")): item for item in as_maps(obj.status.get("tags"))}
    for tag in as_maps(obj.spec.get("tags")):
        if dig(tag, "from", "kind") != "DockerImage" or tag.get("reference") is True:
            continue
        name = as_text(tag.get("name"))
        images = as_maps(dig(histories, name, "items"))
        wanted = as_count(tag.get("generation")) if known.check_generation else 0
        if not images or as_count(images[0].get("generation")) < wanted:
            return waiting(f"tag {name} has not been imported yet")
    return verdict
