"""Is this object ready, going by its own status? Picks the rule for its kind."""

from collections.abc import Sequence

from ciwait.expr.cel import cel_forbids, eval_cel
from ciwait.expr.generation import staleness
from ciwait.model.assessment import Verdict, failed, ready, waiting
from ciwait.model.causes import Cause, Severity
from ciwait.model.kinds import Kind
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.model.plan import KindRule, Resource, Wait
from ciwait.model.pods import Pod, has_finished
from ciwait.rules.kinds.table import is_custom, rules_of, rules_of_kind
from ciwait.rules.objects.custom_status import custom_verdict
from ciwait.rules.pods.faults import pod_faults
from ciwait.rules.scene import NoCluster, RunFacts, Scene


def readiness(obj: Obj, wait: Wait, scene: Scene) -> Verdict:
    if obj.deleting and not has_finished(obj):
        return waiting("being deleted", Cause.BEING_DELETED)
    if stale := stale_status(obj, wait):
        return waiting(stale, Cause.STALE_STATUS)
    if taught := user_rule(obj.group, obj.kind, scene):
        return _by_user_rule(obj, taught)
    if is_custom(obj.group):
        return custom_verdict(obj, wait, scene)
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
        return custom_verdict(blank, wait, scene).state == "ready"
    return rules_of_kind(kind).existence_is_enough


def judge_offline(obj: Obj, rules: Sequence[KindRule] = ()) -> Verdict:
    wait, scene = Wait(obj.ref, Resource(obj.kind)), Scene(NoCluster(), 0, RunFacts(rules=rules))
    verdict = readiness(obj, wait, scene)
    if verdict.state == "waiting" and isinstance(obj, Pod):
        for fault in pod_faults(obj, wait, scene):
            if fault.severity is Severity.CERTAIN:
                return failed(f"{fault.summary}: {fault.evidence}", fault.cause)
    return verdict


def _by_user_rule(obj: Obj, rule: KindRule) -> Verdict:
    """In Flux's order: in progress, then failed, then current."""
    if rule.in_progress and cel_forbids(rule.in_progress, obj.raw):
        return waiting(f"in progress: {rule.in_progress}")
    if rule.failed and cel_forbids(rule.failed, obj.raw):
        return failed(f"its rule's `failed` holds: {rule.failed}")
    current = eval_cel(rule.current, obj.raw)
    if current is True:
        return ready("its rule's `current` holds")
    return waiting(f"not current: {current or rule.current}")
