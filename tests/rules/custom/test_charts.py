"""Kinds that charts ship beside an application. The statuses are model-written, after each API."""

import pytest

from ciwait.model.parse import parse_object
from ciwait.rules.custom import Known, judge_family, related, settles_at
from ciwait.rules.objects.readiness import judge_offline
from tests.rules.custom.objects import at, condition, having, make, outcome

SYNCED_OUT = {"output": {"secret": {"name": "db"}}}
MONITOR = having("Created", "Active", id=7)
INITIALIZED = {"currentState": "Initialized", "availableReplicas": 4}
SCRAPED = "main.monitoring.vmagent.victoriametrics.com/Applied"
RECONCILED = "AgentReconcile=True:reconcile_succeed"
CHART = make("HelmChart.helm.cattle.io", having("JobCreated", "Failed=False", jobName="install"))


def pool(*conditions, generation=2):
    counts = [f"cilium.io/IPs{name}=Unknown:noreason" for name in ("Total", "Available", "Used")]
    items = [*counts, *conditions]
    return having(*(condition(item, observedGeneration=generation) for item in items))


def collector(counts):
    return {"version": "0.100.0", "scale": {"statusReplicas": counts}}


def agents(ready):
    return {"desired": 3, "ready": ready, "available": ready, "upToDate": 3, "state": "Running"}


