"""Every family, as a user meets it, whether or not it needs a rule of its own."""

import pytest

from ciwait.rules.custom import Known, judge_family
from ciwait.rules.custom.families import CONFIGURATION, FAMILIES, rule_for
from ciwait.rules.objects.readiness import judge_offline
from tests.rules.custom.objects import at, condition, having, make, outcome

OLD_READY = condition("Ready", observedGeneration=1)
WEB = {"parentRefs": [{"name": "web"}]}
HEALTHY_PG = {"phase": "Cluster in healthy state", "readyInstances": 3}
INSTALLED = {"state": "AtLatestKnown", "installedCSV": "a.v1", "currentCSV": "a.v1"}
NEEDS_APPROVAL = having("InstallPlanPending=True:RequiresApproval", currentCSV="a.v2")
CATALOGS = [
    {"catalogSourceRef": {"name": name}, "healthy": name == "up"} for name in ("up", "down")
]
ONE_CATALOG_DOWN = having("CatalogSourcesUnhealthy", catalogHealth=CATALOGS, **INSTALLED)
ROLLED_OUT = "Progressing=True:NewReplicationControllerAvailable"
SERVICE = {"restartPolicy": {"type": "Always"}, "executor": {"instances": 1}}
GREEN = {"phase": "Ready", "health": "green", "availableNodes": 3}
SYNCED = "Synced=True:ReconcileSuccess"
CLAIMS = {"claimNames": {"kind": "Database"}}
IMPORTS = {"tags": [{"name": "1", "generation": 2, "from": {"kind": "DockerImage"}}]}
UPGRADING = ("waiting", {"health": "green", "version": "8.1.0"}, {"version": "8.2.0"})


def parent(name, *conditions):
    return {"parentRef": {"name": name, "namespace": "shop"}, **having(*conditions)}


def imported(generation, *conditions):
    return {"tags": [{"tag": "1", "items": [{"generation": generation}], **having(*conditions)}]}


def loaded(generation, **fields):
    return {"byPod": [{"id": "audit", "observedGeneration": generation, **fields}]}


def spark(state, **fields):
    return {"applicationState": {"state": state}, **fields}


