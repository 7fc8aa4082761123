"""Argo CD's Application, Argo Rollouts' Rollout and Argo Workflows' CronWorkflow."""

from ciwait.model.assessment import Verdict, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.images import images_of
from ciwait.model.objects import Obj
from ciwait.model.shapes import Json, as_count, as_map, as_maps, as_number, as_text, as_time, dig
from ciwait.rules.custom.fields import detail_of
from ciwait.rules.custom.rule_builders import gave_up, static
from ciwait.rules.custom.signals import NO_STATUS, Known

_WORKLOAD_GENERATION = "rollout.argoproj.io/workload-generation"
_DEEPEST = 20


def judge_application(obj: Obj, known: Known) -> Verdict:
    if not obj.status:
        return NO_STATUS
    operation = as_map(obj.status.get("operationState"))
    if obj.raw.get("operation") or operation.get("phase") in ("Running", "Terminating"):
        return waiting(f"a sync is under way{detail_of(operation)}")
    if known.check_generation and (why := why_stale(obj)):
        return waiting(why, Cause.STALE_STATUS)
    if unhydrated := _unhydrated(obj, known):
        return unhydrated
    if sync_failed(obj):
        ended = as_time(operation.get("finishedAt"))
        return gave_up(f"the sync failed{detail_of(operation)}", ended, known)
    for condition in obj.conditions:
        if condition.type.endswith("Error"):
            return waiting(f"{condition.type}: {condition.message}")
    sync, health = (as_text(dig(obj.status, key, "status")) for key in ("sync", "health"))
    if (sync, health) != ("Synced", "Healthy"):
        text = f"{sync or 'not compared'}, {health or 'health unknown'}{_culprit(obj)}"
        return waiting(text, Cause.PAUSED if health == "Suspended" else None)
    compared = as_time(obj.status.get("reconciledAt"))
    old = compared and known.run_started and compared < known.run_started
    note = "Argo CD last compared it before this run; only `revision` proves a new commit is live"
    return ready("Synced, Healthy", note=note if old and not known.names_revision else "")


def revisions_in(block: object) -> list[str]:
    """An application has one source or several, and a field for each case."""
    several = dig(block, "revisions")
    found = several if isinstance(several, list) and several else [dig(block, "revision")]
    return [text for text in map(as_text, found) if text]


def sources_in(block: Json) -> list[Json]:
    return as_maps(block.get("sources")) or as_maps([block.get("source")])


def sync_failed(obj: Obj) -> bool:
    """Whether the last sync failed, and was a real one of what the application now asks for."""
    operation = as_map(obj.status.get("operationState"))
    asked, result = dig(operation, "operation", "sync"), as_map(operation.get("syncResult"))
    if operation.get("phase") not in ("Failed", "Error") or dig(asked, "dryRun"):
        return False
    tried, wanted = (
        revisions_in(result) or revisions_in(asked),
        revisions_in(obj.status.get("sync")),
    )
    if tried and wanted:
        return tried == wanted and not sources_differ(obj.spec, result)
    return as_text(dig(obj.status, "sync", "status")) != "Synced"


def why_stale(obj: Obj) -> str:
    """An application has no observedGeneration, but its status repeats the spec it compared."""
    if "argocd.argoproj.io/refresh" in obj.annotations:
        return "Argo CD has not yet done the refresh that was asked for"
    if sources_differ(obj.spec, as_map(dig(obj.status, "sync", "comparedTo"))):
        return "Argo CD has not yet compared the new source"
    # Argo CD may add the server that a cluster's name stands for.
    target = as_map(dig(obj.status, "sync", "comparedTo", "destination"))
    wanted = as_map(obj.spec.get("destination"))
    if target and any(value and value != target.get(key) for key, value in wanted.items()):
        return "Argo CD has not yet compared the new destination"
    if "sourceHydrator" in obj.spec and "argocd.argoproj.io/hydrate" in obj.annotations:
        return "Argo CD has not yet done the hydration that was asked for"
    compared = as_time(obj.status.get("reconciledAt"))
    synced = as_time(dig(obj.status, "operationState", "finishedAt"))
    dry_run = dig(obj.status, "operationState", "operation", "sync", "dryRun")
    if compared and synced and compared < synced and not dry_run:
        return "Argo CD has not looked at the application since the sync"
    return ""


def _unhydrated(obj: Obj, known: Known) -> Verdict | None:
    """Until the hydrator has pushed new manifests, the old ones stay synced and healthy."""
    if "sourceHydrator" not in obj.spec:
        return None
    operation = as_map(dig(obj.status, "sourceHydrator", "currentOperation"))
    asked, tried = (_pruned(block.get("sourceHydrator")) for block in (obj.spec, operation))
    if known.check_generation and asked and tried and asked != tried:
        return waiting("Argo CD has not yet hydrated the new source", Cause.STALE_STATUS)
    if operation.get("phase") == "Failed":  # it tries again by itself
        return waiting(f"hydrating the source failed{detail_of(operation)}")
    if operation.get("phase") == "Hydrating":
        return waiting("the source is being hydrated")
    return None