# For each kind with a line in the tables: the outcome, the status and, where it matters, the spec.
CASES = {
    "KongPlugin.configuration.konghq.com": [("ready", {}), ("waiting", having("Programmed=False"))],
    "KongClusterPlugin.configuration.konghq.com": [("ready", {})],
    "TCPIngress.configuration.konghq.com": [
        ("ready", {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}})
    ],
    "TLSCertificateDelegation.projectcontour.io": [("ready", {})],
    "Mapping.getambassador.io": [("ready", {}), ("waiting", {"state": "Inactive"})],
    "Host.getambassador.io": [
        ("ready", {}),
        ("ready", {"state": "Ready", "tlsCertificateSource": "ACME"}),
        ("waiting", {"state": "Initial"}),
        ("waiting", {"state": "Error", "errorReason": "rate limited"}),
    ],
    "EnvoyProxy.gateway.envoyproxy.io": [
        ("ready", {}),
        ("ready", {"ancestors": [having("Accepted", "Warning=True:DeprecatedField")]}),
        ("waiting", {"ancestors": [having("Accepted=False:InvalidParameters")]}),
    ],
    "CiliumNetworkPolicy.cilium.io": [
        ("ready", {}),
        ("ready", having("Valid")),
        ("waiting", having("Valid=False")),
    ],
    "CiliumClusterwideNetworkPolicy.cilium.io": [("ready", {})],
    "CiliumBGPClusterConfig.cilium.io": [
        ("ready", {}),
        ("ready", having("cilium.io/NoMatchingNode=False", "cilium.io/MissingPeerConfigs=False")),
        ("waiting", having("cilium.io/NoMatchingNode")),
        ("waiting", having("cilium.io/ConflictingClusterConfig")),
    ],
    "CiliumBGPPeerConfig.cilium.io": [
        ("ready", {}),
        ("waiting", having("cilium.io/MissingAuthSecret")),
    ],
    "CiliumL2AnnouncementPolicy.cilium.io": [
        ("ready", {}),
        ("ready", having("io.cilium/bad-service-selector=False:error")),
        ("waiting", having("io.cilium/bad-service-selector=True:error")),
    ],
    "CiliumLoadBalancerIPPool.cilium.io": [
        ("ready", pool()),
        ("ready", pool("cilium.io/PoolConflict=False:resolved")),
        ("waiting", pool("cilium.io/PoolConflict=True:cidr_overlap")),
        ("stale-status", pool(generation=1)),
    ],
    "VerticalPodAutoscaler.autoscaling.k8s.io": [
        ("no-status", {}),
        ("ready", having("RecommendationProvided=False:NoPodsMatched", "NoPodsMatched")),
        ("waiting", having("RecommendationProvided", "ConfigUnsupported")),
    ],
    "ManagedCertificate.networking.gke.io": [
        ("waiting", {"certificateStatus": "Provisioning"}),
        ("ready", {"certificateStatus": "Active", "domainStatus": [{"status": "Active"}]}),
    ],
    "AzureKeyVaultSecret.spv.no": [
        ("ready", {}, {"output": {"secret": {"name": ""}}}),
        ("no-status", {}, SYNCED_OUT),
        ("no-status", {}, {"output": {"configMap": {"name": "db"}}}),
        ("ready", {"secretHash": "ab", "lastAzureUpdate": at(5)}, SYNCED_OUT),
    ],
    "VaultDynamicSecret.secrets.hashicorp.com": [
        ("ready", {"lastGeneration": 2, "secretLease": {"id": "a", "renewable": False}}),
        ("stale-status", {"lastGeneration": 1}),
    ],
    "ClusterSPIFFEID.spire.spiffe.io": [
        ("ready", {}),
        ("ready", {"stats": {"podsSelected": 2, "entryFailures": 0}}),
        ("waiting", {"stats": {"podsSelected": 2, "entryFailures": 2}}),
        ("waiting", {"stats": {"podsSelected": 2, "podEntryRenderFailures": 1}}),
    ],
    "VMServiceScrape.operator.victoriametrics.com": [
        ("ready", {}),
        ("ready", having(SCRAPED, updateStatus="operational")),
        ("waiting", having(f"{SCRAPED}=False", updateStatus="failed")),
    ],
    "VMRule.operator.victoriametrics.com": [("ready", {}), ("waiting", {"status": "failed"})],
    "OpenTelemetryCollector.opentelemetry.io": [
        ("ready", {"version": "0.100.0", "scale": {}}, {"mode": "sidecar"}),
        ("ready", {"version": "0.100.0", "scale": {}}, {"mode": "daemonset"}),
        ("no-status", {}, {"mode": "daemonset"}),
        ("waiting", collector("0/0"), {"mode": "daemonset"}),
        ("waiting", collector("1/3"), {"mode": "daemonset"}),
        ("ready", collector("2/2"), {"mode": "deployment"}),
    ],
    "Instrumentation.opentelemetry.io": [("ready", {})],
    "DatadogMonitor.datadoghq.com": [
        ("ready", {**MONITOR, "monitorState": "Unknown"}),
        ("ready", {**MONITOR, "monitorState": "Alert", "triggeredState": [{"state": "Alert"}]}),
        ("waiting", having("Created", "Active=False", "Error")),
    ],
    "ClusterOutput.logging.banzaicloud.io": [
        ("ready", {"active": False}),
        ("waiting", {"active": True, "problems": ["no output target configured"]}),
    ],
    "Logging.logging.banzaicloud.io": [
        ("no-status", {}),
        ("ready", {}, {"flowConfigCheckDisabled": True}),
        ("ready", {"configCheckResults": {"ac2d4553": True}}),
        ("waiting", {"configCheckResults": {"ac2d4553": True, "0f3b11aa": False}}),
        ("waiting", {"configCheckResults": {"ac2d4553": True}, "problems": ["no namespace"]}),
    ],
    "ValidatingPolicy.policies.kyverno.io": [
        ("ready", {"conditionStatus": having("WebhookConfigured", ready=True), "generated": False}),
        ("waiting", {"conditionStatus": {"ready": False}, "generated": True}),
    ],
    "ClusterCleanupPolicy.kyverno.io": [("ready", {}, {"schedule": "0 0 * * 0"})],
    "Schedule.velero.io": [
        ("no-status", {}),
        ("ready", {}, {"paused": True}),
        ("ready", {"phase": "Enabled"}),
        ("waiting", {"phase": "FailedValidation"}, {"paused": True}),
    ],
    "Tenant.minio.min.io": [
        ("ready", {**INITIALIZED, "healthStatus": "green"}),
        ("waiting", {**INITIALIZED, "healthStatus": "yellow"}),
        ("waiting", {"currentState": "Provisioning initial users", "healthStatus": "green"}),
    ],
    "RedisReplication.redis.redis.opstreelabs.in": [("ready", {"masterNode": "cache-0"})],
    "Build.shipwright.io": [
        ("ready", {"registered": "True", "reason": "Succeeded"}),
        ("waiting", {"registered": "False", "reason": "BuildStrategyNotFound"}),
    ],
    "HelmChart.helm.cattle.io": [
        ("waiting", CHART.status),
        ("waiting", having("JobCreated=False", "Failed")),
    ],
}

