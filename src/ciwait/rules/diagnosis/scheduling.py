"""What a pod or a claim asks for in vain, beside what the cluster has."""

from collections.abc import Iterator, Sequence

from ciwait.model.causes import Cause
from ciwait.model.kinds import CLAIM, NODE, STORAGE_CLASS, Query
from ciwait.model.objects import Obj, containers_of
from ciwait.model.records import Detail
from ciwait.model.shapes import Json, as_map, as_maps, as_text, dig
from ciwait.model.text import counted, some
from ciwait.rules.diagnosis.case import AboutFault, AboutHeld, Case
from ciwait.rules.diagnosis.events import claims_in_the_way
from ciwait.rules.diagnosis.pod_spec import spec_of
from ciwait.rules.diagnosis.template_diff import settings, words_of
from ciwait.rules.pods.faults.placement import REQUIRED, amount_of

_IMPLAUSIBLE_CORES = 50
_IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"
_MOST_CLAIMS = 5


def demands(about: AboutFault) -> Iterator[Detail]:
    if about.fault.cause != Cause.UNSCHEDULABLE:
        return
    spec = spec_of(about)
    if asked := (*_requests(spec), *_placement(spec)):
        yield Detail("asks", "of a node", asked)
    nodes = about.case.lookups.find(Query(NODE))
    if nodes and (offered := (*_room(spec, nodes), *_labels(spec, nodes), *_taints(nodes))):
        yield Detail("nodes", counted(len(nodes), "node"), offered)


def _requested(container: Json) -> Json:
    resources = as_map(container.get("resources"))
    return as_map(resources.get("limits")) | as_map(resources.get("requests"))


def _requests(spec: Json) -> Iterator[str]:
    for container in containers_of(spec):
        name = as_text(container.get("name"))
        if requested := _requested(container):
            amounts = (_amount(key, as_text(value)) for key, value in requested.items())
            yield f"container {name} requests {', '.join(amounts)}"
        for port in as_maps(container.get("ports")):
            if port.get("hostPort"):
                yield f"container {name} needs host port {as_text(port['hostPort'])}"


def _amount(resource: str, amount: str) -> str:
    if resource == "cpu" and amount.isdigit() and amount_of(amount) >= _IMPLAUSIBLE_CORES:
        return f"cpu {amount} (whole cores, unlike {amount}m)"
    return f"{resource} {amount}"


def _placement(spec: Json) -> Iterator[str]:
    for key, value in as_map(spec.get("nodeSelector")).items():
        yield f"nodeSelector {key}={as_text(value)}"
    for each in _node_expressions(spec):
        values = {path: setting.shown for path, setting in settings(each, ("affinity",))}
        words = (values.get(key) for key in ("key", "operator", "values"))
        yield f"nodeAffinity {' '.join(filter(None, words))}"
    for name in ("podAffinity", "podAntiAffinity"):
        for term in as_maps(dig(spec, "affinity", name, REQUIRED)):
            yield f"{name} {_spelt_out(term)}"
    for constraint in as_maps(spec.get("topologySpreadConstraints")):
        if constraint.get("whenUnsatisfiable") == "DoNotSchedule":
            yield f"topologySpreadConstraints {_spelt_out(constraint)}"
    for toleration in as_maps(spec.get("tolerations")):
        if not as_text(toleration.get("key")).startswith("node.kubernetes.io/"):  # every pod's
            yield f"tolerates {_spelt_out(toleration)}"


def _spelt_out(value: Json) -> str:
    return ", ".join(f"{path} {each.shown}" for path, each in settings(value, ("affinity",)))


def _node_expressions(spec: Json) -> list[Json]:
    terms = as_maps(dig(spec, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"))
    return [each for term in terms for each in as_maps(term.get("matchExpressions"))]


def _room(spec: Json, nodes: Sequence[Obj]) -> Iterator[str]:
    for resource in dict.fromkeys(key for each in containers_of(spec) for key in _requested(each)):
        amounts = (as_text(dig(node.status, "allocatable", resource)) for node in nodes)
        most = max(amounts, key=amount_of)
        if not amount_of(most):
            yield f"none has {resource}"
        else:
            shown = f"{amount_of(most) / 2**30:.1f}Gi" if most.endswith("Ki") else most
            yield f"the largest has {resource} {shown}, for all its pods together"


def _labels(spec: Json, nodes: Sequence[Obj]) -> Iterator[str]:
    keys = [
        *as_map(spec.get("nodeSelector")),
        *(as_text(e.get("key")) for e in _node_expressions(spec)),
    ]
    for key in dict.fromkeys(keys):
        values = sorted({node.labels[key] for node in nodes if key in node.labels})
        yield f"label {key} is {some(values, 6)}" if values else f"none has the label {key}"


def _taints(nodes: Sequence[Obj]) -> Iterator[str]:
    taints = {
        f"{as_text(taint.get('key'))}={as_text(taint.get('value'))}:{as_text(taint.get('effect'))}"
        for node in nodes
        for taint in as_maps(node.spec.get("taints"))
    }
    if taints:
        yield f"taints: {some(sorted(taints), 6)}"


def of_a_fault(about: AboutFault) -> Iterator[Detail]:
    return _unbound(claims_in_the_way(about), about.case)


def of_what_holds(about: AboutHeld) -> Iterator[Detail]:
    is_pending = about.obj.kind == CLAIM.name and about.obj.status.get("phase") == "Pending"
    return _unbound([about.obj] if is_pending and not about.obj.deleting else [], about.case)


def _unbound(claims: Sequence[Obj], case: Case) -> Iterator[Detail]:
    if not claims:
        return
    names = some([claim.name for claim in claims])
    yield Detail("claims", f"{names}: not bound", tuple(map(_asks, claims[:_MOST_CLAIMS])))
    if (classes := case.lookups.find(Query(STORAGE_CLASS))) is not None:
        defaults = [each.name for each in classes if each.annotations.get(_IS_DEFAULT) == "true"]
        listed = some([each.name for each in classes], 8)
        text = f"{listed}; the default is {some(defaults) or 'not set'}"
        yield Detail("classes", text if classes else "the cluster has no StorageClass")


def _asks(claim: Obj) -> str:
    size = as_text(dig(claim.spec, "resources", "requests", "storage"))
    name, volume = (as_text(claim.spec.get(key)) for key in ("storageClassName", "volumeName"))
    parts = [size, *words_of(claim.spec.get("accessModes"))]
    parts += [f"storageClassName {name}" if name else "no storageClassName"]
    parts += [f"volumeName {volume}"] if volume else []
    return f"{claim.name} asks for {', '.join(filter(None, parts))}"
