"""What cannot cure a failing object, because it is itself waiting for that object."""

from collections.abc import Callable, Iterable, Sequence

from ciwait.model.assessment import Finding
from ciwait.model.kinds import SERVICE
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_maps, as_text, dig
from ciwait.rules.kinds.service import selects_pods_of
from ciwait.rules.kinds.table import rules_of
from ciwait.rules.pods.descriptions import holding_init_container
from ciwait.rules.pods.revisions import deployment_name

ServicesIn = Callable[[str], Sequence[Obj]]  # of a namespace


def dependents(failing: Finding, held: Iterable[Finding], services_in: ServicesIn) -> set[Finding]:
    """Those of `held` that wait for it, directly or through each other."""
    found: set[Finding] = set()
    left, awaited = list(held), [failing]
    while awaited and left:
        target = awaited.pop()
        direct = [
            each for each in left if _contains(each, target) or _calls(each, target, services_in)
        ]
        found.update(direct)
        awaited += direct
        left = [each for each in left if each not in found]
    return found


def ties_of(held: Iterable[Finding]) -> set[str]:
    """The objects and hosts by which they may depend on another object. Most waits have none."""
    return {tie for each in held for tie in (_hosts(each) if each.pods else [each.obj.uid])}


def workload_name(obj: Obj) -> str:
    if isinstance(obj, Pod) and obj.owner:
        return deployment_name(obj) or obj.owner.name
    return obj.name


def _contains(finding: Finding, target: Finding) -> bool:
    obj, inner = finding.obj, target.obj
    if obj.uid == inner.uid or (inner.owner and inner.owner.uid == obj.uid):
        return True
    if obj.namespace == inner.namespace and rules_of(obj).depends_on(obj, target):
        return True
    return _lists(obj, inner)


def _lists(obj: Obj, inner: Obj) -> bool:
    """In an Argo CD Application's resources, or a Flux inventory, or by a Flux label."""
    wanted = (inner.group, inner.kind, inner.namespace, inner.name)
    for each in as_maps(obj.status.get("resources")):
        if tuple(as_text(each.get(k)) for k in ("group", "kind", "namespace", "name")) == wanted:
            return True
    identity = f"{inner.namespace}_{inner.name}_{inner.group}_{inner.kind}"
    if any(each.get("id") == identity for each in as_maps(dig(obj.status, "inventory", "entries"))):
        return True
    named = tuple(inner.labels.get(f"{obj.group}/{key}") for key in ("namespace", "name"))
    return named == (obj.namespace, obj.name)


def _hosts(finding: Finding) -> set[str]:
    """Those that the init containers name which hold its pods, if that is all that holds them."""
    hosts: set[str] = set()
    for pod in finding.pods:
        if not (pod.ready or pod.finished):
            init = holding_init_container(pod)
            if not (init and init.state == "running" and init.spec.hosts):
                return set()
            hosts |= init.spec.hosts
    return hosts


def _calls(finding: Finding, target: Finding, services_in: ServicesIn) -> bool:
    namespace = target.obj.namespace
    nearby = finding.obj.namespace == namespace
    names = {name for host in _hosts(finding) for name in _service_names(host, namespace, nearby)}
    if not names:
        return False
    if names & {workload_name(target.obj), as_text(target.obj.spec.get("serviceName"))}:
        return True
    if target.obj.kind == SERVICE.name:
        return False
    return any(
        each.name in names and selects_pods_of(each, target) for each in services_in(namespace)
    )


def _service_names(host: str, namespace: str, nearby: bool) -> list[str]:
    """What `db`, `db.shop.svc` or `db-0.db` may mean in a namespace. `nearby`: asked from it."""
    labels = host.partition(".svc")[0].split(".")
    names = labels[-2:-1] if labels[-1] == namespace and len(labels) <= 3 else []
    is_short = ".svc" not in host and (len(labels) == 1 or labels[0].rpartition("-")[2].isdigit())
    return [*names, labels[-1]] if nearby and is_short and len(labels) <= 2 else names
