"""`--release`: a Helm release's revision, and a wait for each of its objects and hooks."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.goal import Goal, GoalOf, Look
from ciwait.engine.goals.helm_parts import (
    Gated,
    HelmRecords,
    RecordsDenied,
    ReleasedHook,
    ReleasedObject,
    identity,
)
from ciwait.engine.goals.release_waits import ReleaseWaits
from ciwait.engine.phase import Life
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import JOB, POD, Query
from ciwait.model.plan import Wait
from ciwait.model.records import Detail
from ciwait.release import helm_record
from ciwait.release.helm_record import HelmHook, HelmRevision, UnreadableRecord
from ciwait.release.member_waits import (
    asks_for_more_than_health,
    for_health_alone,
    read_templates,
)

_LOOKED_BACK = 10  # as many revisions as Helm keeps
_WITHOUT_THE_RECORD = Detail(
    "instead", "`ciwait run -- helm upgrade …` needs no record, and no access to Secrets"
)


class HelmRelease(Goal):
    def __init__(
        self, wait: Wait, skips: Sequence[str], added: ReleaseWaits, namespace: str, deploy: Deploy
    ) -> None:
        """`namespace`: the context's."""
        self._namespace = wait.namespace or namespace
        self._wait = replace(wait, namespace=self._namespace)
        self._skips, self._added, self._deploy = skips, added, deploy
        self._wanted = int(wait.revision) if wait.revision else None
        self._gated = Gated(HelmRecords(wait.release or "", self._namespace))
        self._objects: Sequence[Wait] = ()
        self._lives: dict[object, Life] = {}
        self._hooks_read: set[tuple[int, str]] = set()

    def assess(self, look: Look) -> Assessment | None:
        try:
            assessment = self._assess(look)
        except RecordsDenied:
            message = "may not read the Secrets in which Helm records the release"
            assessment = Assessment("denied", message, Cause.FORBIDDEN)
        except UnreadableRecord as error:
            assessment = Assessment("denied", str(error), Cause.RELEASE_UNREADABLE)
        if assessment:
            self.advice = self._advice(assessment, look)
        return assessment

    def depends_on(self, query: Query) -> bool:
        return True

    def _assess(self, look: Look) -> Assessment | None:
        records = self._gated.records
        newest = records.newest(look)
        if self._gated.number is None and self._deploy.succeeded_at > 0:
            # What was read while the command ran may not have its revision yet.
            look.snapshot.require_read_since(self._deploy.succeeded_at)
        if newest is None:
            message = f"Helm has no record of it in namespace {self._namespace}"
            return Assessment("absent", message, Cause.NOT_FOUND)
        newest = self._as_a_rollback(newest, look)
        number = helm_record.revision_to_gate(newest, self._wanted, self._gated.number)
        if number > newest.number:
            message = f"revision {number} has not arrived; the newest is {newest.number}"
            return Assessment("waiting", message, Cause.VERSION_NOT_ARRIVED)
        revision = records.revision(number, look)
        if look.snapshot.loading:
            return None
        if revision is None:
            return helm_record.replaced(number, newest)
        self._follow(revision, look)
        for hook in revision.hooks:
            self._add_hook(hook, revision, look)
        if revision is newest and helm_record.has_applied_its_objects(revision):
            for wait in self._objects:
                self._add(identity(wait), wait, partial(ReleasedObject, gated=self._gated), look)
        assessment = helm_record.assess_revision(revision, newest, insisted=bool(self._wanted))
        unread = any(life.is_open and not life.has_waited for life in self._lives.values())
        # Its failure ends the run, so first its parts have their say.
        return None if assessment.state == "failed" and unread else assessment

    def _as_a_rollback(self, newest: HelmRevision, look: Look) -> HelmRevision:
        """A rollback can have a description of the user's own, but repeats an older manifest."""
        followed, records = self._gated.number or newest.number, self._gated.records
        if newest.number > followed and not newest.rollback_to:
            for number in range(followed, max(followed - _LOOKED_BACK, 0), -1):
                earlier = records.revision(number, look)
                if earlier and earlier.texts == newest.texts:
                    return newest if number == followed else replace(newest, rollback_to=number)
        return newest

    def _follow(self, revision: HelmRevision, look: Look) -> None:
        if revision.number != self._gated.number:
            self._objects, secrets = read_templates(revision.templates, self._wait, self._skips)
            look.hide(secrets)
            self._gated.number = revision.number
            self._gated.objects = frozenset(map(identity, self._objects))

    def _add_hook(self, hook: HelmHook, revision: HelmRevision, look: Look) -> None:
        if (key := (revision.number, hook.ref)) in self._hooks_read:
            return
        self._hooks_read.add(key)
        waits, secrets = read_templates([hook.source], for_health_alone(self._wait), self._skips)
        look.hide(secrets)
        goal_of = partial(ReleasedHook, records=self._gated.records, number=revision.number)
        for wait in waits:
            if wait.resource.kind in (JOB.name, POD.name):  # Helm waits for no other kind
                self._add(key, replace(wait, cleans_itself_up=False), goal_of, look)

    def _add(self, key: object, wait: Wait, goal_of: GoalOf, look: Look) -> None:
        is_covered = self._added.covers(wait, look.cluster)
        if key not in self._lives and (not is_covered or asks_for_more_than_health(wait)):
            self._lives[key] = look.add_wait(wait, goal_of, look.cluster)

    def _advice(self, assessment: Assessment, look: Look) -> tuple[Detail, ...]:
        context, release = look.cluster.context, self._wait.release or ""
        place = ["-n", self._namespace, *(["--kube-context", context] if context else [])]
        action = ["list"] if assessment.cause == Cause.NOT_FOUND else ["history", release]
        next_step = Detail("next", shlex.join(["helm", *action, *place]))
        has_no_record = assessment.state in ("denied", "absent")
        return (_WITHOUT_THE_RECORD, next_step) if has_no_record else (next_step,)