# For each kind: the outcome, the status and, where it matters, the spec.
CASES = {
    "Workflow.argoproj.io": [
        ("waiting", {"phase": "Running"}),
        ("done", {"phase": "Succeeded"}),
        ("failed", {"phase": "Error"}),
        ("paused", {"phase": "Running"}, {"suspend": True}),
    ],
    "AnalysisRun.argoproj.io": [
        ("done", {"phase": "Successful"}),
        ("failed", {"phase": "Inconclusive"}),
    ],
    "CronWorkflow.argoproj.io": [
        ("waiting", having("SpecError")),
        ("waiting", having("SubmissionError")),
        ("ready", {}, {"suspend": True}),
    ],
    "ApplicationSet.argoproj.io": [
        ("ready", having("ResourcesUpToDate", "ErrorOccurred=False")),
        ("waiting", having("ResourcesUpToDate", "RolloutProgressing")),
        ("waiting", having("ParametersGenerated", "ErrorOccurred=False")),
    ],
    "Kustomization.kustomize.toolkit.fluxcd.io": [
        ("ready", having("Ready", "Healthy")),
        ("waiting", having("Ready", "Reconciling=True:Progressing")),
        ("waiting", having("Ready=False:BuildFailed")),
        ("stale-status", {"observedGeneration": -1}),
        ("paused", having("Ready"), {"suspend": True}),
    ],
    "HelmRelease.helm.toolkit.fluxcd.io": [
        ("ready", having("Ready", "TestSuccess=False", history=[{"status": "failed"}])),
        ("stalled", having("Stalled=True:RetriesExceeded", "Ready=False")),
    ],
    "HelmRepository.source.toolkit.fluxcd.io": [("ready", {}, {"type": "oci"}), ("no-status", {})],
    "PipelineRun.tekton.dev": [
        ("waiting", having("Succeeded=Unknown:Running")),
        ("done", having("Succeeded")),
        ("failed", having("Succeeded=False:PipelineRunTimeout")),
        ("no-status", {}),
    ],
    "EventListener.triggers.tekton.dev": [("ready", having("Ready")), ("no-status", {})],
    "ClusterInterceptor.triggers.tekton.dev": [("ready", {"address": {"url": "https://core"}})],
    "Certificate.cert-manager.io": [
        ("ready", having("Ready", "Issuing=False:Failed")),
        ("waiting", having("Ready", "Issuing")),
        ("waiting", having("Ready=False:DoesNotExist", "Issuing=False:Failed")),
        ("stale-status", having(OLD_READY)),
    ],
    "CertificateRequest.cert-manager.io": [
        ("waiting", having("Approved", "Ready=False:Pending")),
        ("failed", having("Denied")),
        ("failed", having("Ready=False:Failed")),
        ("done", having("Approved", "Ready=True:Issued")),
    ],
    "GatewayClass.gateway.networking.k8s.io": [("ready", having("Accepted"))],
    "Gateway.gateway.networking.k8s.io": [
        ("waiting", having("Accepted")),
        ("ready", having("Programmed", listeners=[having("Programmed", "Conflicted=False")])),
        ("waiting", having("Programmed", listeners=[having("Accepted", "ResolvedRefs=False")])),
    ],
    "ListenerSet.gateway.networking.k8s.io": [
        ("waiting", having("Accepted")),
        ("ready", having("Accepted", "Programmed")),
    ],
    "BackendTLSPolicy.gateway.networking.k8s.io": [
        ("ready", {"ancestors": [having("Accepted", "ResolvedRefs")]}),
        ("waiting", {"ancestors": [having("Accepted"), having("Accepted=False:Conflicted")]}),
        ("waiting", {"ancestors": []}),
    ],
    "HTTPRoute.gateway.networking.k8s.io": [
        ("ready", {"parents": [parent("web", "Accepted"), parent("old", "Accepted=False")]}, WEB),
        ("waiting", {"parents": [parent("old", "Accepted")]}, WEB),
        ("waiting", {"parents": [parent("web", "Accepted", "ResolvedRefs=False")]}, WEB),
        ("waiting", {"parents": []}, WEB),
        ("stale-status", {"parents": [parent("web", condition("Accepted", observedGeneration=1))]}),
    ],
    "ExternalSecret.external-secrets.io": [
        ("ready", having("Ready", syncedResourceVersion="2-ab")),
        ("stale-status", having("Ready", syncedResourceVersion="1-ab"), {"refreshInterval": "1h"}),
        ("ready", having("Ready", syncedResourceVersion="1-ab"), {"refreshInterval": "0s"}),
        ("waiting", having("Ready=False:SecretSyncedError")),
    ],
    "SealedSecret.bitnami.com": [("ready", having("Synced")), ("waiting", having("Synced=False"))],
    "Prometheus.monitoring.coreos.com": [
        ("ready", having("Available", "Reconciled")),
        ("waiting", having("Available=Degraded", "Reconciled")),
        ("waiting", having("Available", "Reconciled=False")),
        ("waiting", having("Reconciled")),
    ],
    "ServiceMonitor.monitoring.coreos.com": [("waiting", {"bindings": [having("Accepted=False")]})],
    "Bucket.s3.aws.upbound.io": [
        ("ready", having("Ready", "Synced=True:ReconcileSuccess")),
        ("waiting", having("Synced=True:ReconcileSuccess")),
        ("waiting", having("Ready", "Synced=False:ReconcileError")),
        ("waiting", having("Ready", SYNCED, "LastAsyncOperation=False:AsyncUpdateFailure")),
        ("ready", having("Ready", SYNCED, "AsyncOperation=True:Finished")),
    ],
    "IdentityProviderConfig.eks.aws.crossplane.io": [("no-status", {})],
    "Provider.pkg.crossplane.io": [
        ("ready", having("Installed", "Healthy")),
        ("waiting", having("Installed")),
    ],
    "CompositeResourceDefinition.apiextensions.crossplane.io": [
        ("ready", having("Established")),
        ("waiting", having("Established"), CLAIMS),
        ("waiting", having("Offered"), CLAIMS),
        ("ready", having("Established", "Offered"), CLAIMS),
    ],
    "CompositionRevision.apiextensions.crossplane.io": [
        ("ready", having(SYNCED, "ValidPipeline")),
        ("waiting", having(SYNCED, "ValidPipeline=False:MissingCapabilities")),
    ],
    "Operation.ops.crossplane.io": [
        ("waiting", having("ValidPipeline", "Succeeded=Unknown:PipelineRunning")),
        ("done", having(SYNCED, "Succeeded")),
        ("failed", having(SYNCED, "Succeeded=False:PipelineError")),
    ],
    "CronOperation.ops.crossplane.io": [
        ("ready", having(SYNCED, "Scheduling")),
        ("waiting", having(SYNCED, "Scheduling=False:ScheduleInvalid")),
    ],
    "WatchOperation.ops.crossplane.io": [("ready", having(SYNCED, "Watching"))],
    "ScaledObject.keda.sh": [
        ("ready", having("Ready", "Active=False", "Fallback=Unknown", "Paused=Unknown")),
        ("waiting", having("Ready", "Fallback")),
        ("paused", having("Ready", "Paused")),
    ],
    "Service.serving.knative.dev": [
        ("ready", having("Ready")),
        ("waiting", having("ConfigurationsReady")),
        ("failed", having("Ready=False:RevisionFailed")),
    ],
    "Cluster.cluster.x-k8s.io": [
        ("waiting", {"phase": "Provisioned"}),
        ("ready", having("Ready", phase="Provisioned")),
        ("ready", having("Available", "ScalingUp=False", "Paused=False", phase="Provisioned")),
        ("waiting", having("Available", "RollingOut", phase="Provisioned")),
    ],
    "Machine.cluster.x-k8s.io": [
        ("waiting", having("Ready", phase="Provisioned")),
        ("ready", having("Ready", phase="Running")),
    ],
    "MachineDeployment.cluster.x-k8s.io": [
        ("ready", {"phase": "Running", "readyReplicas": 2}, {"replicas": 2}),
        ("waiting", having("Available", upToDateReplicas=1), {"replicas": 2}),
    ],
    "MachineHealthCheck.cluster.x-k8s.io": [
        ("ready", {"expectedMachines": 2, "currentHealthy": 2}),
        ("waiting", {"expectedMachines": 2, "currentHealthy": 1}),
        ("ready", having("RemediationAllowed", expectedMachines=0, currentHealthy=0)),
    ],
    "ClusterResourceSet.addons.cluster.x-k8s.io": [
        ("no-status", having("Paused=False")),
        ("ready", having("Paused=False", observedGeneration=2)),
        ("waiting", having("ResourcesApplied=False:NotApplied", observedGeneration=2)),
    ],
    "Subscription.operators.coreos.com": [
        ("ready", having("CatalogSourcesUnhealthy=False", "InstallPlanMissing", **INSTALLED)),
        ("waiting", having("ResolutionFailed", **INSTALLED)),
        ("waiting", {**INSTALLED, "currentCSV": "a.v2"}),
        ("ready", ONE_CATALOG_DOWN, {"source": "up"}),
        ("waiting", ONE_CATALOG_DOWN, {"source": "down"}),
        ("paused", NEEDS_APPROVAL),
        ("ready", {**NEEDS_APPROVAL, "installedCSV": "a.v1"}),
        ("paused", {**NEEDS_APPROVAL, "installedCSV": "a.v1"}, {"startingCSV": "a.v2"}),
    ],
    "ClusterServiceVersion.operators.coreos.com": [
        ("ready", {"phase": "Succeeded"}),
        ("waiting", {"phase": "Failed"}),
    ],
    "CatalogSource.operators.coreos.com": [
        ("ready", {"connectionState": {"lastObservedState": "READY"}})
    ],
    "OperatorGroup.operators.coreos.com": [
        ("ready", {"namespaces": [""]}),
        ("waiting", having("MultipleOperatorGroup=True:MultipleOperatorGroupsFound")),
        ("waiting", having("OperatorGroupServiceAccount=True:ServiceAccountNotFound")),
    ],
    "ImageStream.image.openshift.io": [
        ("waiting", {"dockerImageRepository": "registry/shop/x"}, IMPORTS),
        ("waiting", imported(1), IMPORTS),
        ("waiting", imported(2, "ImportSuccess=False:NotFound"), IMPORTS),
        ("ready", imported(2), IMPORTS),
        ("ready", {}, {"tags": [{**IMPORTS["tags"][0], "reference": True}]}),
        ("ready", {}, {"tags": [{"name": "live", "from": {"kind": "ImageStreamTag"}}]}),
    ],
    "DeploymentConfig.apps.openshift.io": [
        ("ready", having(ROLLED_OUT, availableReplicas=1)),
        ("waiting", having(ROLLED_OUT, availableReplicas=1), {"replicas": 2}),
        ("waiting", having("Available", "Progressing=Unknown", availableReplicas=1)),
        ("failed", having("Progressing=False:ProgressDeadlineExceeded")),
    ],
    "Route.route.openshift.io": [
        ("ready", {"ingress": [having("Admitted")]}),
        ("waiting", {"ingress": [having("Admitted=False:HostAlreadyClaimed")]}),
    ],
    "Build.build.openshift.io": [
        ("done", {"phase": "Complete"}),
        ("failed", {"phase": "Cancelled"}),
    ],
    "VolumeSnapshot.snapshot.storage.k8s.io": [
        ("ready", {"readyToUse": True}),
        ("waiting", {"readyToUse": False, "error": {"message": "the driver is away"}}),
    ],
    "Kafka.kafka.strimzi.io": [
        ("ready", having("Warning", "Warning", "Ready", kafkaMetadataState="KRaft")),
        ("waiting", having("NotReady=True:Creating")),
        ("paused", having("ReconciliationPaused")),
    ],
    "KafkaNodePool.kafka.strimzi.io": [
        ("ready", having(nodeIds=[0, 1]), {"replicas": 2}),
        ("waiting", having(nodeIds=[0]), {"replicas": 2}),
    ],
    "KafkaRebalance.kafka.strimzi.io": [
        ("waiting", having("ProposalReady")),
        ("ready", having("Ready")),
    ],
    "Cluster.postgresql.cnpg.io": [
        ("ready", having("Ready", "LastBackupSucceeded=False", **HEALTHY_PG), {"instances": 3}),
        ("waiting", HEALTHY_PG, {"instances": 4}),
        ("waiting", {**HEALTHY_PG, "phase": "Switchover in progress"}),
    ],
    "Pooler.postgresql.cnpg.io": [
        ("no-status", {}),
        ("waiting", {"secrets": {}, "instances": 1}, {"instances": 2}),
        ("waiting", {"instances": 1, "phase": "inactive"}),
        ("ready", {"instances": 2}, {"instances": 2}),
    ],
    "Database.postgresql.cnpg.io": [("ready", {"applied": True}), ("waiting", {"applied": False})],
    "Backup.postgresql.cnpg.io": [
        ("waiting", {"phase": "running"}),
        ("failed", {"phase": "failed"}),
    ],
    "Elasticsearch.elasticsearch.k8s.elastic.co": [
        ("ready", GREEN, {"nodeSets": [{"count": 3}]}),
        ("waiting", GREEN, {"nodeSets": [{"count": 3}, {"count": 1}]}),
        ("waiting", {**GREEN, "health": "yellow"}),
        ("waiting", {**GREEN, "phase": "ApplyingChanges"}),
    ],
    "Kibana.kibana.k8s.elastic.co": [
        ("ready", {"health": "green"}),
        ("waiting", {"health": "red"}),
        ("waiting", {"health": "green", "availableNodes": 3}, {"count": 4}),
    ],
    "Beat.beat.k8s.elastic.co": [UPGRADING],
    "Agent.agent.k8s.elastic.co": [UPGRADING],
    "Logstash.logstash.k8s.elastic.co": [UPGRADING],
    "ElasticMapsServer.maps.k8s.elastic.co": [UPGRADING],
    "RabbitmqCluster.rabbitmq.com": [
        (
            "ready",
            having("AllReplicasReady", "ClusterAvailable", "NoWarnings=False", "ReconcileSuccess"),
        ),
        ("waiting", having("AllReplicasReady=False", "ClusterAvailable", "ReconcileSuccess")),
        ("waiting", having("AllReplicasReady", "ClusterAvailable", "ReconcileSuccess=Unknown")),
    ],
    "SparkApplication.sparkoperator.k8s.io": [
        ("waiting", spark("RUNNING")),
        ("waiting", spark("SUBMISSION_FAILED")),
        ("done", spark("COMPLETED")),
        ("failed", spark("FAILED")),
        ("waiting", spark("RUNNING", executorState={"a": "PENDING"}), SERVICE),
        ("ready", spark("RUNNING", executorState={"a": "FAILED", "b": "RUNNING"}), SERVICE),
    ],
    "ScheduledSparkApplication.sparkoperator.k8s.io": [
        ("no-status", {}),
        ("ready", {"scheduleState": "Scheduled"}),
        ("ready", {}, {"suspend": True}),
        ("waiting", {"scheduleState": "FailedValidation"}, {"suspend": True}),
    ],
    "FlinkSessionJob.flink.apache.org": [
        ("waiting", {"lifecycleState": "CREATED"}),
        ("ready", {"lifecycleState": "STABLE"}),
    ],
    "Assign.mutations.gatekeeper.sh": [
        ("ready", loaded(2, enforced=True)),
        ("stale-status", loaded(1, enforced=True)),
    ],
    "Config.config.gatekeeper.sh": [
        ("ready", loaded(2)),
        ("stale-status", loaded(1)),
        ("waiting", loaded(2, errors=[{"message": "no such kind"}])),
    ],
    "Upstream.gloo.solo.io": [
        ("ready", {"statuses": {"edge": {"state": "Accepted"}}}),
        ("ready", {"state": 1}),
        ("waiting", {"state": 1, "subresourceStatuses": {"proxy": {"state": 2}}}),
    ],
    "VirtualService.networking.istio.io": [
        ("waiting", having("PassedAnalysis=False")),
        ("waiting", {"validationMessages": [{"level": "ERROR", "type": {"code": "IST0101"}}]}),
        ("ready", {"validationMessages": [{"level": "WARNING", "type": {"code": "IST0102"}}]}),
    ],
    "IPAddressPool.metallb.io": [("ready", {"assignedIPv4": 4, "availableIPv4": 0})],
}


