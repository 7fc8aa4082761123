"""Is this object ready, going by its own status? Picks the rule for its kind."""

from collections.abc import Sequence
from typing import NamedTuple

from ciwait.expr.cel import eval_cel
from ciwait.expr.generation import staleness
from ciwait.model.causes import Cause, Severity
from ciwait.model.kinds import Kind, built_in
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.plan import KindRule, Resource, Wait
from ciwait.model.pods import Pod
from ciwait.model.query import Query
from ciwait.model.verdict import Verdict, failed, ready, waiting
from ciwait.model.workloads import has_finished
from ciwait.rules import custom
from ciwait.rules.kinds.table import EXISTS, is_custom, rules_of, rules_of_kind
from ciwait.rules.memory import FirstValue, Stretch
from ciwait.rules.pods.faults import pod_faults
from ciwait.rules.scene import NoCluster, Scene

_FIRST_STATUS = 3  # how long a running controller may take to write one

_NO_STATUS = Stretch()
_FIRST_SEEN = FirstValue[Obj]()


class _Settles(NamedTuple):
    """When the verdict on a custom resource changes though the object does not."""

    at: float


def readiness(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if obj.deleting and not has_finished(obj):
        return waiting("being deleted", Cause.BEING_DELETED)
    if stale := stale_status(obj, wait):
        return waiting(stale, Cause.STALE_STATUS)
    if taught := user_rule(obj.group, obj.kind, scene):
        return _by_user_rule(obj, taught)
    if is_custom(obj.group):
        return _custom(obj, wait, scene)
    return rules_of(obj).status(obj, wait, scene)


def stale_status(obj: Obj, wait: Wait) -> str | None:
    return staleness(obj) if wait.check_generation and not has_finished(obj) else None


def user_rule(group: str, kind: str, scene: Scene) -> KindRule | None:
    for rule in reversed(scene.rules):
        if (rule.group, rule.kind.lower()) == (group, kind.lower()):
            return rule
    return None


def only_has_to_exist(kind: Kind, wait: Wait, scene: Scene) -> bool:
    if wait.checks or wait.goal != "ready":
        return not wait.checks and wait.goal == "exists"
    if user_rule(kind.group, kind.name, scene):
        return False
    if is_custom(kind.group):
        blank = parse_object({"apiVersion": kind.api_version, "kind": kind.name})
        return _custom(blank, wait, scene).state == "ready"
    return rules_of_kind(kind).existence_is_enough


def judge_offline(obj: Obj, rules: Sequence[KindRule] = ()) -> Verdict:
    wait, scene = Wait(obj.ref, Resource(obj.kind)), Scene(NoCluster(), 0, 0, rules)
    verdict = readiness(obj, wait, scene)
    if verdict.state == "waiting" and isinstance(obj, Pod):
        for fault in pod_faults(obj, wait, scene):
            if fault.severity is Severity.CERTAIN:
                return failed(f"{fault.summary}: {fault.evidence}", fault.cause)
    return verdict


def _by_user_rule(obj: Obj, rule: KindRule) -> Verdict:
    """In Flux's order: in progress, then failed, then current."""
    if rule.in_progress and eval_cel(rule.in_progress, obj.raw) is True:
        return waiting(f"in progress: {rule.in_progress}")
    if rule.failed and eval_cel(rule.failed, obj.raw) is True:
        return failed(f"its rule's `failed` holds: {rule.failed}")
    current = eval_cel(rule.current, obj.raw)
    if current is True:
        return ready("its rule's `current` holds")
    return waiting(f"not current: {current or rule.current}")


def _custom(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    known = _known(obj, wait, scene)
    if (settles := custom.settles_at(obj, known)) is not None:
        scene.remember(_Settles(settles), obj.uid)
    if latest := scene.recall(_Settles, obj.uid):
        scene.reached(latest.at)
    if verdict := custom.judge_family(obj, known):
        return verdict
    if obj.status:
        return custom.judge_general(obj, known)
    kind = scene.snapshot.kind_of(obj.group, obj.kind)
    schema = scene.snapshot.status_schema(kind) if kind else None
    if schema == "nothing":
        return EXISTS
    if kind and not kind.has_status:
        if schema == "anything":
            return EXISTS
        # Some controllers, such as Velero's, write a declared status without the subresource.
        since = scene.since(_NO_STATUS, obj.uid)
        if scene.reached(min(since + _FIRST_STATUS, scene.deadline(wait))):
            return ready(
                "exists", warning="its kind declares a status, but it has none" if schema else ""
            )
    return waiting("no status yet (if it never gets one, use `state: exists`)", Cause.NO_STATUS)


def _known(obj: Obj, wait: Wait, scene: Scene) -> custom.Known:
    if isinstance(scene.snapshot, NoCluster):
        return custom.Known()
    targets = _related(obj, scene)
    return custom.Known(
        check_generation=wait.check_generation,
        run_started=scene.started,
        now=scene.now,
        first_seen=scene.first(_FIRST_SEEN, obj.uid, obj),
        target=targets[0] if targets else None,
        target_readable=targets is not None,
        names_revision=bool(wait.revision),
    )


def _related(obj: Obj, scene: Scene) -> Sequence[Obj] | None:
    if not (related := custom.related(obj)):
        return None
    kind_name, _, group = related[0].partition(".")
    kind = scene.snapshot.kind_of(group, kind_name) if group else built_in(kind_name)
    return scene.snapshot.find(Query(kind, obj.namespace, related[1])) if kind else None
