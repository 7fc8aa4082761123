"""A sync's hooks. One that fails is shown at once, but ends the wait only with the sync."""

from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Finding, Verdict, excused, failed, waiting
from ciwait.model.causes import Cause
from ciwait.model.plan import Wait
from ciwait.rules.gitops.listing import Hook, Listing
from ciwait.rules.scene import Scene


class _Failures(NamedTuple):
    """A retry or a delete policy removes a failed hook, so its evidence is kept."""

    latest: Finding
    uids: frozenset[str]


class JudgedHook(NamedTuple):
    finding: Finding | None
    failure: Verdict | None  # what it means for the deployer's wait, if it has failed


def judge_hook(
    hook: Hook, live: Finding | None, listing: Listing, wait: Wait, scene: Scene
) -> JudgedHook:
    """`live` is by the ordinary rules, and None if the hook is not there."""
    key = (hook.entry, listing.began)
    failures = scene.recall(_Failures, key)
    if live and any(fault.failures for fault in live.faults):
        failures = _Failures(live, (failures.uids if failures else frozenset()) | {live.obj.uid})
        scene.remember(failures, key)
    has_failed = live is not None and live.verdict.state == "failed"
    if not hook.failure and not has_failed:
        return JudgedHook(live, None)
    why = hook.failure or (live.verdict.message if live else "")
    message = f"{hook.title} failed: {why}"
    evidence = failures.latest if failures else live if has_failed else None
    if evidence:  # this verdict alone decides when the wait ends
        evidence = replace(evidence, verdict=waiting(why), faults=excused(evidence.faults))
    if listing.may_retry and not _is_too_often(len(failures.uids) if failures else 1, wait):
        retrying = f"{message}; the sync is not over, and may try it again"
        return JudgedHook(
            evidence, Verdict("waiting", retrying, warnings=(f"{hook.title} failed",))
        )
    cause = Cause.JOB_FAILED if hook.entry.kind == "Job" else Cause.RESOURCE_FAILED
    return JudgedHook(evidence, failed(message, cause))


def _is_too_often(failures: int, wait: Wait) -> bool:
    if wait.failures_allowed is None:
        return wait.fail_mode == "immediate"
    return failures > wait.failures_allowed and wait.fail_mode != "ignore"