@pytest.mark.parametrize(
    ("kind", "case"), [(kind, case) for kind, cases in CASES.items() for case in cases], ids=str
)
def test_each_family_is_read_as_its_api_means_it(kind, case):
    expected, *body = case
    assert outcome(judge_offline(make(kind, *body))) == expected


NEVER_GET_A_STATUS = """
    ServiceMonitor.monitoring.coreos.com PodMonitor.monitoring.coreos.com
    Probe.monitoring.coreos.com PrometheusRule.monitoring.coreos.com
    AlertmanagerConfig.monitoring.coreos.com L2Advertisement.metallb.io IPAddressPool.metallb.io
    VirtualService.networking.istio.io Gateway.networking.istio.io
    AuthorizationPolicy.security.istio.io Alert.notification.toolkit.fluxcd.io Task.tekton.dev
    TriggerTemplate.triggers.tekton.dev TriggerAuthentication.keda.sh ProviderConfig.aws.upbound.io
    Composition.apiextensions.crossplane.io AppProject.argoproj.io WorkflowTemplate.argoproj.io
    ReferenceGrant.gateway.networking.k8s.io VolumeSnapshotClass.snapshot.storage.k8s.io
    AWSMachineTemplate.infrastructure.cluster.x-k8s.io MetricTemplate.flagger.app
    StoreConfig.aws.upbound.io AzureClusterIdentity.infrastructure.cluster.x-k8s.io
    ImageStream.image.openshift.io WorkloadEntry.networking.istio.io Config.config.gatekeeper.sh
"""


