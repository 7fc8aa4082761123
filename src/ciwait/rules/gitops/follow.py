"""A deployer's verdict, together with those on its children, which the ordinary rules give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ciwait.model.assessment import Assessment, Finding, Verdict, excused, failed, ready, waiting
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.text import and_more, some
from ciwait.rules.custom.gitops_revisions import applied_revision, has_moved_on, was_applied
from ciwait.rules.gitops.children import DEPLOYERS, RUNS_ONCE, Children, is_judged
from ciwait.rules.gitops.listing import Hook, Listing
from ciwait.rules.gitops.sources import why_behind_its_source
from ciwait.rules.kinds.replicas import updates_on_delete
from ciwait.rules.kinds.table import is_custom
from ciwait.rules.objects.readiness import user_rule
from ciwait.rules.pods.revisions import RECENT
from ciwait.rules.scene import FirstValue, Scene, Stretch

_TO_FETCH = 180  # by default, Argo CD looks for a new commit at least this often
_TO_CLEAR = 5
_LISTED_AT = FirstValue[float]()
_IN_ERROR = Stretch()


class DeployerWalk:
    """Down from the deployers that a wait matches, for one judgement."""

    def __init__(
        self,
        scene: Scene,
        tune: Callable[[Obj], Wait],
        examine: Callable[[Obj, Wait, Scene], Finding],
    ) -> None:
        self.descendants: list[Finding] = []
        self._scene, self._tune, self._examine = scene, tune, examine
        self._seen: set[str] = set()  # a deployer may list itself, or one that lists it
        self._explained: set[str] = set()  # deployers with a fault below them
        self._notes: list[str] = []
        self._replaced = False

    def follow(self, findings: Sequence[Finding]) -> None:
        """Changes the verdict of each deployer among them."""
        deployers = [f for f in findings if (f.obj.group, f.obj.kind) in DEPLOYERS]
        self._seen.update(finding.obj.uid for finding in deployers)
        for finding in deployers:
            if why := why_replaced(finding.obj, finding.wait, self._scene):
                finding.verdict, self._replaced = waiting(why, Cause.VERSION_NOT_ARRIVED), True
            else:
                self._follow(finding)

    def completed(self, assessment: Assessment) -> Assessment:
        if not self._seen:
            return assessment
        # A deployer only waits for what is at fault below it, so it must not count as a cure.
        every = (*self.descendants, *assessment.findings)
        findings = [finding for finding in every if finding.obj.uid not in self._explained]
        notes = tuple(dict.fromkeys(self._notes))
        return replace(
            assessment,
            findings=sorted(findings, key=_urgency),
            notes=assessment.notes + notes,
            left_out=assessment.left_out + notes,
            is_past_hope=self._replaced,
        )

    def _follow(self, parent: Finding) -> None:
        obj, wait, scene = parent.obj, parent.wait, self._scene
        deployer = DEPLOYERS.get((obj.group, obj.kind))
        is_literal = wait.goal != "ready" or user_rule(obj.group, obj.kind, scene)
        if not deployer or is_literal or obj.deleting or parent.verdict.cause == Cause.FAIL_ON:
            return
        may_be_behind = wait.check_generation and not wait.revision
        if may_be_behind and (why := why_behind_its_source(obj, scene)):
            parent.verdict = waiting(why, Cause.STALE_STATUS)
            return
        listing = deployer.listing(obj, wait.revision)
        self._weigh_its_own_failure(parent, listing)
        children, first = Children(parent, listing, scene, self._tune), len(self.descendants)
        verdicts = [v for hook in children.hooks() if (v := self._of_hook(hook, children))]
        verdicts += (v for child in children.to_judge() if (v := self._of_child(child, children)))
        if children.missing:
            verdicts.append(waiting(f"{some(children.missing)} not found", Cause.NOT_FOUND))
        if any(not fault.quiet for each in self.descendants[first:] for fault in each.faults):
            self._explained.add(obj.uid)
            self.descendants += self._children_that_may_help(children)
        if verdicts and not scene.first_look:
            # The watches on the children may be behind the deployer's, and show the old version.
            scene.reached(scene.first(_LISTED_AT, (obj.uid, obj.version), scene.now))
        parent.verdict = _together(parent.verdict, verdicts, listing)
        self._notes += filter(None, [listing.note and f"{obj.ref}: {listing.note}"])
        self._notes += (f"left out, {why}: {some(refs)}" for why, refs in children.left_out.items())

    def _weigh_its_own_failure(self, parent: Finding, listing: Listing) -> None:
        scene, verdict, stalled = self._scene, parent.verdict, parent.obj.condition("Stalled")
        if stalled and verdict.cause == Cause.STALLED:
            if self._may_be_mended(stalled.updated or 0, parent.wait):
                parent.verdict = waiting(f"before this run, {verdict.message}", verdict.cause)
        elif listing.error_is_final and parent.wait.fail_mode != "ignore":
            # Such an error names no commit, so only its time tells whose it is.
            is_old = self._may_be_mended(listing.error_at, replace(parent.wait, revision=None))
            seen = scene.since(_IN_ERROR, (parent.obj.uid, listing.error))
            if not is_old and scene.reached(seen + _TO_CLEAR):
                parent.verdict = failed(listing.error)

    def _of_child(self, obj: Obj, children: Children) -> Verdict | None:
        if obj.uid in self._seen or not (wait := children.wait_for(obj)):
            return None
        self._seen.add(obj.uid)
        finding, listing = self._examine(obj, wait, self._scene), children.listing
        if (obj.group, obj.kind) in DEPLOYERS:
            self._follow(finding)
        elif listing.only_new_pods and _last_created(finding) < listing.began:
            return None
        elif not children.parent.wait.revision:
            self._await_a_fix(finding)
        if finding.verdict.state == "failed" and not finding.fails_its_wait:
            finding.verdict = waiting(finding.verdict.message, finding.verdict.cause)
        if finding.verdict.cause == Cause.NEEDS_POD_DELETION and updates_on_delete(obj):
            # No sync replaces these pods, so none is held up by them.
            finding.verdict = ready("applied", warning=finding.verdict.message)
        self._add(finding, f"deploys {obj.ref}")
        return _named(finding.verdict, obj.ref)

    def _of_hook(self, hook: Hook, children: Children) -> Verdict | None:
        listing, scene, parent = children.listing, self._scene, children.parent
        obj = children.get(hook.entry) if (hook.entry.group, hook.entry.kind) in RUNS_ONCE else None
        if obj and (obj.created or 0) < listing.began - 1:
            obj = None  # an earlier sync's, which is about to be replaced
        wait = children.wait_for(obj) if obj else None
        live = self._examine(obj, wait, scene) if obj and wait else None
        judged = judge_hook(hook, live, listing, wait or parent.wait, scene)
        if judged.finding:
            self._add(judged.finding, f"runs {hook.title}")
        verdict = judged.failure or (_named(live.verdict, hook.title) if live else None)
        if (
            verdict
            and verdict.state == "failed"
            and self._may_be_mended(listing.began, parent.wait)
        ):
            return waiting(f"before this run, {verdict.message}", verdict.cause)
        return verdict

    def _await_a_fix(self, finding: Finding) -> None:
        verdict = finding.verdict
        is_broken = verdict.state == "failed" or any(fault.due for fault in finding.faults)
        if is_broken and self._may_be_mended(_last_created(finding), finding.wait):
            finding.faults = excused(finding.faults)
            finding.verdict = waiting(f"before this run, {verdict.message}", verdict.cause)

    def _may_be_mended(self, since: float, wait: Wait) -> bool:
        """With no revision named, an old failure may be just what an unfetched commit mends."""
        scene = self._scene
        is_old = not wait.revision and 0 < since < scene.started - RECENT
        return is_old and not scene.reached(scene.started + _TO_FETCH)

    def _children_that_may_help(self, children: Children) -> Iterator[Finding]:
        """An operator's database that is still starting may be what a crashing app needs."""
        for entry in children.listing.entries:
            obj = children.get(entry) if is_custom(entry.group) and not is_judged(entry) else None
            if obj and obj.uid not in self._seen and (wait := children.wait_for(obj)):
                finding = self._examine(obj, wait, self._scene)
                if finding.verdict.cause != Cause.NO_STATUS:
                    yield replace(finding, faults=excused(finding.faults))

    def _add(self, finding: Finding, relation: str) -> None:
        faults = excused(finding.faults) if finding.verdict.state == "ready" else finding.faults
        named = [replace(f, headline=f"{relation}, which {f.headline}") for f in faults]
        self.descendants.append(replace(finding, faults=named))


