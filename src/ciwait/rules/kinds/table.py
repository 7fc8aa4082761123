"""The built-in kinds that have rules, and the way to ask for them."""

from collections.abc import Sequence

from ciwait.model.assessment import IT_EXISTS, ready
from ciwait.model.kinds import Kind
from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.rules.kinds import (
    claim,
    daemon_set,
    deployment,
    job,
    pod,
    replica_set,
    service,
    simple,
    stateful_set,
)
from ciwait.rules.kinds.record import KindRules, WorkloadRules
from ciwait.rules.kinds.replicas import Replicas
from ciwait.rules.pods.revisions import OwnedPods
from ciwait.rules.scene import Scene

RULES: dict[tuple[str, str], KindRules] = {
    ("apps", "Deployment"): deployment.RULES,
    ("apps", "StatefulSet"): stateful_set.RULES,
    ("apps", "DaemonSet"): daemon_set.RULES,
    ("apps", "ReplicaSet"): replica_set.RULES,
    ("", "ReplicationController"): replica_set.REPLICATION_CONTROLLER,
    ("batch", "Job"): job.RULES,
    ("", "Pod"): pod.RULES,
    ("", "PersistentVolumeClaim"): claim.RULES,
    ("", "PersistentVolume"): simple.VOLUME,
    ("", "Service"): service.RULES,
    ("networking.k8s.io", "Ingress"): service.INGRESS,
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"): simple.WEBHOOK_CONFIGURATION,
    (
        "admissionregistration.k8s.io",
        "ValidatingWebhookConfiguration",
    ): simple.WEBHOOK_CONFIGURATION,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): simple.DEFINITION,
    ("apiregistration.k8s.io", "APIService"): simple.API_SERVICE,
    ("", "Namespace"): simple.NAMESPACE_RULES,
    ("", "Node"): simple.NODE,
    ("policy", "PodDisruptionBudget"): simple.DISRUPTION_BUDGET,
    ("autoscaling", "HorizontalPodAutoscaler"): simple.AUTOSCALER,
}

EXISTS = ready(IT_EXISTS)
_ANY_OTHER = KindRules(status=lambda obj, wait, scene: EXISTS, existence_is_enough=True)
_WORKLOADS = {name: rules.workload for (_, name), rules in RULES.items() if rules.workload}


_BUILT_IN_GROUPS = frozenset(
    {group for group, _ in RULES}
    | {
        f"{name}.k8s.io"
        for name in (
            "certificates",
            "coordination",
            "discovery",
            "events",
            "flowcontrol.apiserver",
            "internal.apiserver",
            "node",
            "rbac.authorization",
            "resource",
            "scheduling",
            "storage",
        )
    }
)


def is_custom(group: str) -> bool:
    return group not in _BUILT_IN_GROUPS


def rules_of(obj: Obj) -> KindRules:
    return RULES.get((obj.group, obj.kind), _ANY_OTHER)


def rules_of_kind(kind: Kind) -> KindRules:
    return RULES.get((kind.group, kind.name), _ANY_OTHER)


def workload_rules(workload: Obj) -> WorkloadRules:
    return _WORKLOADS[workload.kind]


def replicas_of(workload: Obj) -> Replicas:
    return workload_rules(workload).replicas(workload)


def stuck_on_old_pod(workload: Obj, owned: OwnedPods) -> str | None:
    return workload_rules(workload).stuck_on_old_pod(workload, owned)


def pods_of(obj: Obj, scene: Scene, among: Sequence[Pod] | None = None) -> OwnedPods | None:
    """None when pods may not be read. `among` saves a read where they are at hand."""
    find = rules_of(obj).pods or workload_rules(obj).pods
    return find(obj, scene, among)
