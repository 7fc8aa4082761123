"""What a deploy command has changed, from the objects before it began and as they are now."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ciwait.model.objects import Obj
from ciwait.model.pods import is_job
from ciwait.model.shapes import Json, as_maps, dig
from ciwait.rules.kinds.record import is_helm_hook

_HELM_RELEASE = "meta.helm.sh/release-name"
_STARTED_BY_HAND = "cronjob.kubernetes.io/instantiate"
# Where a Canary or a Rollout names the workload whose changes it releases.
_TARGETS = {("flagger.app", "Canary"): "targetRef", ("argoproj.io", "Rollout"): "workloadRef"}

_Key = tuple[str, str, str, str]


@dataclass(frozen=True, slots=True)
class Baseline:
    """The objects before the command began."""

    objects: Mapping[_Key, Obj]

    @classmethod
    def of(cls, objects: Iterable[Obj]) -> "Baseline":
        return cls({_key(obj): obj for obj in objects})

    def differs(self, obj: Obj) -> bool:
        """It is new, or its spec differs in more than `replicas`, which autoscalers set."""
        before = self.objects.get(_key(obj))
        if before is None or before.uid != obj.uid:
            return True
        return before.version != obj.version and _unscaled(before.spec) != _unscaled(obj.spec)

    def changes(self, objects: Sequence[Obj]) -> list[Obj]:
        """What the command changed itself, and whatever releases one of those."""
        own = [obj for obj in objects if not is_controlled(obj)]
        changed = {(obj.namespace, obj.ref) for obj in own if self.differs(obj)}
        return [obj for obj in own if {(obj.namespace, obj.ref), _target(obj)} & changed]

    def is_only_repeated(self, obj: Obj) -> bool:
        """A change that every run of the command makes, so it is no sign of a new version."""
        if is_helm_hook(obj):
            return True
        return is_job(obj) and any(_is_run_again(obj, job) for job in self.objects.values())


def is_controlled(obj: Obj) -> bool:
    if obj.owner is None or _STARTED_BY_HAND in obj.annotations:
        return False
    references = as_maps(dig(obj.raw, "metadata", "ownerReferences"))
    return not references or any(reference.get("controller") for reference in references)


def helm_release_of(obj: Obj) -> str | None:
    return obj.annotations.get(_HELM_RELEASE)


def of_the_same_releases(changed: Iterable[Obj], objects: Iterable[Obj]) -> list[Obj]:
    """Helm applies a release whole, so the parts that stayed as they were belong to it too."""
    releases = {(obj.namespace, name) for obj in changed if (name := helm_release_of(obj))}
    return [
        obj
        for obj in objects
        if (obj.namespace, helm_release_of(obj)) in releases and not is_controlled(obj)
    ]


def _key(obj: Obj) -> _Key:
    return obj.group, obj.kind, obj.namespace, obj.name


def _is_run_again(job: Obj, earlier: Obj) -> bool:
    """Under the same name, or with the same pods under a name that is new for each deploy."""
    if _key(job) == _key(earlier):
        return True
    if not is_job(earlier) or earlier.owner or job.owner or job.namespace != earlier.namespace:
        return False
    return bool(dig(job.spec, "template", "spec") == dig(earlier.spec, "template", "spec"))


def _unscaled(spec: Json) -> Json:
    return {key: value for key, value in spec.items() if key != "replicas"}


def _target(obj: Obj) -> tuple[str, str] | None:
    if field := _TARGETS.get((obj.group, obj.kind)):
        return obj.namespace, f"{dig(obj.spec, field, 'kind')}/{dig(obj.spec, field, 'name')}"
    return None