def _together(own: Verdict, below: Sequence[Verdict], listing: Listing) -> Verdict:
    warnings = (*own.warnings, *(warning for verdict in below for warning in verdict.warnings))
    held = [verdict for verdict in below if verdict.state != "ready"]
    if failure := next((v for v in (*held, own) if v.state == "failed"), None):
        return replace(failure, warnings=warnings)
    if listing.error:
        return Verdict("waiting", listing.error, warnings=(*warnings, listing.error))
    if held:
        more = f" ({and_more(len(held) - 1)} not ready)" if len(held) > 1 else ""
        return Verdict("waiting", held[0].message + more, held[0].cause, warnings=warnings)
    if own.state == "ready" and listing.is_empty:
        return replace(own, warnings=(*warnings, "it deploys nothing: its source has no manifests"))
    if own.cause == Cause.VERSION_NOT_ARRIVED and listing.progress:
        return Verdict("waiting", listing.progress, warnings=warnings)
    return replace(own, warnings=warnings)


def _named(verdict: Verdict, name: str) -> Verdict:
    warnings = tuple(f"{name}: {warning}" for warning in verdict.warnings)
    return replace(verdict, message=f"{name}: {verdict.message}", warnings=warnings)


def _last_created(finding: Finding) -> float:
    return max(obj.created or 0 for obj in (finding.obj, *finding.pods))


def _urgency(finding: Finding) -> tuple[bool, bool]:
    return finding.verdict.state != "failed", finding.verdict.state == "ready"


class _SeenApplied:
    """The deployer had the wanted revision earlier in the run."""


def why_replaced(deployer: Obj, wait: Wait, scene: Scene) -> str | None:
    wanted = wait.revision
    if not wanted or not (applied := applied_revision(deployer, wanted)):
        return None
    arrived, current = applied
    if arrived:
        scene.remember(_SeenApplied(), deployer.uid)
        return None
    seen = scene.recall(_SeenApplied, deployer.uid) is not None
    if not (seen or was_applied(deployer, wanted)) or not has_moved_on(deployer, wanted):
        return None
    when = "was replaced during the run" if seen else "was synced, and has since been replaced"
    return f"revision {wanted} {when}; it now has {current}"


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
