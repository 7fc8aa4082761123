"""The built-in kinds that have a rule."""

from collections.abc import Callable

from ciwait.model.objects import Obj
from ciwait.model.plan import Wait
from ciwait.model.verdict import Verdict
from ciwait.rules.kinds import batch, cluster, deployment, network, storage, workloads
from ciwait.rules.scene import Scene

Rule = Callable[[Obj, Wait, Scene], Verdict]


RULES: dict[tuple[str, str], Rule] = {
    ("apps", "Deployment"): deployment.deployment,
    ("apps", "StatefulSet"): workloads.stateful_set,
    ("apps", "DaemonSet"): workloads.workload,
    ("apps", "ReplicaSet"): workloads.workload,
    ("", "ReplicationController"): workloads.workload,
    ("batch", "Job"): batch.job,
    ("", "Pod"): batch.pod,
    ("", "PersistentVolumeClaim"): storage.claim,
    ("", "PersistentVolume"): storage.volume,
    ("", "Service"): network.service,
    ("networking.k8s.io", "Ingress"): network.has_address,
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"): network.webhooks,
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"): network.webhooks,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): cluster.definition,
    ("apiregistration.k8s.io", "APIService"): cluster.api_service,
    ("", "Namespace"): cluster.namespace,
    ("", "Node"): cluster.node,
    ("policy", "PodDisruptionBudget"): cluster.disruption_budget,
    ("autoscaling", "HorizontalPodAutoscaler"): cluster.autoscaler,
}
