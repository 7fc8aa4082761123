"""`ciwait run` with no waits given: a wait for each thing that the command changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ciwait.config.skips import is_skipped
from ciwait.engine.command import Deploy
from ciwait.engine.goals.all_workloads import WORKLOAD_KINDS, no_workloads, place_of
from ciwait.engine.goals.deferred_waits import DONE, CommandWatch
from ciwait.engine.goals.goal import Look
from ciwait.engine.goals.helm_parts import HelmRecords, RecordsDenied
from ciwait.engine.goals.objects import Objects
from ciwait.engine.goals.release_waits import ReleaseWaits, wait_for
from ciwait.model.assessment import Assessment, deaths, merge
from ciwait.model.causes import Cause
from ciwait.model.errors import InputError, rejects_credentials
from ciwait.model.kinds import CONFIG_MAP, CRON_JOB, POD, SECRET, Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import HELM_RELEASE, Wait
from ciwait.model.pods import is_workload
from ciwait.model.text import counted
from ciwait.release.changes import (
    Baseline,
    helm_release_of,
    is_controlled,
    of_the_same_releases,
)
from ciwait.release.helm_record import Rendered, UnreadableRecord
from ciwait.release.helm_templates import for_health_alone, read_templates
from ciwait.release.members import Provenance
from ciwait.rules.kinds.record import is_helm_hook
from ciwait.rules.objects.readiness import readiness
from ciwait.rules.scene import FirstValue
from ciwait.rules.wait.assess import query_for
from ciwait.rules.wait.matching import why_left_out
from ciwait.rules.wait.one_object import examine

# Besides the workloads of `--all`, by group and name. A cluster need not serve them.
_RELEASERS = (("argoproj.io", "Rollout"), ("flagger.app", "Canary"))
_TRAFFIC = (
    ("", "Service"),
    ("networking.k8s.io", "Ingress"),
    ("gateway.networking.k8s.io", "HTTPRoute"),
    ("gateway.networking.k8s.io", "GRPCRoute"),
)
_MOST_NEIGHBOURS = 10
_SETTLING = 2
_CHANGED_AT = FirstValue[float]()
_LATE_NEWS = 1


class CommandChanges(CommandWatch):
    def __init__(
        self,
        template: Wait,
        skips: Sequence[str],
        added: ReleaseWaits,
        deploy: Deploy,
        *,
        all: bool,
    ) -> None:
        """`all`: once the command has ended, what it left as it was is judged too."""
        super().__init__(deploy)
        self._template, self._skips, self._added, self._all = template, skips, added, all
        self._changed: dict[tuple[str, str], Obj] = {}  # a rollback does not take one out again
        self._is_blind = False  # it cannot tell which workloads the command changes

    def depends_on(self, query: Query) -> bool:
        return self._is_blind

    def _read(self, look: Look) -> list[Obj] | None:
        snapshot, namespace = look.snapshot, look.cluster.namespace
        deciding = (*WORKLOAD_KINDS, *_served((*_RELEASERS, *_TRAFFIC), look))
        kinds = (*deciding, POD)
        queries = [query_for(self._template, kind, namespace) for kind in kinds]
        self.query = queries[0]
        answers = [snapshot.find(query) for query in queries]
        if not self._deploy.has_begun:
            # All else that wiring reads is open by now. Later, the token may have expired.
            snapshot.find_if_allowed(query_for(self._template, CRON_JOB, namespace))
        # A role may leave a kind out. A token that expires hides one that the role has.
        self._is_blind = all(found is None for found in answers[: len(WORKLOAD_KINDS)]) or any(
            rejects_credentials(snapshot.refusals.get(query)) for query in queries[: len(deciding)]
        )
        if self._is_blind:
            return None
        live = [obj for found in answers for obj in found or () if not obj.deleting]
        departed = [obj for query in queries for obj in snapshot.departed(query)]
        if self._deploy.has_begun:  # an earlier release's Job that the command removed is history
            departed = list(filter(self._before.differs, departed))
        return [obj for obj in (*departed, *live) if self._may_be_gated(obj)]

    def _may_be_gated(self, obj: Obj) -> bool:
        if obj.kind == POD.name and not is_helm_hook(obj):
            return False
        return not is_skipped(self._skips, obj.kind, obj.group, obj.name)

    def _while_running(self, objects: Sequence[Obj], before: Baseline, look: Look) -> None:
        self._changed.update(((obj.namespace, obj.ref), obj) for obj in before.changes(objects))
        self._add([obj for obj in self._changed.values() if self._has_settled(obj, look)], look)

    def _has_settled(self, obj: Obj, look: Look) -> bool:
        """In `kubectl apply && kubectl set image`, the first template is not the release."""
        if not is_workload(obj) or not self._deploy.is_under_way:
            return True
        return look.scene.reached(
            look.scene.first(_CHANGED_AT, obj.uid, look.scene.now) + _SETTLING
        )

    def _after_success(self, objects: Sequence[Obj], before: Baseline, look: Look) -> Assessment:
        changed = list(self._changed.values())
        if self._all or all(map(before.is_only_repeated, changed)):
            return self._judge_everything(objects, look)
        same_release = of_the_same_releases(changed, objects)
        gated = {obj.uid for obj in (*changed, *same_release)}
        self._warn_of_faults([obj for obj in objects if obj.uid not in gated], look)
        self._add(same_release, look)
        return Assessment("ready", f"the command changed {counted(len(changed), 'object')}")

    def _judge_everything(self, objects: Sequence[Obj], look: Look) -> Assessment:
        """Otherwise a failed deploy would turn green by being run again."""
        assert self.query
        template = self._template
        kept = [o for o in objects if not (is_helm_hook(o) or why_left_out(o, template, template))]
        traffic = [obj for obj in kept if (obj.group, obj.kind) in _TRAFFIC]
        workloads = [obj for obj in kept if (obj.group, obj.kind) not in _TRAFFIC]
        if not workloads and not self._changed:
            advice = ", and the command changed nothing there; if it deploys elsewhere, pass -n"
            return no_workloads(self.query, advice)
        if not self._all:
            place = place_of(self.query)
            warning = f"the command changed no workload in {place}, so all that is there is judged"
            look.cluster.say_once("warning", warning)
        self._add([*workloads, *(obj for obj in traffic if not is_controlled(obj))], look)
        return Assessment("ready", f"found {counted(len(workloads), 'workload')}")

    def _warn_of_faults(self, untouched: Sequence[Obj], look: Look) -> None:
        scene, template = look.scene, self._template
        unready = [
            obj
            for obj in untouched
            if is_workload(obj) and readiness(obj, template, scene).state != "ready"
        ]
        for obj in unready[:_MOST_NEIGHBOURS]:
            finding = examine(obj, wait_for(obj, template), scene)
            faults = [fault.summary for fault in finding.faults if fault.current]
            if (faults or finding.verdict.state == "failed") and not look.snapshot.loading:
                what = faults[0] if faults else finding.verdict.message
                warning = f"{obj.ref} is not judged, since the command did not change it: {what}"
                look.cluster.say_once("warning", warning)

    def _add(self, objects: Sequence[Obj], look: Look) -> None:
        for obj in sorted(objects, key=lambda obj: (obj.namespace, obj.ref)):
            goal = partial(ChangedObject, deploy=self._deploy, is_hook=is_helm_hook(obj))
            self._added.add_found(obj, Provenance.OBSERVED, self._template, look, goal)


def _served(names: Sequence[tuple[str, str]], look: Look) -> list[Kind]:
    return [kind for name in names if (kind := look.snapshot.kind_of(*name))]


class ChangedObject(Objects):
    def __init__(self, wait: Wait, deploy: Deploy, *, is_hook: bool) -> None:
        super().__init__(wait)
        self._deploy, self._is_hook = deploy, is_hook
        self._at_fault: Assessment | None = None  # the last one with faults, while it was there

    def assess(self, look: Look) -> Assessment | None:
        assessment = super().assess(look)
        if assessment is None or look.snapshot.loading:
            return assessment
        if assessment.cause == Cause.RESULT_UNKNOWN:
            return self._once_deleted(assessment, look.now)
        has_died = self._at_fault and deaths(self._at_fault.faults)
        if assessment.state == "ready":
            self._at_fault = None
        elif deaths(assessment.faults) or (assessment.faults and not has_died):
            self._at_fault = assessment
        return assessment

    def _once_deleted(self, unknown: Assessment, now: float) -> Assessment:
        """Helm deletes hooks, and uninstalls a first release that fails."""
        if self._at_fault and self._deploy.has_failed:
            fault = merge(fault for _, fault in self._at_fault.faults)[0][0]
            message = f"{fault.summary}, and the command then deleted it"
            return Assessment("failed", message, fault.cause, findings=self._at_fault.findings)
        if self._at_fault and self._deploy.is_under_way:
            return Assessment("absent", "deleted while it was at fault", Cause.NOT_FOUND)
        if self._is_hook:
            return Assessment("skipped", "deleted by Helm, whose exit status covers it")
        by_the_command = now < self._deploy.ended_at + _LATE_NEWS
        if by_the_command and unknown.state == "absent" and not self._at_fault:
            warning = "not checked: it was deleted while the command ran"
            return Assessment("skipped", "gone", warnings=(warning,))
        return unknown


class ReleaseChanges(CommandChanges):
    def __init__(
        self,
        release: Wait,
        skips: Sequence[str],
        added: ReleaseWaits,
        deploy: Deploy,
        namespace: str,
    ) -> None:
        """`namespace`: the context's."""
        template = replace(for_health_alone(release), resource=HELM_RELEASE)
        super().__init__(template, skips, added, deploy, all=False)
        self._records = HelmRecords(release.release or "", release.namespace or namespace)
        self._searched: set[Rendered] = set()

    def depends_on(self, query: Query) -> bool:
        return query.kind in (SECRET, CONFIG_MAP) or super().depends_on(query)

    def _read(self, look: Look) -> list[Obj] | None:
        self._hide_secrets(look)
        return super()._read(look)

    def _hide_secrets(self, look: Look) -> None:
        """Logs are quoted before the release's own wait begins, and it may never begin."""
        revision = None
        with suppress(RecordsDenied, UnreadableRecord):  # that wait reports these
            revision = self._records.newest(look)
        if revision is None:
            return
        sources = {*revision.templates, *(hook.source for hook in revision.hooks)}
        for source in sources - self._searched:
            with suppress(InputError):
                look.hide(read_templates([source], self._template, self._skips).secrets)
        self._searched |= sources

    def _may_be_gated(self, obj: Obj) -> bool:
        is_its_own = is_helm_hook(obj) or helm_release_of(obj) == self._template.release
        return is_its_own and super()._may_be_gated(obj)

    def _after_success(self, objects: Sequence[Obj], before: Baseline, look: Look) -> Assessment:
        return DONE