# These need no line, and must go on needing none.
GENERAL = {
    "HTTPProxy.projectcontour.io": [
        ("waiting", {"currentStatus": "NotReconciled"}),
        ("ready", having("Valid", currentStatus="valid")),
        ("waiting", having("Valid=False", currentStatus="orphaned")),
    ],
    "VirtualServer.k8s.nginx.org": [
        ("ready", {"state": "Valid"}),
        ("waiting", {"state": "Warning"}),
    ],
    "ApisixRoute.apisix.apache.org": [
        ("ready", having("ResourcesAvailable")),
        ("ready", having("Accepted")),
    ],
    "NodePool.karpenter.sh": [
        ("ready", having("Ready", "NodeRegistrationHealthy=Unknown", nodes=0)),
        ("waiting", having("Ready=False", "NodeClassReady=False")),
    ],
    "EC2NodeClass.karpenter.k8s.aws": [("ready", having("Ready", "AMIsDeprecated"))],
    "OnePasswordItem.onepassword.com": [("ready", having("Ready"))],
    "VaultPKISecret.secrets.hashicorp.com": [
        ("ready", {"valid": True, "error": "", "lastGeneration": 2}),
        ("waiting", {"valid": False, "error": "VaultClientError"}),
    ],
    "PodMonitoring.monitoring.googleapis.com": [
        ("ready", having("ConfigurationCreateSuccess")),
        ("waiting", having("ConfigurationCreateSuccess=False")),
    ],
    "GrafanaDashboard.grafana.integreatly.org": [
        ("ready", having("DashboardSynchronized=True:ApplySuccessful")),
        ("waiting", having("NoMatchingInstance", NoMatchingInstances=True)),
    ],
    "DatadogAgent.datadoghq.com": [
        ("ready", having(RECONCILED, agent=agents(3))),
        ("waiting", having(RECONCILED, agent=agents(1))),
    ],
    "ClusterPolicy.kyverno.io": [
        ("ready", having("Ready", validatingadmissionpolicy={"generated": False}))
    ],
    "postgresql.acid.zalan.do": [
        ("ready", {"PostgresClusterStatus": "Running"}),
        ("waiting", {"PostgresClusterStatus": "SyncFailed"}),
    ],
}


@pytest.mark.parametrize(
    ("kind", "case"),
    [(kind, case) for kind, cases in (CASES | GENERAL).items() for case in cases],
    ids=str,
)
def test_each_kind_is_read_as_its_api_means_it(kind, case):
    expected, *body = case
    assert outcome(judge_offline(make(kind, *body))) == expected


@pytest.mark.parametrize(
    "kind",
    [
        "Backup.velero.io",
        "BackupStorageLocation.velero.io",
        "Schedule.velero.io",
        "ManagedCertificate.networking.gke.io",
    ],
)
def test_a_slow_controller_is_waited_for_though_the_kind_has_no_subresource(kind):
    assert outcome(judge_family(make(kind), Known())) == "no-status"


@pytest.mark.parametrize(
    ("now", "status", "expected", "settles"),
    [
        (101, {}, "no-status", 105),
        (101, having("Valid"), "ready", None),
        (105, {}, "ready", None),
        (105, having("Valid=False"), "waiting", None),
    ],
)
def test_a_new_object_gets_a_moment_to_receive_an_optional_status(now, status, expected, settles):
    metadata = {"name": "x", "creationTimestamp": at(100)}
    policy = make("CiliumNetworkPolicy.cilium.io", status, metadata=metadata)
    known = Known(run_started=100, now=now)
    assert (outcome(judge_family(policy, known)), settles_at(policy, known)) == (expected, settles)


@pytest.mark.parametrize(
    ("status", "metadata", "expected"),
    [
        ({"active": 1}, {}, "waiting"),
        (having("Complete"), {}, "ready"),
        (having("Complete"), {"deletionTimestamp": at(100)}, "waiting"),
        (having(condition("Failed", lastTransitionTime=at(150))), {}, "failed"),
        (having(condition("Failed", lastTransitionTime=at(50))), {}, "waiting"),
    ],
)
def test_a_k3s_helm_chart_is_judged_by_its_job(status, metadata, expected):
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "status": status}
    known = Known(run_started=100, now=200, target=parse_object(job))
    assert related(CHART) == ("Job", "install")
    assert outcome(judge_family(CHART, known)) == expected
