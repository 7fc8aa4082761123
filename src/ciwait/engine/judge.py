"""Puts one wait to its goal, and keeps the answer if all that it needed had been read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import inf

from ciwait.cache.snapshot import ClusterSnapshot
from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.goal import AddWait, Look, refusal
from ciwait.engine.goals.objects import KIND_RETRY
from ciwait.engine.goals.release import Release
from ciwait.engine.other_waits import Rollouts
from ciwait.engine.progress import ProgressLog
from ciwait.engine.tracker import Tracker
from ciwait.expr.time_limit import TooSlow
from ciwait.masking.values import secrets_among
from ciwait.model.assessment import Assessment, Finding, deaths
from ciwait.model.causes import Cause
from ciwait.model.errors import (
    ApiError,
    CredentialsError,
    InputError,
    Problem,
    rejects_credentials,
    status_of,
)
from ciwait.model.kinds import POD
from ciwait.model.objects import containers_of
from ciwait.model.plan import Plan, SecretValues
from ciwait.model.pods import Pod, is_workload
from ciwait.model.shapes import as_map, as_maps, as_text, dig
from ciwait.rules.diagnosis.roles import denial
from ciwait.rules.diagnosis.template_diff import words_of
from ciwait.rules.scene import RunFacts, Scene


class Judge:
    def __init__(
        self,
        plan: Plan,
        progress: ProgressLog,
        rollouts: Rollouts,
        deploy: Deploy,
        release: Release | None,
        add_wait: AddWait,
        hide: Callable[[SecretValues], None],
        *,
        saves_evidence: bool,
    ) -> None:
        self._release, self._saves_evidence = release, saves_evidence
        self._plan, self._progress, self._add_wait = plan, progress, add_wait
        self._rollouts, self._deploy, self._hide = rollouts, deploy, hide

    def look(self, tracker: Tracker, now: float) -> Look:
        snapshot = ClusterSnapshot(tracker.cluster, tracker, now)
        started, latest = tracker.server_time(0), tracker.latest
        done_at = self._rollouts.done_at
        run = RunFacts(
            started,
            self._plan.rules,
            rolled_out_at=None if done_at is None else started + done_at,
            excused=self._rollouts.excused,
            deploy=self._release.facts(tracker.cluster, started) if self._release else None,
            deadline_after=self._deploy.deadline,
        )
        return Look(
            tracker.cluster,
            tracker,
            snapshot,
            Scene(snapshot, started + now, run, latest.memory),
            now,
            latest.presence.has_appeared,
            partial(self._warn, tracker),
            self._add_wait,
            self._hide,
        )

    def judge(self, tracker: Tracker, now: float) -> None:
        look, latest = self.look(tracker, now), tracker.latest
        snapshot, scene = look.snapshot, look.scene
        try:
            assessment = tracker.goal.assess(look)
        except TooSlow as error:
            assessment = Assessment("denied", str(error), Cause.EXPRESSION_TOO_SLOW)
        if assessment and not snapshot.loading and self._may_be_quoted(assessment):
            _hide_secrets(assessment.findings, look)
        latest.subscriptions = snapshot.subscriptions
        latest.loading = snapshot.loading or assessment is None
        if latest.loading or assessment is None:
            return
        assessment = _with_refusals(tracker, assessment, look)
        timer = scene.timer - scene.started
        if assessment.state == "waiting":
            latest.timer = -inf
        if timer > latest.at:
            latest.timer = timer
        latest.assessment, latest.memory, latest.at = assessment, scene.memory(), now
        latest.shipped = assessment.shipped or latest.shipped
        latest.awaits_rollout = scene.awaits_rollout
        latest.wait = assessment.wait or latest.wait
        latest.presence = latest.presence.after(assessment, now)
        latest.wake_at = scene.wake_at - scene.started
        if snapshot.awaits_schema or assessment.cause == Cause.KIND_NOT_FOUND:
            latest.wake_at = min(latest.wake_at, now + KIND_RETRY)
        faults = assessment.faults
        if faults and (deaths(faults) or not deaths(latest.last_faults)):
            latest.last_faults = faults

    def _may_be_quoted(self, assessment: Assessment) -> bool:
        """A rollout that goes well quotes nothing, so it needs no Secret to be read."""
        waits = (finding.wait for finding in assessment.findings)
        return (
            bool(assessment.faults or assessment.warnings or assessment.exchange)
            or assessment.cause == Cause.NEW_ERRORS
            or (assessment.state != "ready" and self._saves_evidence)
            or assessment.state == "failed"
            or any(w.http or w.log_line or w.events or w.logs.mode == "follow" for w in waits)
        )

    def _warn(self, tracker: Tracker, warning: str) -> None:
        if warning not in self._plan.warnings:
            self._progress.warn(tracker, warning)


def _hide_secrets(findings: Sequence[Finding], look: Look) -> None:
    """A Secret is read again after each start, since the container may have got a newer value."""
    latest_start: dict[tuple[str, str], float] = {}
    for finding in findings:
        template = as_map(dig(finding.obj.spec, "template", "spec"))
        for container in containers_of(template):
            env = {
                as_text(v.get("name")): as_text(v.get("value"))
                for v in as_maps(container.get("env"))
            }
            words = (*words_of(container.get("command")), *words_of(container.get("args")))
            look.hide(secrets_among(words, env))
        for pod in (*finding.pods, *(f.obj for f in finding.faults if isinstance(f.obj, Pod))):
            starts = [c.started or (c.exit and c.exit.started) or 0 for c in pod.containers]
            for name in pod.secrets:
                key = (pod.namespace, name)
                latest_start[key] = max(latest_start.get(key, 0), 0, *starts)
    for (namespace, name), start in latest_start.items():
        look.snapshot.hide_secret(namespace, name, start)


def _with_refusals(tracker: Tracker, assessment: Assessment, look: Look) -> Assessment:
    cluster, snapshot = tracker.cluster, look.snapshot
    for plural in snapshot.unavailable:
        cluster.say_once("warning", f"{plural} cannot be read just now; going on without")
    for query in snapshot.denied:
        tracker.deny(query)
    for query, error in snapshot.refusals.items():
        own = tracker.goal.depends_on(query)
        if status_of(error) == 403 and not own:
            cluster.say_once("warning", denial(query, "read", "so the verdict does without them"))
        if own and status_of(error) == 400 and query.fields:
            raise InputError(Problem(f"field-selector: {error}", tracker.wait.location))
        if (assessment.state == "denied" and own) or not isinstance(
            error, ApiError | CredentialsError
        ):
            return refusal(error, assessment.message)
        if rejects_credentials(error) and own:
            return refusal(error, "")
        if rejects_credentials(error):
            plural = query.kind.plural
            cluster.say_once("warning", f"{plural} cannot be read; going on without: {error}")
    return assessment if tracker.goal.only_adds_waits else _without_credentials(assessment, look)


def _without_credentials(assessment: Assessment, look: Look) -> Assessment:
    """A role leaves a check out on purpose. A token that expires does not, so no pass follows."""
    hidden = look.snapshot.hidden_by_expiry
    if not hidden:
        return assessment
    refused = refusal(next(reversed(hidden.values())), "")
    # A workload cannot pass once its pods are hidden. A Job's status is enough.
    needs_pods = POD in hidden and any(is_workload(each.obj) for each in assessment.findings)
    if assessment.state == "denied" or (assessment.state == "waiting" and needs_pods):
        return refused
    if assessment.state != "ready" or assessment.final:
        return assessment
    if look.scene.rolled_out_at() is None:  # what the open watches bring may yet settle it
        return replace(assessment, state="waiting", message=refused.message, cause=refused.cause)
    return refused
