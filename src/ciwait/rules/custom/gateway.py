"""Gateway API routes, which have a status for each parent and none of their own."""

from ciwait.model.objects import Obj, read_conditions
from ciwait.model.shapes import Json, as_map, as_maps, as_text
from ciwait.model.verdict import Verdict, ready, waiting
from ciwait.rules.custom.conditions import condition_signals
from ciwait.rules.custom.general import subject_of
from ciwait.rules.custom.known_facts import Known
from ciwait.rules.custom.signals import NO_STATUS, held_by


def judge_route(obj: Obj, known: Known) -> Verdict:
    reports = [
        (_parent(as_map(item.get("parentRef")), obj), read_conditions(item.get("conditions")))
        for item in as_maps(obj.status.get("parents"))
    ]
    # Going by the spec ignores reports that a controller left behind for a former parent.
    parents = [_parent(item, obj) for item in as_maps(obj.spec.get("parentRefs"))]
    parents = parents or [parent for parent, _ in reports]
    if not parents:
        return waiting("no parent has accepted it yet") if obj.status else NO_STATUS
    for parent in parents:
        found = [item for name, items in reports if _covers(name, parent) for item in items]
        label = "/".join(filter(None, parent[1:]))
        if against := [
            signal._replace(text=f"{label}: {signal.text}")
            for signal in condition_signals(found, subject_of(obj, known))
            if not signal.ok
        ]:
            return held_by(against)
        if not any(item.type == "Accepted" and item.true for item in found):
            return waiting(f"{label} has not accepted it yet")
    return ready(f"accepted by {', '.join(dict.fromkeys(parent[1] for parent in parents))}")


def _parent(reference: Json, route: Obj) -> tuple[str, str, str]:
    namespace = as_text(reference.get("namespace")) or route.namespace
    return namespace, as_text(reference.get("name")), as_text(reference.get("sectionName"))


def _covers(reported: tuple[str, str, str], parent: tuple[str, str, str]) -> bool:
    """Controllers differ on whether they repeat the listener's name and the namespace."""
    return all(a == b or not a or not b for a, b in zip(reported, parent, strict=True))
