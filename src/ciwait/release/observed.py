"""What a tool with its own client changed, going by the managers and times in managedFields."""

import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.updates import Loaded
from ciwait.model.errors import ApiError
from ciwait.model.kinds import BUILT_IN, DEPLOYMENT, POD, Kind, Query
from ciwait.model.objects import Obj, is_controller, was_written_since
from ciwait.release.members import HelmReleaseName, helm_release_of, is_controlled
from ciwait.rules.kinds.table import is_custom

# Had the command used these, it would be on record, or have been given a namespace.
_IN_COMMON_USE = re.compile(
    r"""(kubectl|oc|helm)([-_.]?v?\d.*|\.exe)?
    | kubectl-(annotate|autoscale|client-side-apply|create|edit|expose|label|last-applied|patch
              |replace|rollout|run|set)
    | argocd.* | (kustomize|helm|kapp)-controller | flux.* | fleet.*""",
    re.VERBOSE | re.IGNORECASE,
)
# Nobody deploys these, and they are many.
_BOOKKEEPING = frozenset(
    {"Event", "Lease", "Endpoints", "EndpointSlice", "ControllerRevision", "ReplicaSet", "Node"}
)
_RUNS_PODS = frozenset({"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"})
_READ_EVERYWHERE = _RUNS_PODS | {"Service", "Ingress"}
_AT_ONCE = 8


class Vicinity(NamedTuple):
    """Where and when the command may have deployed."""

    since: float  # on the server's clock
    namespaces: frozenset[str]  # the chosen one and the recorded ones; "" stands for all
    has_every_call: bool  # of the tools in common use, on record

    def is_near(self, obj: Obj) -> bool:
        return not self.namespaces.isdisjoint(("", obj.namespace))


class Sightings(NamedTuple):
    """Objects that were written in that time, and all that belong to a Helm release."""

    objects: Sequence[tuple[Kind, Obj]]
    may_list_workloads: bool


def is_the_commands(obj: Obj, vicinity: Vicinity) -> bool:
    trusts_any_tool = vicinity.is_near(obj) and not vicinity.has_every_call
    return not is_controlled(obj) and any(
        trusts_any_tool if _IN_COMMON_USE.fullmatch(writer.manager) else not is_controller(writer)
        for writer in obj.writers
        if writer.time >= int(vicinity.since)
    )


def deployed_among(
    sightings: Sequence[tuple[Kind, Obj]], vicinity: Vicinity, unchanged: Collection[str]
) -> Iterator[tuple[Kind, Obj, bool]]:
    """With whether it changed: Helm applies a release whole. `unchanged` has uids."""
    changed = {
        obj.uid: obj
        for _, obj in sightings
        if obj.uid not in unchanged and is_the_commands(obj, vicinity)
    }
    releases = {_recorded_release(obj) or helm_release_of(obj) for obj in changed.values()} - {None}
    for kind, obj in sightings:
        is_of_one = helm_release_of(obj) in releases and not is_controlled(obj)
        if (obj.uid in changed or is_of_one) and not (_recorded_release(obj) or obj.deleting):
            yield kind, obj, obj.uid in changed


def _recorded_release(obj: Obj) -> HelmReleaseName | None:
    is_a_record = obj.labels.get("owner") == "helm" and obj.name.startswith("sh.helm.release.")
    return HelmReleaseName(obj.namespace, obj.labels.get("name", "")) if is_a_record else None


@dataclass(frozen=True, slots=True)
class SightingsRead:
    """Lists metadata alone. Controllers write settings all the time, so those are read only in
    the vicinity, and where the command has changed something else.
    """

    kinds: tuple[Kind, ...]
    vicinity: Vicinity

    def run(self, reader: Reader) -> None:
        began, near = reader.client.now(), self.vicinity.namespaces
        kinds = [kind for kind in self.kinds if self._may_be_deployed(kind)]
        anywhere = [k for k in kinds if k.name in _READ_EVERYWHERE or is_custom(k.group)]
        found = self._list(reader, [Query(kind) for kind in anywhere])
        denied = [query.kind for query, objects in found.items() if objects is None]
        changed = (o for objects in found.values() for o in objects or ())
        near |= {o.namespace for o in changed if is_the_commands(o, self.vicinity)} - {""}
        places = [""] if "" in near else sorted(near)
        rest = [kind for kind in kinds if kind.namespaced and kind not in anywhere]
        nearby = [k for k in (*denied, *rest) if k.namespaced]
        found |= self._list(reader, [Query(kind, place) for kind in nearby for place in places])
        objects = [(query.kind, obj) for query, each in found.items() for obj in each or ()]
        may_list = any(q.kind == DEPLOYMENT and each is not None for q, each in found.items())
        reader.post(Loaded(Sightings(objects, may_list), began))

    def _may_be_deployed(self, kind: Kind) -> bool:
        if kind.name in _BOOKKEEPING and not is_custom(kind.group):
            return False
        if kind == POD:  # there can be thousands, and tools seldom make a bare one
            return not self.vicinity.has_every_call
        return kind in BUILT_IN or (is_custom(kind.group) and "metrics" not in kind.group)

    def _list(self, reader: Reader, queries: Sequence[Query]) -> dict[Query, list[Obj] | None]:
        def one(query: Query) -> list[Obj] | None:
            try:
                brief = query._replace(metadata_only=True)
                listed = reader.client.list(brief, {}, reader.progressed)[0]
            except ApiError as error:
                is_own_server = query.kind in BUILT_IN and error.status >= 500
                if error.status in (401, 429) or is_own_server:
                    raise
                return None
            since = self.vicinity.since
            return [obj for obj in listed if helm_release_of(obj) or was_written_since(obj, since)]

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            answers = pool.map(lambda query: reader.persist(lambda: one(query)), queries)
            return dict(zip(queries, answers, strict=True))
