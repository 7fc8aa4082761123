"""Puts one wait to the rules, and keeps their answer if all that it needed had been read."""

from collections.abc import Callable
from functools import cache, partial
from math import inf

from ciwait.config.annotations import annotate
from ciwait.engine.narrator import Narrator
from ciwait.engine.stopwatch import Stopwatch
from ciwait.engine.sweep import sweep, sweep_queries
from ciwait.engine.tracker import Tracker
from ciwait.engine.view import View
from ciwait.model.assessment import Assessment, deaths
from ciwait.model.causes import Cause
from ciwait.model.errors import ApiError, ClusterError, InputError, Location, Problem, status_of
from ciwait.model.kinds import Kind
from ciwait.model.objects import Obj
from ciwait.model.plan import Plan, Wait
from ciwait.model.words import some
from ciwait.rules.diagnosis.roles import denial
from ciwait.rules.scene import Scene
from ciwait.rules.wait.assess import assess, query_for
from ciwait.rules.wait.kind_names import candidates, known_without_discovery, unknown_kind

_LOOK_AGAIN = 0.5  # for a kind that is not served yet


class Judge:
    def __init__(
        self,
        plan: Plan,
        stopwatch: Stopwatch,
        narrator: Narrator,
        expand: Callable[[list[Obj]], None],
    ) -> None:
        self._plan, self._stopwatch, self._narrator = plan, stopwatch, narrator
        self._expand = expand

    def server_time(self, tracker: Tracker, at: float) -> float:
        return self._stopwatch.start + tracker.cluster.client.clock.offset + at

    def scene(self, tracker: Tracker, now: float) -> tuple[View, Scene]:
        view = View(tracker.cluster, tracker, self._stopwatch.start + now)
        started = self.server_time(tracker, 0)
        return view, Scene(view, started + now, started, self._plan.rules, tracker.memory)

    def judge(self, tracker: Tracker, now: float) -> None:
        view, scene = self.scene(tracker, now)
        assessment = self._assess(tracker, view, scene, now)
        tracker.sources, tracker.loading = view.sources, view.loading or assessment is None
        if tracker.loading or assessment is None:
            return
        assessment = self._with_refusals(tracker, assessment, view)
        timer = scene.timer - scene.started
        if assessment.state == "waiting":
            tracker.timer = -inf
        if timer > tracker.judged_at:
            tracker.timer = timer
        tracker.assessment, tracker.memory, tracker.judged_at = assessment, scene.memory(), now
        tracker.wait = assessment.wait or tracker.wait
        tracker.wake_at = scene.wake_at - scene.started
        if view.awaits_schema or assessment.cause == Cause.KIND_NOT_FOUND:
            tracker.wake_at = min(tracker.wake_at, now + _LOOK_AGAIN)
        faults = assessment.faults
        if faults and (deaths(faults) or not deaths(tracker.last_faults)):
            tracker.last_faults = faults

    def _assess(self, tracker: Tracker, view: View, scene: Scene, now: float) -> Assessment | None:
        if tracker.is_sweep:
            return self._sweep(tracker, view)
        if tracker.query is None:
            kind = known_without_discovery(tracker.planned.resource) or self._discover(
                tracker, view
            )
            if kind is None:
                return self._no_kind(tracker, view, now)
            tracker.query = query_for(tracker.planned, kind, tracker.cluster.namespace)
        query = tracker.query
        tune = cache(partial(self._tune, tracker))  # the rules ask several times for each object
        assessment = assess(tracker.planned, query, scene, tune)
        kind_has_gone = status_of(view.refusals.get(query)) == 404
        if kind_has_gone and not known_without_discovery(tracker.planned.resource):
            # A server that is still starting says 404 too, so a later discovery must agree.
            tracker.query, tracker.kind_lost_at = None, self._stopwatch.start + now + _LOOK_AGAIN
            tracker.cluster.forget(query.kind)
            return None
        return assessment

    def _discover(self, tracker: Tracker, view: View) -> Kind | None:
        catalog = view.catalog()
        if tracker.cluster.discovery().read_at < tracker.kind_lost_at:
            return None
        kinds = candidates(tracker.planned.resource, catalog.kinds) if catalog else []
        if others := sorted({kind.qualified for kind in kinds if kind.group != kinds[0].group}):
            self._narrator.warn(tracker, f"taken as {kinds[0].qualified}, not {some(others)}")
        return kinds[0] if kinds else None

    def _no_kind(self, tracker: Tracker, view: View, now: float) -> Assessment | None:
        discovery, catalog = tracker.cluster.discovery(), view.catalog()
        if discovery.refused:
            return _refusal(discovery.refused, "may not list the cluster's kinds")
        if self._stopwatch.start + now - discovery.read_at >= 2 * _LOOK_AGAIN:
            tracker.cluster.reread(discovery)
        if catalog is None or discovery.read_at < tracker.kind_lost_at:
            return None
        return unknown_kind(tracker.wait, catalog, was_served=tracker.kind_lost_at > -inf)

    def _tune(self, tracker: Tracker, obj: Obj) -> Wait:
        if not obj.annotations:
            return tracker.planned
        wait, warnings = annotate(tracker.planned, obj.annotations, Location(obj.ref))
        for warning in warnings:
            if warning not in self._plan.warnings:
                self._narrator.warn(tracker, warning)
        return wait

    def _with_refusals(self, tracker: Tracker, assessment: Assessment, view: View) -> Assessment:
        for plural in view.unavailable:
            tracker.cluster.say_once(
                "warning", f"{plural} cannot be read just now; going on without"
            )
        for query in view.denied:
            tracker.deny(query)
        asked = tracker.query and tracker.query._replace(whole=False)
        for query, error in view.refusals.items():
            own = tracker.is_sweep or query._replace(whole=False) == asked
            if status_of(error) == 403 and not own:
                lacking = denial(query, "read", "so the verdict does without them")
                tracker.cluster.say_once("warning", lacking)
            if own and status_of(error) == 400 and query.fields:
                raise InputError(Problem(f"field-selector: {error}", tracker.wait.location))
            if assessment.state == "denied" and own:
                return _refusal(error, assessment.message)
            if status_of(error) in (0, 401):  # nothing more will be read with these credentials
                return _refusal(error, "")
        return assessment

    def _sweep(self, tracker: Tracker, view: View) -> Assessment | None:
        queries = sweep_queries(tracker.planned, tracker.cluster.namespace)
        assessment, found = sweep(
            queries, tracker.planned, self._plan.skips, view, found_before=tracker.has_appeared
        )
        tracker.query = queries[0]
        if not view.loading:
            self._expand(found)
        return assessment


def _refusal(error: Exception, forbidden: str) -> Assessment:
    if not isinstance(error, ClusterError):
        raise error
    if status_of(error) == 403:
        return Assessment("denied", f"{forbidden}: {error}", Cause.FORBIDDEN)
    if isinstance(error, ApiError) and error.status != 401:
        return Assessment(
            "denied", f"the server answered {error.status}: {error}", Cause.REQUEST_REFUSED
        )
    rejected = "the server rejects the credentials: " * isinstance(error, ApiError)
    return Assessment("denied", f"{rejected}{error}", Cause.CREDENTIALS)
