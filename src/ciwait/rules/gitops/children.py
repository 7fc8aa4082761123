"""The live objects that a deployer lists, and the wait that each is judged against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ciwait.model.assessment import Finding
from ciwait.model.kinds import JOB, POD, RELEASERS, WORKLOADS, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Resource, Wait
from ciwait.rules.gitops import argo_cd, flux
from ciwait.rules.gitops.listing import Deployer, Hook, Listed, Listing
from ciwait.rules.kinds.record import LeftOut, hook_stages, is_helm_hook
from ciwait.rules.scene import Scene

DEPLOYERS: dict[tuple[str, str], Deployer] = {
    ("argoproj.io", "Application"): argo_cd.APPLICATION,
    ("argoproj.io", "ApplicationSet"): argo_cd.APPLICATION_SET,
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): flux.KUSTOMIZATION,
    ("helm.toolkit.fluxcd.io", "HelmRelease"): flux.HELM_RELEASE,
}
RUNS_ONCE = {(JOB.group, JOB.name), (POD.group, POD.name)}
_JUDGED = WORKLOADS | RUNS_ONCE | DEPLOYERS.keys() | RELEASERS.keys()
_IGNORED_BY_ARGO_CD = "argocd.argoproj.io/ignore-healthcheck"
_HELM_STAGES = ("pre-install", "post-install", "pre-upgrade", "post-upgrade")
_UNREADABLE = "may not be read"


def is_judged(entry: Listed) -> bool:
    return (entry.group, entry.kind) in _JUDGED


@dataclass(slots=True)
class Children:
    """Those of one deployer. It notes what it could not find, and what it left out."""

    parent: Finding
    listing: Listing
    scene: Scene
    tune: Callable[[Obj], Wait]
    missing: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by reason

    def to_judge(self) -> list[Obj]:
        found = [self._listed(entry) for entry in self.listing.entries if is_judged(entry)]
        for query in self.listing.labelled:
            # An operator may copy its object's labels to the workloads that it makes.
            matches = self._find(query, query.kind.plural) or ()
            found += (o for o in matches if not o.owner and not is_helm_hook(o))
        return [obj for obj in found if obj]

    def hooks(self) -> Sequence[Hook]:
        place = self.listing.helm_hooks
        if place is None:
            return self.listing.hooks
        return [
            Hook(Listed(job.group, job.kind, job.namespace, job.name), stage, failure="")
            for job in self._find(Query(JOB, place.namespace), JOB.plural) or ()
            if (stage := _helm_stage(job, place.release))
        ]

    def get(self, entry: Listed) -> Obj | None:
        return next(iter(self._matches(entry) or ()), None)

    def wait_for(self, child: Obj) -> Wait | None:
        """None if it is left out. Its annotations apply on top of its parent's."""
        parent = self.parent.wait
        annotations = {**self.parent.obj.annotations, **child.annotations}
        own = self.tune(replace(child, annotations=annotations))
        if why := _why_left_out(child, own, parent):
            self._leave_out(why, child.ref)
            return None
        deployer = DEPLOYERS.get((child.group, child.kind))
        revisions = self.listing.revisions if parent.revision else {}
        shared = (revisions.get(source) for source in (deployer.sources(child) if deployer else ()))
        # What the wait asks of the parent's own status is not asked of the child.
        return replace(
            own,
            resource=Resource(child.kind, child.group, name=child.name),
            namespace=child.namespace,
            origin="wait",
            state=None if own.state == parent.state else own.state,
            checks=tuple(check for check in own.checks if check not in parent.checks),
            fail_on=tuple(check for check in own.fail_on if check not in parent.fail_on),
            generation=None,
            revision=next(filter(None, shared), None),
        )

    def _listed(self, entry: Listed) -> Obj | None:
        matches = self._matches(entry)
        may_be_cleaned_up = (entry.group, entry.kind) in RUNS_ONCE
        if matches == [] and not may_be_cleaned_up:
            self.missing.append(entry.ref)
        return matches[0] if matches else None

    def _matches(self, entry: Listed) -> list[Obj] | None:
        kind = self.scene.snapshot.kind_of(entry.group, entry.kind)
        if kind is None or not entry.name or (kind.namespaced and not entry.namespace):
            self._leave_out(_UNREADABLE, entry.ref)
            return None
        namespace = entry.namespace if kind.namespaced else ""
        return self._find(Query(kind, namespace, entry.name), entry.ref)

    def _find(self, query: Query, what: str) -> list[Obj] | None:
        found = self.scene.snapshot.find(query)
        if found is None:
            self._leave_out(_UNREADABLE, what)
            return None
        return list(found)

    def _leave_out(self, why: str, what: str) -> None:
        self.left_out.setdefault(why, []).append(what)


def _helm_stage(job: Obj, release: str) -> str:
    """Empty unless it is a hook of the release, which only the usual labels of a chart tell."""
    if release not in (job.labels.get("app.kubernetes.io/instance"), job.labels.get("release")):
        return ""
    return "/".join(stage for stage in hook_stages(job) if stage in _HELM_STAGES)


def _why_left_out(child: Obj, own: Wait, parent: Wait) -> str | None:
    if own.skip or child.annotations.get(_IGNORED_BY_ARGO_CD) == "true":
        return LeftOut.SKIPPED
    if parent.blocking and not own.blocking:
        return LeftOut.NOT_BLOCKING
    if child.kind == JOB.name and child.spec.get("suspend") is True:
        return "suspended"
    deployer = DEPLOYERS.get((child.group, child.kind))
    return (
        "suspended or synced by hand" if deployer and not deployer.syncs_by_itself(child) else None
    )
