"""Kinds of object, the built-in ones that are known without asking a cluster, and queries."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

# What a kind's OpenAPI schema lets its status hold.
StatusSchema = Literal["named fields", "anything", "nothing"]


class Kind(NamedTuple):
    name: str
    group: str
    version: str
    plural: str
    namespaced: bool = True
    aliases: tuple[str, ...] = ()  # short names, and the singular where it is not the name
    has_status: bool = True  # a status subresource

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def qualified(self) -> str:
        """As RBAC errors and kubectl spell it: `deployments.apps`."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def is_called(self, word: str) -> bool:
        word = word.lower()
        return word in (self.name.lower(), self.plural) or word in self.aliases


@dataclass(frozen=True, slots=True)
class Catalog:
    kinds: tuple[Kind, ...]  # in the server's order of preference
    broken_groups: frozenset[str] = frozenset()  # registered, but their API does not answer
    starting: bool = False  # then kinds may be missing from it
    slow_groups: frozenset[str] = frozenset()  # those of the broken ones that may yet answer


POD = Kind("Pod", "", "v1", "pods", aliases=("po",))
POD_LOGS = POD._replace(plural="pods/log")  # as RBAC names them
EVENT = Kind("Event", "", "v1", "events", aliases=("ev",))
NAMESPACE = Kind("Namespace", "", "v1", "namespaces", False, ("ns",))
SECRET = Kind("Secret", "", "v1", "secrets")
SERVICE = Kind("Service", "", "v1", "services", aliases=("svc",))
CONFIG_MAP = Kind("ConfigMap", "", "v1", "configmaps", aliases=("cm",))
CLAIM = Kind("PersistentVolumeClaim", "", "v1", "persistentvolumeclaims", aliases=("pvc",))
DEPLOYMENT = Kind("Deployment", "apps", "v1", "deployments", aliases=("deploy",))
REPLICA_SET = Kind("ReplicaSet", "apps", "v1", "replicasets", aliases=("rs",))
STATEFUL_SET = Kind("StatefulSet", "apps", "v1", "statefulsets", aliases=("sts",))
DAEMON_SET = Kind("DaemonSet", "apps", "v1", "daemonsets", aliases=("ds",))
CONTROLLER_REVISION = Kind("ControllerRevision", "apps", "v1", "controllerrevisions")
JOB = Kind("Job", "batch", "v1", "jobs")
ENDPOINT_SLICE = Kind("EndpointSlice", "discovery.k8s.io", "v1", "endpointslices")
CRON_JOB = Kind("CronJob", "batch", "v1", "cronjobs", aliases=("cj",))
REPLICATION_CONTROLLER = Kind(
    "ReplicationController", "", "v1", "replicationcontrollers", aliases=("rc",)
)
SERVICE_ACCOUNT = Kind("ServiceAccount", "", "v1", "serviceaccounts", aliases=("sa",))
NODE = Kind("Node", "", "v1", "nodes", False, ("no",))
STORAGE_CLASS = Kind("StorageClass", "storage.k8s.io", "v1", "storageclasses", False, ("sc",))

_ADMISSION, _RBAC, _NETWORKING = (
    "admissionregistration.k8s.io",
    "rbac.authorization.k8s.io",
    "networking.k8s.io",
)
INGRESS = Kind("Ingress", _NETWORKING, "v1", "ingresses", aliases=("ing",))
INGRESS_CLASS = Kind("IngressClass", _NETWORKING, "v1", "ingressclasses", False)

# Served at these versions by every cluster since Kubernetes 1.23.
BUILT_IN = (
    POD,
    EVENT,
    NAMESPACE,
    SECRET,
    CONFIG_MAP,
    DEPLOYMENT,
    REPLICA_SET,
    STATEFUL_SET,
    DAEMON_SET,
    CONTROLLER_REVISION,
    JOB,
    ENDPOINT_SLICE,
    STORAGE_CLASS,
    SERVICE,
    Kind("Endpoints", "", "v1", "endpoints", aliases=("ep",)),
    SERVICE_ACCOUNT,
    NODE,
    Kind("PersistentVolume", "", "v1", "persistentvolumes", False, ("pv",)),
    CLAIM,
    REPLICATION_CONTROLLER,
    Kind("ResourceQuota", "", "v1", "resourcequotas", aliases=("quota",)),
    Kind("LimitRange", "", "v1", "limitranges", aliases=("limits",)),
    CRON_JOB,
    Kind(
        "HorizontalPodAutoscaler", "autoscaling", "v2", "horizontalpodautoscalers", True, ("hpa",)
    ),
    Kind("PodDisruptionBudget", "policy", "v1", "poddisruptionbudgets", aliases=("pdb",)),
    INGRESS,
    INGRESS_CLASS,
    Kind("NetworkPolicy", _NETWORKING, "v1", "networkpolicies", aliases=("netpol",)),
    Kind("Role", _RBAC, "v1", "roles"),
    Kind("RoleBinding", _RBAC, "v1", "rolebindings"),
    Kind("ClusterRole", _RBAC, "v1", "clusterroles", False),
    Kind("ClusterRoleBinding", _RBAC, "v1", "clusterrolebindings", False),
    Kind("MutatingWebhookConfiguration", _ADMISSION, "v1", "mutatingwebhookconfigurations", False),
    Kind(
        "ValidatingWebhookConfiguration", _ADMISSION, "v1", "validatingwebhookconfigurations", False
    ),
    Kind(
        "CustomResourceDefinition",
        "apiextensions.k8s.io",
        "v1",
        "customresourcedefinitions",
        False,
        ("crd", "crds"),
    ),
    Kind("APIService", "apiregistration.k8s.io", "v1", "apiservices", False),
    Kind("PriorityClass", "scheduling.k8s.io", "v1", "priorityclasses", False, ("pc",)),
    Kind("Lease", "coordination.k8s.io", "v1", "leases"),
)

# The kinds that keep a number of pods running, by group and name.
WORKLOADS = frozenset(
    {
        ("apps", "Deployment"),
        ("apps", "ReplicaSet"),
        ("apps", "StatefulSet"),
        ("apps", "DaemonSet"),
        ("", "ReplicationController"),
    }
)

_BY_WORD = {
    word: kind for kind in BUILT_IN for word in (kind.name.lower(), kind.plural, *kind.aliases)
}


def built_in(word: str, group: str | None = None) -> Kind | None:
    """The built-in kind that kubectl would take `word` for."""
    kind = _BY_WORD.get(word.lower())
    return kind if kind and group in (None, kind.group) else None


class Query(NamedTuple):
    kind: Kind
    namespace: str = ""  # empty: every namespace, or a kind that has none
    name: str = ""
    labels: str = ""
    fields: str = ""
    whole: bool = False  # an expression reads the object, so none of it may be dropped
    about: str = ""  # for events: the uid of their object
    metadata_only: bool = False


# What releases a workload's changes in its place, and where it names that workload.
RELEASERS = {("flagger.app", "Canary"): "targetRef", ("argoproj.io", "Rollout"): "workloadRef"}
