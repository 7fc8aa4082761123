"""What a deployer lists. A deployer is an Application, a Kustomization or a HelmRelease."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ciwait.model.kinds import Query
from ciwait.model.objects import Obj

ELSEWHERE = "its workloads are not checked: they are in another cluster"

# Where a deployer gets its manifests. Two with an equal source get the same revisions.
Source = tuple[str, ...]


class Listed(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    @property
    def ref(self) -> str:
        return f"{self.kind}/{self.name}"


class Hook(NamedTuple):
    entry: Listed
    stage: str  # such as PreSync or pre-upgrade
    failure: str  # the deployer's words, if the hook's last attempt failed

    @property
    def title(self) -> str:
        return f"the {self.stage} hook {self.entry.ref}"


class HelmHooks(NamedTuple):
    """Where to look for the hooks of a release, which Flux does not list."""

    namespace: str
    release: str


@dataclass(frozen=True, slots=True)
class Listing:
    """Only what the wanted revision has been applied to."""

    entries: Sequence[Listed] = ()
    labelled: Sequence[Query] = ()  # for a deployer that keeps no list
    hooks: Sequence[Hook] = ()  # of the wanted revision's sync, and yet to succeed
    helm_hooks: HelmHooks | None = None
    began: float = 0  # when that sync did
    may_retry: bool = False  # it is not over, so a hook that failed may run again
    only_new_pods: bool = False  # which workloads it has reached shows only in their pods
    revisions: Mapping[Source, str] = field(default_factory=dict)
    progress: str = ""  # what is being done about the wanted revision
    error: str = ""  # why the manifests cannot be rendered
    error_is_final: bool = False  # only another commit can mend it
    error_at: float = 0
    is_empty: bool = False  # it is up to date, and has nothing to list
    note: str = ""


class Deployer(NamedTuple):
    # The second argument is the revision that the wait names.
    listing: Callable[[Obj, str | None], Listing]
    sources: Callable[[Obj], Sequence[Source]]
    syncs_by_itself: Callable[[Obj], bool]