@pytest.mark.parametrize("kind", NEVER_GET_A_STATUS.split())
def test_a_kind_that_never_gets_a_status_does_not_hang_a_release(kind):
    assert judge_offline(make(kind)).state == "ready"


def test_no_line_of_the_tables_is_hidden_by_an_earlier_one():
    for group, kinds, rule in (*FAMILIES, *CONFIGURATION):
        for kind in kinds.split():
            assert rule_for(group.replace("*", "x"), kind.replace("*", "X")) is rule, kind


def test_a_rebalance_template_never_gets_a_status():
    template = {"strimzi.io/rebalance-template": "true"}
    kind = "KafkaRebalance.kafka.strimzi.io"
    assert outcome(judge_offline(make(kind, annotations=template))) == "ready"
    assert outcome(judge_offline(make(kind))) == "no-status"


@pytest.mark.parametrize(("status", "expected"), [({}, "waiting"), (having("Healthy"), "ready")])
def test_a_health_checked_workload_entry_must_be_healthy(status, expected):
    checked = {"proxy.istio.io/health-checks-enabled": "true"}
    entry = make("WorkloadEntry.networking.istio.io", status, annotations=checked)
    assert judge_offline(entry).state == expected


def test_only_a_submission_error_from_before_the_run_lets_a_cron_workflow_pass():
    kind = "CronWorkflow.argoproj.io"
    obj, invalid = (
        make(kind, having("SubmissionError")),
        make(kind, having("SubmissionError", "SpecError")),
    )
    verdict = judge_family(obj, Known(first_seen=obj))
    assert (verdict.state, verdict.warnings) == (
        "ready",
        ("before this run, SubmissionError=True",),
    )
    assert judge_family(obj, Known(first_seen=make(kind))).state == "waiting"
    assert judge_family(invalid, Known(first_seen=invalid)).state == "waiting"


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("InstallPlan", having(condition("Installed=False", message="no quota"), phase="Failed")),
        ("CatalogSource", {"reason": "RegistryServerError", "message": "no quota"}),
    ],
)
def test_a_state_is_explained_from_elsewhere_in_the_status(kind, status):
    assert "no quota" in judge_offline(make(f"{kind}.operators.coreos.com", status)).message


