"""A PodDisruptionBudget and the pods that it protects."""

from collections.abc import Iterator

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Finding
from ciwait.model.kinds import POD
from ciwait.model.query import Query
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.flaws import Flaw, Oddity
from ciwait.rules.wiring.pod_templates import all_templates, templates_at_hand


def to_pods(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    budget, namespace = finding.obj, finding.obj.namespace
    selector = selector_from_spec(budget.spec.get("selector"))
    if not selector or budget.status.get("expectedPods"):
        return
    at_hand = templates_at_hand(namespace, scene)
    if any(selector.matches(each.labels) for each in at_hand) or scene.snapshot.loading:
        return
    pods = scene.snapshot.find_if_allowed(Query(POD, namespace, labels=str(selector)))
    if pods is None or pods or scene.snapshot.loading:
        return
    if not any(selector.matches(each.labels) for each in all_templates(namespace, scene).found):
        yield Oddity(f"protects no pod: it selects {selector}, which no pod or workload has")