def sources_differ(spec: Json, copy: Json) -> bool:
    ours, theirs = (_pruned(block.get("sources") or block.get("source")) for block in (spec, copy))
    return bool(ours and theirs) and ours != theirs


def _pruned(value: object, depth: int = 0) -> object:
    """Without empty values, which the controller drops from its copy."""
    if depth > _DEEPEST:
        return None
    if isinstance(value, list):
        return [_pruned(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _pruned(item, depth + 1))}
    return value


def _culprit(obj: Obj) -> str:
    for item in as_maps(obj.status.get("resources")):
        health = as_map(item.get("health"))
        ref = f"{as_text(item.get('kind'))}/{as_text(item.get('name'))}"
        if as_text(health.get("status")) not in ("", "Healthy"):
            return f"; {ref} is {health['status']}{detail_of(health)}"
        if item.get("status") == "OutOfSync":
            return f"; {ref} is OutOfSync"
    return ""


def judge_rollout(obj: Obj, known: Known) -> Verdict:
    status = obj.status
    if not status:
        return NO_STATUS
    if known.check_generation and _workload_is_newer(obj, known):
        return waiting("the change to its workloadRef has not been seen yet", Cause.STALE_STATUS)
    progress = obj.condition("Progressing")
    if status.get("abort") is True or (progress and progress.reason == "RolloutAborted"):
        why = as_text(status.get("message")) or (progress.message if progress else "")
        return failed(why or "the rollout was aborted")
    if progress and progress.reason == "ProgressDeadlineExceeded":
        return gave_up(str(progress), progress.updated, known)
    if obj.has("InvalidSpec"):
        # It is also set for a Service or a template that has yet to be created.
        return waiting(str(obj.condition("InvalidSpec")))
    if obj.spec.get("paused") is True or status.get("pauseConditions"):
        return _paused(obj)
    phase = as_text(status.get("phase"))
    if not phase:
        return _judge_without_phase(obj)
    if phase == "Healthy" and known.check_generation and _is_only_restamped(obj, known):
        return waiting("Healthy, but of the revision before the change", Cause.STALE_STATUS)
    return ready(phase) if phase == "Healthy" else waiting(phase + detail_of(status))


def _is_only_restamped(obj: Obj, known: Known) -> bool:
    """When replicas change, the controller first only scales, and keeps the rest of the status."""
    first, status = known.first_seen or obj, obj.status
    has_its_hash = first.status.get("currentPodHash", "") == status.get("currentPodHash")
    wanted = as_count(obj.spec.get("replicas"), 1)
    return as_count(status.get("updatedReplicas")) > wanted or (
        has_its_hash and _images(first) != _images(obj)
    )


def _images(rollout: Obj) -> list[str]:
    return sorted(image for _, image in images_of(rollout))


def _workload_is_newer(obj: Obj, known: Known) -> bool:
    observed = as_number(obj.status.get("workloadObservedGeneration"))
    noted = as_count(obj.annotations.get(_WORKLOAD_GENERATION))
    live = (known.target.generation or 0) if known.target else 0
    return observed is not None and observed < max(noted, live)


def _paused(obj: Obj) -> Verdict:
    """A timed canary step ends by itself; any other pause needs someone to promote it."""
    steps = as_maps(dig(obj.spec, "strategy", "canary", "steps"))
    index = as_count(obj.status.get("currentStepIndex"), -1)
    duration = as_text(dig(steps[index], "pause", "duration")) if 0 <= index < len(steps) else ""
    if duration and obj.spec.get("paused") is not True:
        return waiting(f"pausing for {duration} at step {index + 1} of {len(steps)}")
    if dig(obj.spec, "strategy", "blueGreen", "autoPromotionSeconds"):
        return waiting("pausing before its automatic promotion")
    return waiting("paused until it is promoted", Cause.PAUSED)


def _judge_without_phase(obj: Obj) -> Verdict:
    """Controllers before 1.0 write no phase."""
    status, wanted = obj.status, as_count(obj.spec.get("replicas"), 1)
    current = status.get("currentPodHash")
    stable = (
        status.get("stableRS")
        or dig(status, "canary", "stableRS")
        or dig(status, "blueGreen", "activeSelector")
    )
    done = min(as_count(status.get(key)) for key in ("updatedReplicas", "availableReplicas"))
    if done < wanted:
        return waiting(f"{done}/{wanted} replicas are updated and available")
    if not current or stable != current:
        return waiting("the new revision has not been promoted yet")
    old = as_count(status.get("replicas")) - as_count(status.get("updatedReplicas"))
    if old > 0 and dig(obj.spec, "strategy", "blueGreen") is None:
        return waiting(f"{old} old replicas are still running")
    return ready(f"{done}/{wanted} replicas are updated and available")


def judge_cron_workflow(obj: Obj, known: Known) -> Verdict:
    """Only the next scheduled run clears a SubmissionError, however well the release mends it."""
    error = obj.condition("SubmissionError")
    is_old = known.first_seen and known.first_seen.condition("SubmissionError") == error
    if error and error.true and is_old and not obj.has("SpecError"):
        return ready("exists", warning=f"before this run, {error}")
    return static(obj, known)