@pytest.mark.parametrize(
    ("kind", "status", "other"),
    [
        ("Subscription.operators.coreos.com", INSTALLED, "csv/a.v1"),
        ("Pooler.postgresql.cnpg.io", {"instances": 1}, "deployment/x"),
    ],
)
def test_a_status_that_cannot_show_that_pods_run_names_the_object_that_can(kind, status, other):
    assert other in judge_offline(make(kind, status)).notes[0]


def test_an_older_flux_alert_does_get_a_status():
    alert = make("Alert.notification.toolkit.fluxcd.io", version="v1beta2")
    assert outcome(judge_offline(alert)) == "no-status"


def test_a_hibernating_postgres_cluster_is_paused_though_its_phase_is_healthy():
    asleep = {"cnpg.io/hibernation": "on"}
    cluster = make("Cluster.postgresql.cnpg.io", HEALTHY_PG, annotations=asleep)
    assert outcome(judge_offline(cluster)) == "paused"


@pytest.mark.parametrize("kind", ["Rollout.argoproj.io", "DeploymentConfig.apps.openshift.io"])
def test_a_deadline_missed_before_the_run_does_not_fail_it(kind):
    missed = condition("Progressing=False:ProgressDeadlineExceeded", lastUpdateTime=at(100))
    obj = make(kind, having(missed))
    assert judge_family(obj, Known(run_started=200, now=201)).state == "waiting"
    assert judge_family(obj, Known(run_started=50, now=201)).state == "failed"


def test_a_kind_of_the_same_name_in_another_group_is_not_of_the_family():
    assert judge_family(make("Canary.example.com", {"phase": "Failed"}), Known()) is None
