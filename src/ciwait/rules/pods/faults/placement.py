"""A pod that no node takes. It is due only if none ever could, and no autoscaler is on it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ciwait.expr.selectors import selector_from_spec
from ciwait.model.assessment import Fault
from ciwait.model.causes import Cause
from ciwait.model.kinds import NODE, POD, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.pods import Pod
from ciwait.model.shapes import Json, as_maps, as_text, dig
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.scene import Scene, Stretch

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_QUANTITY = re.compile(r"(\d{1,20}(?:\.\d{1,20})?)(?:(m)|([kKMGTPE])(i?))?")
# The scheduler's words, which count the nodes for each reason.
_REASONS = re.compile(r"0/([1-9]\d*) nodes are available: (.*?)\.(?: |$)")
_LACKS = re.compile(r"Insufficient ([\w./-]*\w)")
# Nodes have these while they come up, are drained or are under pressure.
_PASSING_TAINT = re.compile(
    r"node\.(cloudprovider\.)?kubernetes\.io/|not-?ready|karpenter\.sh/|ClusterAutoscaler|startup",
    re.IGNORECASE,
)
_TAKEN_UP = ("TriggeredScaleUp", "Nominated")  # by the cluster autoscaler, and by Karpenter
_TURNED_DOWN = "NotTriggerScaleUp"

_HOPELESS = Stretch()


def unschedulable(pod: Pod, message: str, wait: Wait, scene: Scene) -> Fault:
    fault = Fault(Cause.UNSCHEDULABLE, pod, "no node fits", "cannot be scheduled", evidence=message)
    since = scene.since(_HOPELESS, (pod.uid, message))
    if not scene.reached(since + grace_for(Cause.UNSCHEDULABLE, wait)):
        return fault
    is_due = not _may_get_a_node(pod, scene) and _can_never_fit(pod, message, scene)
    return replace(fault, due=is_due, attempt_began=scene.now)


def _may_get_a_node(pod: Pod, scene: Scene) -> bool:
    events = scene.events(pod)
    answers = [event for event in events or () if event.reason in (*_TAKEN_UP, _TURNED_DOWN)]
    latest = max(answers, key=lambda event: event.last, default=None)
    return events is None or bool(latest and latest.reason != _TURNED_DOWN)


def _can_never_fit(pod: Pod, message: str, scene: Scene) -> bool:
    found = _REASONS.search(message)
    whole = scene.snapshot.find_if_allowed(Query(POD, pod.namespace, pod.name, whole=True))
    if not (found and whole):
        return False
    spec, nodes = whole[0].spec, scene.snapshot.find_if_allowed(Query(NODE))
    taints = (t for node in nodes or () for t in as_maps(node.spec.get("taints")))
    if _PASSING_TAINT.search(" ".join((found[2], *(as_text(t.get("key")) for t in taints)))):
        return False
    lacking = _LACKS.findall(found[2])
    if nodes and any(_exceeds_every_node(spec, resource, nodes) for resource in lacking):
        return True
    # Where the nodes are hidden, the scheduler may say that even an empty one would not do.
    is_too_large = not nodes and f"available: {found[1]} Preemption is not helpful" in message

    def is_lasting(reason: str) -> bool:
        if "pod anti-affinity" in reason or "pods anti-affinity" in reason:
            return _repels_only_its_own(pod, spec, scene)
        is_named_taint = "taint" in reason and ("{" in reason or bool(nodes))
        is_size = is_too_large and "Insufficient" in reason
        return is_named_taint or is_size or "node affinity/selector" in reason

    return all(map(is_lasting, re.split(r", (?=\d+ )", found[2])))


def _exceeds_every_node(spec: Json, resource: str, nodes: Sequence[Obj]) -> bool:
    def asked(key: str) -> list[float]:
        containers = as_maps(spec.get(key))
        return [amount_of(dig(each, "resources", "requests", resource)) for each in containers]

    needed = max([sum(asked("containers")), *asked("initContainers")])
    return all(needed > amount_of(dig(node.status, "allocatable", resource)) for node in nodes)


def _repels_only_its_own(pod: Pod, spec: Json, scene: Scene) -> bool:
    """And none of those is on its way out, or may yet get ready and so let an old one go."""
    terms = as_maps(dig(spec, "affinity", "podAntiAffinity", REQUIRED))
    selectors = [selector_from_spec(term.get("labelSelector")) for term in terms]
    if not selectors or not all(selector.matches(pod.labels) for selector in selectors):
        return False
    found = (
        scene.snapshot.find(Query(POD, pod.namespace, labels=str(selector))) or ()
        for selector in selectors
    )
    others = (o for each in found for o in each if isinstance(o, Pod) and o.uid != pod.uid)
    return all(other.ready and not other.deleting for other in others if other.node)


def amount_of(quantity: object) -> float:
    if not (parts := _QUANTITY.fullmatch(as_text(quantity))):
        return 0
    amount, milli, prefix, binary = parts.groups()
    power = "KMGTPE".index(prefix.upper()) + 1 if prefix else 0
    return float(amount) * (0.001 if milli else 1) * int(pow(1024 if binary else 1000, power))
