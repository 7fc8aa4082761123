"""A Service and the pods that it selects."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ciwait.model.assessment import Finding
from ciwait.model.causes import Cause
from ciwait.model.kinds import POD, SERVICE, Query
from ciwait.model.objects import Obj
from ciwait.rules.kinds.service import pods_behind, selector_of, selects
from ciwait.rules.scene import Scene
from ciwait.rules.wiring import target_ports
from ciwait.rules.wiring.backends import routes_to
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity
from ciwait.rules.wiring.label_matches import Closeness, LabelMatch, closest_first, written
from ciwait.rules.wiring.pod_templates import (
    PodTemplate,
    Templates,
    all_templates,
    live,
    operator_may_act,
    templates_at_hand,
    templates_of,
)

_NEAR_MISSES = (Closeness.TYPO, Closeness.SAME_NAME)
_MOST_SHOWN = 3
_HAS_PODS_ELSEWHERE = ("service.cilium.io/global", "io.cilium/global-service")  # other clusters
# Short of a typo, a workload that has just passed may be about to make or label the pods.
_TO_MAKE_PODS = 10


class _SelectedWorkload(NamedTuple):
    """Where to look first, so that no Service goes through every workload at every change."""

    name: str


def to_pods(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    service, selector = finding.obj, selector_of(finding.obj)
    headless = service.spec.get("clusterIP") == "None"
    if not selector or headless or service.spec.get("type") == "ExternalName":
        return
    template = _selected_at_hand(service, scene)
    if template and (
        template.scaled_to_zero or target_ports.has_its_target_ports(service, template)
    ):
        return
    if scene.snapshot.loading:
        return
    selected = pods_behind(service, scene)
    if pods := live(selected or ()):
        yield from target_ports.to_container_ports(service, pods, scene)
    elif selected is not None and not template and not scene.snapshot.loading:
        templates = all_templates(service.namespace, scene)
        if not any(selects(selector, each.labels) for each in templates.found):
            yield from _selects_nothing(service, templates, scene)


def _selected_at_hand(service: Obj, scene: Scene) -> PodTemplate | None:
    """In a healthy release this finds the workload, and nothing more has to be read."""
    selector, last = selector_of(service), scene.recall(_SelectedWorkload, service.uid)
    for name in (last.name if last else service.name, ""):
        for template in templates_at_hand(service.namespace, scene, name):
            if selects(selector, template.labels):
                scene.remember(_SelectedWorkload(template.owner.name), service.uid)
                return template
    return None


def _selects_nothing(service: Obj, templates: Templates, scene: Scene) -> Iterator[Flaw]:
    if scene.snapshot.loading:
        return
    matches = closest_first(service, templates.found)
    near = _unserved_near_miss(service, matches, scene)
    uses = [] if near else list(uses_of(service, scene))
    if uses and not _adding_keys(matches) and scene.rolled_out_at() is not None:
        # It is about to fail, and pods that an operator makes have no template to compare.
        if (pods := scene.snapshot.find(Query(POD, service.namespace))) is None:
            return  # they could be read before, so the credentials have run out
        labelled = [each for pod in live(pods) if pod.labels for each in templates_of(pod)]
        matches = closest_first(service, [*templates.found, *labelled])
    wanted = f"selects {written(selector_of(service))}"
    if not near and (partial := _adding_keys(matches)):
        if not partial.template.scaled_to_zero:
            yield Oddity(f"{wanted}, which no pod has just now; {partial}")
        return
    shown = [near] if near else _worth_showing(matches)
    both_sides = f"{wanted}; {shown[0]}" if shown else f"{wanted}; no pod or workload has that"
    is_global = any(
        service.annotations.get(key, "").lower() == "true" for key in _HAS_PODS_ELSEWHERE
    )
    if not (near or uses) or not templates.complete or is_global:
        yield Oddity(f"has no pods: it {both_sides}")
        return
    yield Breakage(
        Cause.SELECTS_NO_POD,
        "selects no pod",
        both_sides,
        (*map(str, shown[1:]), *(uses or ["no Service selects that workload"])),
        _grace(shown, scene, is_unserved=near is not None),
    )


def _grace(shown: Sequence[LabelMatch], scene: Scene, *, is_unserved: bool) -> float | None:
    """A likeness to a workload that has its own Service may be chance, as in `db-1` and `db-2`."""
    is_typo = bool(shown) and shown[0].closeness is Closeness.TYPO
    if operator_may_act(scene) and not (is_typo and is_unserved):
        return None
    return 0 if is_typo else _TO_MAKE_PODS


def _unserved_near_miss(
    service: Obj, matches: Sequence[LabelMatch], scene: Scene
) -> LabelMatch | None:
    near = [m for m in matches if m.closeness in _NEAR_MISSES and not m.template.scaled_to_zero]
    services = scene.snapshot.find(Query(SERVICE, service.namespace)) if near else None
    if services is None:
        return None
    selectors = [selector_of(each) for each in services]
    unserved = (m for m in near if not any(selects(s, m.template.labels) for s in selectors))
    return next(unserved, None)


def _adding_keys(matches: Sequence[LabelMatch]) -> LabelMatch | None:
    return next((match for match in matches if match.closeness is Closeness.ADDS_KEYS), None)


def _worth_showing(matches: Sequence[LabelMatch]) -> list[LabelMatch]:
    """A workload stands for its pods, and one pod for its siblings."""
    distinct: dict[str, LabelMatch] = {}
    for match in sorted(matches, key=lambda m: (m.closeness, m.template.owner.kind == "Pod")):
        if match.instead or match.template.owner.kind != "Pod":
            distinct.setdefault(written(match.instead or match.template.labels), match)
    return list(distinct.values())[:_MOST_SHOWN]


def uses_of(service: Obj, scene: Scene) -> Iterator[str]:
    """What shows that it is meant to take traffic."""
    if (type_ := service.spec.get("type")) in ("LoadBalancer", "NodePort"):
        yield f"it is a {type_}"
    else:
        yield from sorted({f"{each.route.ref} routes to it" for each in routes_to(service, scene)})
