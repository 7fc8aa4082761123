"""The usual wait: for the objects of one kind that a name or a selector matches."""

from functools import cache, partial
from math import inf

from ciwait.config.annotations import annotate
from ciwait.engine.goals.goal import Goal, Look, refusal
from ciwait.model.assessment import Assessment
from ciwait.model.errors import Location, status_of
from ciwait.model.kinds import Kind, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.text import some
from ciwait.rules.wait.assess import assess, query_for
from ciwait.rules.wait.kind_names import candidates, known_without_discovery, unknown_kind

KIND_RETRY = 0.5  # for a kind that is not served yet


class Objects(Goal):
    def __init__(self, wait: Wait) -> None:
        self._wait = wait

    def assess(self, look: Look) -> Assessment | None:
        wait = self._wait
        if self.query is None:
            kind = known_without_discovery(wait.resource) or self._discover(look)
            if kind is None:
                return self._no_kind(look)
            self.query = query_for(wait, kind, look.cluster.namespace)
        query = self.query
        tune = cache(partial(self._tune, look))  # the rules ask several times for each object
        assessment = assess(wait, query, look.scene, tune)
        kind_has_gone = status_of(look.snapshot.refusals.get(query)) == 404
        if kind_has_gone and not known_without_discovery(wait.resource):
            # A server that is still starting says 404 too, so a later discovery must agree.
            self.query, self.kind_lost_at = None, look.now + KIND_RETRY
            look.cluster.forget(query.kind)
            return None
        return assessment

    def depends_on(self, query: Query) -> bool:
        return self.query is not None and query._replace(whole=self.query.whole) == self.query

    def _discover(self, look: Look) -> Kind | None:
        catalog = look.snapshot.catalog()
        if look.cluster.discovery().read_at < self.kind_lost_at:
            return None
        kinds = candidates(self._wait.resource, catalog.kinds) if catalog else []
        if others := sorted({kind.qualified for kind in kinds if kind.group != kinds[0].group}):
            look.warn(f"taken as {kinds[0].qualified}, not {some(others)}")
        return kinds[0] if kinds else None

    def _no_kind(self, look: Look) -> Assessment | None:
        discovery, catalog = look.cluster.discovery(), look.snapshot.catalog()
        if discovery.refused:
            return refusal(discovery.refused, "may not list the cluster's kinds")
        if look.now - discovery.read_at >= 2 * KIND_RETRY:
            look.cluster.reread(discovery)
        if catalog is None or discovery.read_at < self.kind_lost_at:
            return None
        return unknown_kind(self._wait, catalog, was_served=self.kind_lost_at > -inf)

    def _tune(self, look: Look, obj: Obj) -> Wait:
        if not obj.annotations:
            return self._wait
        resource = self._wait.resource
        is_its_own = self.query and (obj.kind, obj.name) == (self.query.kind.name, resource.name)
        is_named = bool(is_its_own) and self._wait.origin == "wait"
        wait, warnings = annotate(self._wait, obj.annotations, Location(obj.ref), is_named=is_named)
        for warning in warnings:
            look.warn(warning)
        return wait
